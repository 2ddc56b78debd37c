//go:build amd64 || arm64

package file

import (
	"os"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/job"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/internal/transport/inproc"
)

func TestANonblockingAccessHasRoomForASignalHandler(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a collection shrinks stacks
	working := flock
	defer func() { flock = working }()
	var before, during runtime.MemStats
	flock = func(*os.File, int) error {
		runtime.ReadMemStats(&during)
		return nil
	}
	jobs := job.InProcessOver(1, settings.Default(), func(config *protocol.Config) {
		config.Host, config.ForeignThreads = inproc.Alone(0, false), true
	})
	jobtest.Run(t, jobs, func(e *protocol.Engine) {
		f := must(Open(comm.World(e), t.TempDir()+"/file", readWrite))
		check(t, f.SetAtomic(true))
		runtime.GC() // which releases the stacks that are not in use
		runtime.ReadMemStats(&before)
		check(t, f.Start(Access{Direction: Write, View: Whole(), Data: datatype.Bytes([]byte{1})}).Wait(new(progress.Status)))
		if during.StackInuse < before.StackInuse+2<<20 {
			t.Errorf("the stacks took %d bytes before the access, and %d during it", before.StackInuse, during.StackInuse)
		}
		check(t, f.Close())
	})
}
