package job

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/covey-mpi/covey/internal/bootstrap"
	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/job/wireup"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
)

const ranks = 4

type rankKey struct {
	rank int
	key  string
}

// A memoryLauncher gives no more than [bootstrap.Bootstrap] promises: keys belong to
// ranks, values appear only at a fence, and a Get that could block fails the test.
type memoryLauncher struct {
	t              *testing.T
	nodes          func(caller int) []int
	fenceBlocksGet bool
	boundCPUs      int

	mu              sync.Mutex
	staged, visible map[rankKey][]byte
	fencing         int
	fenced          chan struct{}
	finalized       int
}

type memoryClient struct {
	*memoryLauncher
	bootstrap.NameService // nil, since joining needs no names
	rank                  int
	inFence               sync.Mutex
}

func (c *memoryClient) Info() bootstrap.Info {
	return bootstrap.Info{Job: "any text = a name", Rank: c.rank, Size: ranks, UniverseSize: ranks, BoundCPUs: c.boundCPUs, FenceBlocksGet: c.fenceBlocksGet}
}

func (c *memoryClient) Nodes() (*bootstrap.Mapping, error) {
	if c.nodes == nil {
		return nil, bootstrap.ErrNotFound
	}
	return bootstrap.MappingOf(c.nodes(c.rank)), nil
}

func (c *memoryClient) Put(key string, value []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, again := c.staged[rankKey{c.rank, key}]; again {
		c.t.Errorf("rank %d put %q twice", c.rank, key)
	}
	c.staged[rankKey{c.rank, key}] = bytes.Clone(value)
	return nil
}

func (c *memoryClient) Fence() error {
	c.inFence.Lock()
	defer c.inFence.Unlock()
	c.mu.Lock()
	fenced := c.fenced
	if c.fencing++; c.fencing == ranks {
		c.visible, c.fencing, c.fenced = maps.Clone(c.staged), 0, make(chan struct{})
		close(fenced)
	}
	c.mu.Unlock()
	<-fenced
	return nil
}

func (c *memoryClient) Get(rank int, key string) ([]byte, error) {
	if c.fenceBlocksGet {
		c.inFence.Lock()
		defer c.inFence.Unlock()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	value, found := c.visible[rankKey{rank, key}]
	if !found {
		c.t.Errorf("rank %d asked for %q, which rank %d had not put before a fence", c.rank, key, rank)
		return nil, bootstrap.ErrNotFound
	}
	return value, nil
}

func (c *memoryClient) Abort(status int) { c.t.Errorf("rank %d aborted with %d", c.rank, status) }

func (c *memoryClient) Finalize() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.finalized++
	return nil
}

// exchangeWithAll joins a job, swaps a message with every rank, and finalises.
func exchangeWithAll(client *memoryClient, s settings.Settings) error {
	j, err := join(client, nil, s, Options{})
	if err != nil {
		return err
	}
	rank := client.rank
	c := j.Engine.NewContext(rank, group.Range(0, ranks), protocol.WorldID, nil)
	for distance := range ranks {
		got, source := make([]byte, 1), (rank+ranks-distance)%ranks
		out := protocol.Outgoing{Data: datatype.Bytes([]byte{byte(rank + 1)}), Dest: (rank + distance) % ranks}
		err = errors.Join(err, c.Sendrecv(&out, &protocol.Incoming{Data: datatype.Bytes(got), Source: source}, nil))
		if int(got[0]) != source+1 {
			err = errors.Join(err, fmt.Errorf("got %v from rank %d", got, source))
		}
	}
	return errors.Join(err, j.Finalize())
}

func TestJoinNeedsOnlyTheBootstrapInterface(t *testing.T) {
	on := func(nodes ...int) func(int) []int { return func(int) []int { return nodes } }
	// Each rank is told that all share its host, but finds no other in shared memory.
	containers := func(caller int) []int { return slices.Repeat([]int{caller}, ranks) }
	for _, test := range []struct {
		name                          string
		nodes                         func(int) []int
		forceTCP, fenceBlocksGet, tcp bool
	}{
		{name: "one host", nodes: on(7, 7, 7, 7)},
		{name: "hosts unknown"},
		{name: "one host over TCP", nodes: on(7, 7, 7, 7), forceTCP: true, tcp: true},
		{name: "containers", nodes: containers, tcp: true},
		{name: "three hosts", nodes: on(900, 3, 900, 41), tcp: true},
		{name: "a fence that blocks gets", nodes: on(900, 3, 900, 41), fenceBlocksGet: true, tcp: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			l := &memoryLauncher{t: t, nodes: test.nodes, fenceBlocksGet: test.fenceBlocksGet, staged: map[rankKey][]byte{}, fenced: make(chan struct{})}
			s := settings.Default()
			s.Iface, s.TCP = "lo,lo0", test.forceTCP
			var running sync.WaitGroup
			for rank := range ranks {
				running.Go(func() {
					if err := exchangeWithAll(&memoryClient{memoryLauncher: l, rank: rank}, s); err != nil {
						t.Errorf("rank %d: %v", rank, err)
					}
				})
			}
			running.Wait()
			if l.finalized != ranks {
				t.Errorf("%d ranks finalised", l.finalized)
			}
			// Only Linux has the shared-memory transport.
			if _, published := l.visible[rankKey{0, wireup.AddressKey}]; published != (test.tcp || runtime.GOOS != "linux") {
				t.Errorf("a TCP address was published: %v", published)
			}
		})
	}
}

func TestARankWithoutSharedMemoryCountsTheCPUsOfAllBoundRanks(t *testing.T) {
	own := cpu.Usable()
	for _, test := range []struct {
		neighbours, boundCPUs int
		oversubscribed        bool
	}{
		{own, 0, false},
		{own + 1, 0, true},
		{2 * own, 2 * own, 2*own > cpu.Quota()},
		{2, 1, true},
	} {
		j := &Job{Launcher: &memoryClient{memoryLauncher: &memoryLauncher{boundCPUs: test.boundCPUs}}}
		alone := transports{job: j, config: &protocol.Config{}, neighbours: test.neighbours}
		if _, err := alone.Settle(); err != nil || alone.config.Host.Oversubscribed() != test.oversubscribed {
			t.Errorf("%+v does not hold; the error is %v", test, err)
		}
	}
}
