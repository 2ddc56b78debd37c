package shmem

import (
	"slices"
	"sort"
	"sync/atomic"
	"unsafe"
)

// A forkTable lists the arenas of which a forked child must get its own copy. Go cannot
// run in the child, so capi/loader/shell/fork.c does that. It takes no lock: a new table replaces
// the old with one store, after an arena is mapped and before one is unmapped.
type forkTable struct {
	published *atomic.Uintptr // nil in a Go program, which does not fork
	arenas    []forkArena     // by offset
	current   *forkHeader     // keeps what is published from the collector
}

// A forkHeader mirrors struct covey_fork_table.
type forkHeader struct {
	fd, count int
	arenas    *forkArena
}

// A forkArena mirrors struct covey_fork_arena.
type forkArena struct{ address, length, offset int }

func (t *forkTable) add(file *File, arena forkArena) {
	if t.published != nil {
		i := sort.Search(len(t.arenas), func(i int) bool { return t.arenas[i].offset > arena.offset })
		t.publish(file, slices.Insert(slices.Clone(t.arenas), i, arena))
	}
}

func (t *forkTable) remove(file *File, arena forkArena) {
	if t.published != nil {
		t.publish(file, slices.DeleteFunc(slices.Clone(t.arenas), func(other forkArena) bool { return other == arena }))
	}
}

func (t *forkTable) publish(file *File, arenas []forkArena) {
	var header *forkHeader
	if len(arenas) > 0 {
		header = &forkHeader{file.fd, len(arenas), &arenas[0]}
	}
	t.published.Store(uintptr(unsafe.Pointer(header)))
	t.arenas, t.current = arenas, header
}
