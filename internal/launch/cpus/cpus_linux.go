package cpus

import (
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// Here returns the topology of this host.
func Here() Topology {
	t := Topology{Sys: os.DirFS("/sys/devices/system/cpu")}
	var allowed unix.CPUSet
	if unix.SchedGetaffinity(0, &allowed) == nil {
		for cpu, count := 0, allowed.Count(); len(t.CPUs) < count; cpu++ {
			if allowed.IsSet(cpu) {
				t.CPUs = append(t.CPUs, cpu)
			}
		}
	}
	return t
}

// Bound calls start on a thread bound to cpus, so that a process which it forks
// is bound from its first instruction. With no cpus, it just calls start.
func Bound(cpus []int, start func() error) error {
	if len(cpus) == 0 {
		return start()
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var before, set unix.CPUSet
	for _, cpu := range cpus {
		set.Set(cpu)
	}
	err := unix.SchedGetaffinity(0, &before)
	if err == nil {
		err = unix.SchedSetaffinity(0, &set)
	}
	if err != nil {
		return fmt.Errorf("binding to CPUs %v: %w", cpus, err)
	}
	defer func() { _ = unix.SchedSetaffinity(0, &before) }() // at worst, one of our threads stays bound
	return start()
}
