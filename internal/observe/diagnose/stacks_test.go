package diagnose

import (
	"fmt"
	"strings"
	"testing"

	"github.com/covey-mpi/covey/internal/observe/place"
)

func ExampleStackList() {
	const receiving = `goroutine %d [%s]:
runtime.gopark(0x1)
	/go/proc.go:4 +0x1
COVEY/internal/progress.(*Worker).Wait(%#[1]x)
	/covey/wait.go:%[1]d +0x1
COVEY/mpi.Recv[...](0x1, {0x2, 0x3})
	/covey/recv.go:8 +0x1
example.com/app/grid.(*Halo).fill(%#[1]x)
	/app/halo.go:12 +0x1
created by main.run in goroutine 1
	/app/main.go:30 +0x1

`
	const others = `goroutine 1 [chan receive, 3 minutes, locked to thread]:
main.run(...)
	/app/main.go:33
COVEY/mpi.guard(0x1)
	/covey/main.go:9 +0x1
COVEY/mpi.Main(0x1)
	/covey/main.go:2 +0x1
main.main()
	/app/main.go:5 +0x1

goroutine 2 [select]:
COVEY/internal/progress.(*Worker).runBackground(0x1)
	/covey/background.go:1 +0x1
`
	rank := func(rank int, dump string) Status {
		dump = strings.ReplaceAll(dump, "COVEY/", place.Module)
		return Status{Process: Process{Rank: rank}, Stacks: mergeStacks(parseGoroutines(dump))}
	}
	inC := Wait{Origin: Origin{Place: place.Place{Call: "MPI_Recv", Function: "solve", File: "a.c", Line: 3}}}
	fmt.Println(StackList([]Status{
		rank(0, fmt.Sprintf(receiving, 7, "select")+others),
		rank(1, fmt.Sprintf(receiving, 7, "select")+fmt.Sprintf(receiving, 8, "syscall")+others),
		{Process: Process{Rank: 2}, State: NoAnswer},
		{Process: Process{Rank: 0}, Spawn: 1, Stacks: CallStacks([]Wait{inC, inC})},
	}))
	// Output:
	// ranks 0-1, 1 goroutine each: chan receive
	//     main.run (main.go:33)
	//     mpi.Main
	//     main.main (main.go:5)
	//
	// ranks 0-1, 1 to 2 goroutines each: in MPI
	//     mpi.Recv
	//     grid.(*Halo).fill (halo.go:12)
	//     started by main.run (main.go:30)
	//
	// rank 2: no answer
	//
	// rank 1.0, 2 threads: in MPI
	//     MPI_Recv
	//     solve (a.c:3)
}

func TestTooManyDifferentStacksAreCounted(t *testing.T) {
	all := make([]goroutine, 3*listedFrames)
	for i := range all {
		all[i] = goroutine{id: uint64(i), state: "select", frames: []frame{{"main.f()", "main.go", i + 1}}}
	}
	merged := mergeStacks(all)
	rest := merged[len(merged)-1]
	if len(merged) > listedFrames+2 || len(merged)-1+rest.Count != len(all) || !strings.HasPrefix(rest.State, "not listed") {
		t.Errorf("%d stacks, of which the last is %+v", len(merged), rest)
	}
}
