package job

import (
	"crypto/rand"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/job/wireup"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/internal/transport"
	"github.com/covey-mpi/covey/internal/transport/inproc"
)

// A localWorld does for in-process ranks what a launcher does for processes.
type localWorld struct {
	ranks   []*Job
	arrived atomic.Int64
	over    chan struct{}
	once    sync.Once
	cause   error
}

// InProcess returns the ranks of a job that lives in this process.
func InProcess(size int, s settings.Settings) []*Job {
	world := inproc.NewWorld(0, size, size > runtime.GOMAXPROCS(0))
	return InProcessOver(size, s, func(config *protocol.Config) {
		config.Transports, config.Host = []transport.Transport{world.Transport(group.Proc(config.Rank))}, world.Host()
	})
}

// InProcessOver is InProcess over the transports and host that connect fills in.
func InProcessOver(size int, s settings.Settings, connect func(*protocol.Config)) []*Job {
	p := &localWorld{ranks: make([]*Job, size), over: make(chan struct{})}
	id := wireup.Digest(rand.Text())
	for rank := range size {
		config := protocol.Config{Job: id, Rank: rank, Size: size, InProcess: true, Settings: s}
		connect(&config)
		p.ranks[rank] = newJob(false)
		p.ranks[rank].localWorld = p
		p.ranks[rank].tcpState.configure(&config)
		p.ranks[rank].start(config)
	}
	return p.ranks
}

func (p *localWorld) fence() error {
	if int(p.arrived.Add(1)) == len(p.ranks) {
		p.end(nil)
	}
	<-p.over
	return p.cause
}

func (p *localWorld) end(cause error) {
	p.once.Do(func() {
		p.cause = cause
		close(p.over)
	})
}

// Interrupt ends a job of in-process ranks: every operation of every rank fails
// with an error of class ProcAborted that wraps the first cause.
func (j *Job) Interrupt(cause error) {
	p := j.localWorld
	if p.end(errclass.ProcAborted.Errorf("%w", cause)); p.cause == nil {
		return
	}
	for _, rank := range p.ranks {
		rank.Engine.Interrupt(p.cause)
	}
}

// Interrupted returns the error that ended a job of in-process ranks, or nil.
func (j *Job) Interrupted() error {
	select {
	case <-j.localWorld.over:
		return j.localWorld.cause
	default:
		return nil
	}
}
