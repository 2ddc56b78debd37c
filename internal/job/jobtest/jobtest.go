// Package jobtest runs the ranks of a test as goroutines, over each transport.
package jobtest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/job"
	"github.com/covey-mpi/covey/internal/memory"
	"github.com/covey-mpi/covey/internal/memory/memorytest"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/internal/transport"
	"github.com/covey-mpi/covey/internal/transport/inproc"
	"github.com/covey-mpi/covey/internal/transport/shm"
)

// A Fabric starts the ranks of a job over some transport.
type Fabric struct {
	Name  string
	Start func(t testing.TB, size int, s settings.Settings) []*job.Job
}

// The fabrics. The race detector sees the order between ranks only in InProcess,
// so the ranks of the others should not share Go variables.
var (
	InProcess = Fabric{"inproc", func(_ testing.TB, size int, s settings.Settings) []*job.Job { return job.InProcess(size, s) }}
	Shared    = Fabric{"shm", shared}
	// LargeHost is Shared with the queues of a host that has room for 256 ranks.
	LargeHost = Fabric{"large", func(t testing.TB, size int, s settings.Settings) []*job.Job {
		return overShared(share(t, group.Range(0, 256), size), s)
	}}
	// Hosts spreads the ranks over three hosts, with shared memory within each
	// and TLS between them.
	Hosts = Fabric{"hosts", hosts}
	// TCP is plaintext between all ranks, as under --tcp --plaintext.
	TCP = Fabric{"tcp", plainTCP}

	Fabrics = []Fabric{InProcess, Shared, Hosts}
)

// maxHandshaking is the largest job that Each runs over Hosts, since every pair
// of ranks may cost a handshake.
const maxHandshaking = 8

// SharedMemory returns the settled transports of size ranks on one host.
func SharedMemory(t testing.TB, size int) []*shm.Transport {
	return share(t, group.Range(0, size), size)
}

// share has the first n members join.
func share(t testing.TB, members *group.Group, n int) []*shm.Transport {
	name, ends := "covey-test-"+rand.Text(), make([]*shm.Transport, n)
	for i := range ends {
		var err error
		if ends[i], err = shm.Join(name, members, members.Proc(i)); errors.Is(err, errors.ErrUnsupported) {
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
	return overShared(SharedMemory(t, size), s)
}

func overShared(ends []*shm.Transport, s settings.Settings) []*job.Job {
	return job.InProcessOver(len(ends), s, func(config *protocol.Config) {
		config.Transports, config.Host = []transport.Transport{ends[config.Rank]}, ends[config.Rank].Host()
	})
}

func hosts(t testing.TB, size int, s settings.Settings) []*job.Job {
	var ends []*shm.Transport
	var nodes []int
	for left := min(size, 3); left > 0; left-- {
		count := (size - len(ends) + left - 1) / left
		ends = append(ends, share(t, group.Range(group.Proc(len(ends)), count), count)...)
		nodes = append(nodes, slices.Repeat([]int{min(size, 3) - left}, count)...)
	}
	return overTCP(t, size, s, func(config *protocol.Config) {
		end := ends[config.Rank]
		config.Transports, config.Host = []transport.Transport{end}, sharedCPUs{end.Host(), size}
		config.Node = func(rank int) int { return nodes[rank] }
	})
}

// RDMA is a fabric whose ranks share no memory, but reach each other's through a simulated network.
// All its memory is Go's, so the race detector sees whether frames and locks order the network's copies.
func RDMA(network *memorytest.Network) Fabric {
	return Fabric{"rdma", func(_ testing.TB, size int, s settings.Settings) []*job.Job {
		oversubscribed := size > cpu.Usable()
		world := inproc.NewWorld(0, size, oversubscribed)
		return job.InProcessOver(size, s, func(config *protocol.Config) {
			self := group.Proc(config.Rank)
			config.Transports = []transport.Transport{rdmaTransport{world.Transport(self)}}
			config.Host, config.Domain = inproc.NewWorld(self, 1, oversubscribed).Host(), network.Domain(self)
		})
	}}
}

// An rdmaTransport has links that make the engine use remote memory.
type rdmaTransport struct{ transport.Transport }

func (t rdmaTransport) Link(peer group.Proc) transport.Link { return rdmaLink{t.Transport.Link(peer)} }

type rdmaLink struct{ transport.Link }

func (l rdmaLink) Limits() transport.Limits {
	limits := l.Link.Limits()
	limits.Direct, limits.Splits = true, true
	return limits
}

// sharedCPUs is a host that knows that the other hosts use its CPUs too.
type sharedCPUs struct {
	memory.Host
	ranks int
}

func (h sharedCPUs) Oversubscribed() bool { return h.ranks > cpu.Usable() }

func plainTCP(t testing.TB, size int, s settings.Settings) []*job.Job {
	s.TCP, s.Plaintext = true, true
	return overTCP(t, size, s, apart)
}

// apart gives a rank a host of its own.
func apart(config *protocol.Config) {
	config.Host = inproc.Alone(group.Proc(config.Rank), config.Size > cpu.Usable())
}

// Loopback is the iface setting that keeps a test's TCP on this machine.
const Loopback = "lo,lo0"

// overTCP starts ranks that use TCP wherever connect gives them nothing else.
func overTCP(t testing.TB, size int, s settings.Settings, connect func(*protocol.Config)) []*job.Job {
	s.Iface = Loopback
	if ends := Libfabric(t, size); ends != nil {
		return overOFI(ends, s, connect)
	}
	ranks := job.InProcessOver(size, s, connect)
	for _, from := range ranks {
		address, err := from.Listen(false)
		for _, to := range ranks {
			if err == nil {
				_, err = to.AddPeer(address)
			}
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return ranks
}

// Each runs f as every rank of a job of each size, over each fabric.
func Each(t *testing.T, sizes []int, f func(t *testing.T, e *protocol.Engine)) {
	for _, fabric := range Fabrics {
		for _, size := range sizes {
			if (fabric.Name == Hosts.Name || fabric.Name == TCP.Name) && (size == 1 || size > maxHandshaking) {
				continue
			}
			t.Run(fmt.Sprintf("%s/%d", fabric.Name, size), func(t *testing.T) {
				Run(t, fabric.Start(t, size, settings.Default()), func(e *protocol.Engine) { f(t, e) })
			})
		}
	}
}

// Run runs f as each of the ranks, then finalises them. If one stops early, as
// by t.Fatal, the operations of the others fail.
func Run(t testing.TB, ranks []*job.Job, f func(e *protocol.Engine)) {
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
