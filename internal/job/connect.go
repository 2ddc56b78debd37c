package job

import (
	"errors"
	"fmt"
	"os"

	"github.com/covey-mpi/covey/internal/bootstrap"
	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/job/wireup"
	"github.com/covey-mpi/covey/internal/memory/shmem"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/transport"
	"github.com/covey-mpi/covey/internal/transport/inproc"
	"github.com/covey-mpi/covey/internal/transport/shm"
)

// connect fills in where this rank stands, and its transports to the others.
func (j *Job) connect(config *protocol.Config) error {
	info := j.Launcher.Info()
	config.Rank, config.Size = info.Rank, info.Size
	member, err := wireup.Begin(j.Launcher, j.Control)
	if err != nil {
		return err
	}
	config.Job, config.Node = member.Job, member.Nodes.Node
	j.tcpState.configure(config)
	err = member.Connect(&transports{job: j, config: config, nodes: member.Nodes}, !config.Settings.SharesMemory())
	if j.ofi != nil {
		UseOFI(config, j.ofi)
	}
	if j.tcpState.published { // Beside libfabric, it reaches other jobs.
		config.Transports = append(config.Transports, j.tcpState.tcp)
	} else if err == nil {
		err = checkUnusedNetwork(config)
	}
	return err
}

// transports implements [wireup.Transports].
type transports struct {
	job        *Job
	config     *protocol.Config
	nodes      *bootstrap.Mapping
	neighbours int
	shared     *shm.Transport // nil if the rank cannot share memory
}

func (t *transports) HostID() uint64 { return HostID() }

func (t *transports) Listen(public bool) ([]byte, error) {
	c := &t.job.tcpState
	c.opening.Do(t.job.openTCP)
	c.published = true
	address, err := c.tcp.Listen(public)
	if err == nil {
		err = t.job.openOFI(t.config, t.localRank(), !public)
	}
	return address.Bytes(), err
}

// localRank counts the lower ranks on this host.
func (t *transports) localRank() (lower int) {
	for rank := range t.nodes.Ranks(t.nodes.Node(t.config.Rank)) {
		if rank < t.config.Rank {
			lower++
		}
	}
	return lower
}

func (t *transports) Share(name string, members *group.Group) {
	self, s := group.Proc(t.config.Rank), &t.config.Settings
	if t.neighbours = members.Size(); s.KernelCopy && s.SharesMemory() && t.neighbours > 1 {
		shmem.AllowCopies()
	}
	var err error
	if t.shared, err = shm.Join(name, members, self); err != nil && !errors.Is(err, errors.ErrUnsupported) {
		fmt.Fprintf(os.Stderr, "covey: rank %d uses TCP, as it cannot share memory: %v\n", self, err)
	}
}

func (t *transports) Settle() (allShared bool, err error) {
	config, self := t.config, group.Proc(t.config.Rank)
	if t.shared == nil {
		config.Host = inproc.Alone(self, t.neighbours > t.hostCPUs())
		return false, nil
	}
	if allShared = t.shared.Settle(); !config.Settings.SharesMemory() {
		// Shared memory was needed only to find out who shares the host and its CPUs.
		config.Host = inproc.Alone(self, t.shared.Host().Oversubscribed())
		return allShared, t.shared.Close()
	}
	config.Transports, config.Host = []transport.Transport{t.shared}, t.shared.Host()
	return allShared, nil
}

// hostCPUs returns how many CPUs the host's ranks can keep busy between them. A rank that
// the launcher has bound sees only its own part.
func (t *transports) hostCPUs() int {
	if bound := t.job.Launcher.Info().BoundCPUs; bound > 0 {
		return min(bound, cpu.Quota())
	}
	return cpu.Usable()
}
