package job

import (
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/covey-mpi/covey/internal/observe/diagnose"
	"github.com/covey-mpi/covey/internal/observe/diagnose/ps"
	"github.com/covey-mpi/covey/internal/settings"
)

func TestPsShowsRanksThatFinaliseUntilAllHave(t *testing.T) {
	for _, nodes := range [][]int{{0, 0, 0, 0}, {0, 1, 0, 2}} {
		l := &memoryLauncher{t: t, nodes: func(int) []int { return nodes }, fenceBlocksGet: true, staged: map[rankKey][]byte{}, fenced: make(chan struct{})}
		s := settings.Default()
		s.Iface = "lo,lo0"
		numbers, release := make(chan int, 1), make(chan struct{})
		var running sync.WaitGroup
		for rank := range ranks {
			running.Go(func() {
				j, err := join(&memoryClient{memoryLauncher: l, rank: rank}, nil, s, Options{})
				if err != nil {
					panic(err) // The others would wait for ever.
				}
				if rank == ranks-1 {
					numbers <- ps.NumberOf(j.tcpState.self.Job)
					<-release
				}
				if err := j.Finalize(); err != nil {
					t.Error(err)
				}
			})
		}
		number, want := <-numbers, []diagnose.State{diagnose.Finalised, diagnose.Finalised, diagnose.Finalised, diagnose.Running}
		var found ps.Job
		var err error
		shown := func() bool {
			found, err = ps.Find(number)
			return slices.EqualFunc(found.Ranks, want, func(r diagnose.Status, state diagnose.State) bool { return r.State == state && len(r.Waits) == 0 })
		}
		for deadline := time.Now().Add(time.Minute); !shown(); time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("on the nodes %v: %+v, %v", nodes, found, err)
			}
		}
		// Without shared memory, one host cannot be told from several of which the launcher is silent.
		if found.Hosts != slices.Max(nodes)+1 && runtime.GOOS == "linux" {
			t.Errorf("the nodes %v count as %d", nodes, found.Hosts)
		}
		if found, err = ps.FindStacks(number); !strings.Contains(diagnose.StackList(found.Ranks), "ranks 0-3, 1 goroutine each: chan receive") {
			t.Errorf("the stacks are %+v, %v", found, err)
		}
		close(release)
		running.Wait()
		if _, err := ps.Find(number); err == nil {
			t.Error("the job is still listed")
		}
	}
}
