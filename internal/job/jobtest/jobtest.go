// Package jobtest runs the ranks of a test as goroutines, over each transport.
package jobtest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/job"
	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/internal/transport"
	"github.com/covey-mpi/covey/internal/transport/shm"
)

// A Fabric starts the ranks of a job over some transport.
type Fabric struct {
	Name  string
	Start func(t testing.TB, size int, s settings.Settings) []*job.Job
}

// The fabrics. The race detector does not see the order that Shared gives to
// ranks, so those should not share Go variables.
var (
	InProcess = Fabric{"inproc", func(_ testing.TB, size int, s settings.Settings) []*job.Job { return job.InProcess(size, s) }}
	Shared    = Fabric{"shm", shared}

	Fabrics = []Fabric{InProcess, Shared}
)

// SharedMemory returns the settled transports of size ranks on one host.
func SharedMemory(t testing.TB, size int) []*shm.Transport {
	name, ends := "covey-test-"+rand.Text(), make([]*shm.Transport, size)
	for rank := range ends {
		var err error
		if ends[rank], err = shm.Join(name, group.Range(0, size), group.Proc(rank)); errors.Is(err, errors.ErrUnsupported) {
			t.Skip("this system has no shared-memory transport")
		} else if err != nil {
			t.Fatal(err)
		}
	}
	for _, end := range ends {
		end.Settle()
	}
	return ends
}

func shared(t testing.TB, size int, s settings.Settings) []*job.Job {
	ends := SharedMemory(t, size)
	return job.InProcessOver(size, s, func(config *engine.Config) {
		config.Transports, config.Host = []transport.Transport{ends[config.Rank]}, ends[config.Rank].Host()
	})
}

// Each runs f as every rank of a job of each size, over each fabric.
func Each(t *testing.T, sizes []int, f func(t *testing.T, e *engine.Engine)) {
	for _, fabric := range Fabrics {
		for _, size := range sizes {
			t.Run(fmt.Sprintf("%s/%d", fabric.Name, size), func(t *testing.T) {
				Run(t, fabric.Start(t, size, settings.Default()), func(e *engine.Engine) { f(t, e) })
			})
		}
	}
}

// Run runs f as each of the ranks, then finalises them. If one stops early, as
// by t.Fatal, the operations of the others fail.
func Run(t testing.TB, ranks []*job.Job, f func(e *engine.Engine)) {
	var running sync.WaitGroup
	for rank, j := range ranks {
		running.Go(func() {
			returned := false
			defer func() {
				if !returned || t.Failed() {
					j.Interrupt(fmt.Errorf("rank %d failed", rank))
				}
				if err := j.Finalize(); err != nil && !t.Failed() {
					t.Errorf("rank %d: finalising: %v", rank, err)
				}
			}()
			f(j.Engine)
			returned = true
		})
	}
	running.Wait()
}
