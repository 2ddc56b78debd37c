//go:build !linux

package cpus

// Here returns a topology with no CPUs: only Linux lets processes be bound.
func Here() Topology { return Topology{} }

// Bound calls start.
func Bound(_ []int, start func() error) error { return start() }
