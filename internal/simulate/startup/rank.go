package startup

import (
	"crypto/sha256"
	"fmt"
	"io"
	"iter"
	"net/netip"

	"github.com/covey-mpi/covey/internal/bootstrap/control"
	"github.com/covey-mpi/covey/internal/bootstrap/pmi1"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/job/wireup"
	"github.com/covey-mpi/covey/internal/launch/agent"
	"github.com/covey-mpi/covey/internal/launch/oob"
	"github.com/covey-mpi/covey/internal/transport/tcp"
)

// A rank is a coroutine, which runs only while the clock waits for it.
type rank struct {
	*simulation
	host         *node
	number       int
	proc         int32
	destinations []int32

	next          func() (struct{}, bool)
	yield         func(struct{}) bool
	stop          func()
	betweenPhases bool
	inbox         []byte // what its agent has written

	descriptors int
	connections connections
}

func newRank(host *node, which agent.Rank) *rank {
	r := &rank{simulation: host.simulation, host: host, number: which.Rank, proc: which.Proc}
	r.next, r.stop = iter.Pull(func(yield func(struct{}) bool) {
		r.yield = yield
		if err := r.live(); err != nil {
			r.fail(fmt.Errorf("rank %d: %w", r.number, err))
		}
	})
	r.open(rankChannels)
	return r
}

// live is the life of the rank's process.
func (r *rank) live() error {
	channel, err := control.New(newControlSocket(r), func() {})
	if err != nil {
		return err
	}
	defer channel.Close()
	launcher, err := pmi1.NewClient(pmiSocket{r}, r.number, r.Ranks)
	if err != nil {
		return err
	}
	member, err := wireup.Begin(launcher, channel)
	if err != nil {
		return err
	}
	if err := member.Connect(r, false); err != nil {
		return err
	}
	if err := r.endPhase(); err != nil {
		return err
	}
	for _, to := range r.destinations {
		if err := r.send(launcher, r.ranks[to]); err != nil {
			return err
		}
	}
	if err := r.endPhase(); err != nil {
		return err
	}
	if err := wireup.Leave(launcher); err != nil {
		return err
	}
	r.host.proxy.Report(oob.Exited, r.proc, []byte{0})
	r.host.proxy.Report(oob.Drained, r.proc, nil)
	return nil
}

func (r *rank) resume() { r.next() }

// suspend returns when an event resumes the rank, or fails if the simulation is over.
func (r *rank) suspend() error {
	if !r.yield(struct{}{}) {
		return io.ErrClosedPipe
	}
	return nil
}

func (r *rank) endPhase() error {
	r.progress()
	r.betweenPhases = true
	defer func() { r.betweenPhases = false }()
	return r.suspend()
}

// open accounts for more descriptors, or for fewer.
func (r *rank) open(descriptors int) {
	r.descriptors += descriptors
	r.result.Descriptors.Rank = max(r.result.Descriptors.Rank, r.descriptors)
}

// Listen implements [wireup.Transports], for a host with loopback and one interface.
func (r *rank) Listen(bool) ([]byte, error) {
	r.open(listener)
	address := tcp.Address{Name: tcp.Name{Rank: int32(r.number)}, Host: r.HostID(), Fingerprint: sha256.Sum256(nil)}
	for _, ip := range []string{"127.0.0.1", "::1", "192.0.2.1", "2001:db8::1"} {
		address.Listeners = append(address.Listeners, netip.AddrPortFrom(netip.MustParseAddr(ip), 40000))
	}
	return address.Bytes(), nil
}

// Share implements [wireup.Transports].
func (r *rank) Share(_ string, members *group.Group) {
	if !members.Has(group.Proc(r.number)) {
		r.fail(fmt.Errorf("rank %d is not among the ranks of its host", r.number))
	}
}

// Settle implements [wireup.Transports].
func (r *rank) Settle() (bool, error) { return true, nil }

// HostID implements [wireup.Transports].
func (r *rank) HostID() uint64 { return uint64(r.host.number) }
