// Package topology describes a host: its sockets, NUMA nodes and shared caches.
package topology

// A Location says which parts of a host hold all the CPUs that a process may use. Each
// field is one more than a number that is unique on the host, or zero if no single part
// holds them all. It has no pointers, so it can lie in shared memory.
type Location struct {
	Socket, NUMA int32
	// Cache is the last-level cache.
	Cache int32
}
