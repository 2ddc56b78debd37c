package pmi1

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"reflect"
	"strings"
	"testing"

	"github.com/covey-mpi/covey/internal/bootstrap"
)

// A farLauncher is what a relay serves from. Each of its ranks has what this one has put.
type farLauncher struct {
	bootstrap.NameService
	nodes          *bootstrap.Mapping
	values         map[string][]byte
	entered, leave chan struct{} // of a fence
	aborted        int
	finalized      bool
}

var farInfo = bootstrap.Info{Job: "prterun-a-7@1", Rank: 2, Size: 20_000, AppNum: 1, UniverseSize: 30_000, BoundCPUs: 6, FenceTimesOut: true}

func (f *farLauncher) Info() bootstrap.Info { return farInfo }
func (f *farLauncher) Abort(status int)     { f.aborted = status }

func (f *farLauncher) Finalize() error {
	f.finalized = true
	return nil
}

func (f *farLauncher) Nodes() (*bootstrap.Mapping, error) {
	if f.nodes == nil {
		return nil, bootstrap.ErrNotFound
	}
	return f.nodes, nil
}

func (f *farLauncher) Put(key string, value []byte) error {
	f.values[key] = value
	return nil
}

func (f *farLauncher) Get(rank int, key string) ([]byte, error) {
	if rank == 9 {
		return nil, errors.New("the host of rank=9 is\ndown")
	}
	if value, found := f.values[key]; found {
		return value, nil
	}
	return nil, fmt.Errorf("rank %d: %w", rank, bootstrap.ErrNotFound)
}

func (f *farLauncher) Fence() error {
	close(f.entered)
	<-f.leave
	return nil
}

// startRelay returns a connection to a relay, and a function that hangs up and waits for the relay's end.
func startRelay(t *testing.T, connect func() (bootstrap.Bootstrap, error)) (conn net.Conn, hangUp func()) {
	ours, theirs := net.Pipe()
	ended := make(chan error, 1)
	go func() { ended <- Relay(theirs, connect) }()
	t.Cleanup(func() { ours.Close() })
	return ours, func() {
		ours.Close()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	}
}

func relayed(t *testing.T) (*Client, *farLauncher, func()) {
	far := &farLauncher{values: map[string][]byte{}, entered: make(chan struct{}), leave: make(chan struct{})}
	conn, hangUp := startRelay(t, func() (bootstrap.Bootstrap, error) { return far, nil })
	c, err := NewClient(conn, farInfo.Rank, 0)
	if err != nil {
		t.Fatal(err)
	}
	return c, far, hangUp
}

func TestRelayDescribesTheJob(t *testing.T) {
	c, far, _ := relayed(t)
	if c.Info() != farInfo {
		t.Errorf("got %+v", c.Info())
	}
	if _, err := c.Nodes(); !errors.Is(err, bootstrap.ErrNotFound) {
		t.Errorf("with no mapping: %v", err)
	}
	nodes := make([]int, farInfo.Size) // so irregular that the mapping takes several replies
	for rank := range nodes {
		nodes[rank] = rank * rank % 1009
	}
	far.nodes = bootstrap.MappingOf(nodes)
	if got, err := c.Nodes(); err != nil || !reflect.DeepEqual(got, far.nodes) {
		t.Errorf("the mapping differs: %v", err)
	}
	if err := c.Finalize(); err != nil || !far.finalized {
		t.Errorf("the launcher was not finalized: %v", err)
	}
}

func TestRelayPassesOnWholeValues(t *testing.T) {
	c, far, _ := relayed(t)
	for _, size := range []int{0, 1, 5000, relayPiece} {
		key, value := fmt.Sprint("a-key-", size), make([]byte, size)
		rand.Read(value)
		if err := c.Put(key, value); err != nil || far.values[key] == nil || !bytes.Equal(far.values[key], value) {
			t.Errorf("the launcher got %d bytes of %d: %v", len(far.values[key]), size, err)
		}
		if got, err := c.Get(7, key); err != nil || !bytes.Equal(got, value) {
			t.Errorf("a get gave %d bytes of %d: %v", len(got), size, err)
		}
	}
	for rank, key := range map[int]string{7: "absent", farInfo.Size: "a-key-1"} {
		if _, err := c.Get(rank, key); !errors.Is(err, bootstrap.ErrNotFound) {
			t.Errorf("%s of rank %d: %v", key, rank, err)
		}
	}
	if _, err := c.Get(9, "a-key-1"); errors.Is(err, bootstrap.ErrNotFound) || !strings.Contains(fmt.Sprint(err), "rank=9 is\ndown") {
		t.Errorf("a failure became %v", err)
	}
}

func TestRelayServesDuringAFence(t *testing.T) {
	c, far, hangUp := relayed(t)
	defer close(far.leave)
	far.values["key"] = []byte("value")
	go func() { _ = c.Fence() }() // it fails at the hang-up
	<-far.entered
	if got, err := c.Get(0, "key"); string(got) != "value" {
		t.Errorf("got %q, %v", got, err)
	}
	c.Abort(42)
	if hangUp(); far.aborted != 42 || far.finalized {
		t.Errorf("the launcher got the status %d, and finalized is %t", far.aborted, far.finalized)
	}
}

func TestRelayPassesOnNames(t *testing.T) {
	c, far, _ := relayed(t)
	far.NameService = served(t, 0)[0]
	const service, port = "my ocean=1", "a port!"
	if _, err := c.Lookup(service); !errors.Is(err, bootstrap.ErrNotFound) {
		t.Errorf("an early lookup: %v", err)
	}
	if first, second := c.Publish(service, port), c.Publish(service, "other"); first != nil || second == nil {
		t.Errorf("publishing twice: %v, %v", first, second)
	}
	for _, names := range []bootstrap.NameService{c, far} {
		if got, err := names.Lookup(service); got != port {
			t.Errorf("got %q, %v", got, err)
		}
	}
	if first, second := c.Unpublish(service), c.Unpublish(service); first != nil || !errors.Is(second, bootstrap.ErrNotFound) {
		t.Errorf("withdrawing twice: %v, %v", first, second)
	}
}

func TestRelayConnectsOnlyForAClient(t *testing.T) {
	connections, cause := 0, "no library: set NAME=path"
	connect := func() (bootstrap.Bootstrap, error) {
		connections++
		return nil, errors.New(cause)
	}
	_, hangUp := startRelay(t, connect)
	if hangUp(); connections != 0 {
		t.Error("it connected unasked")
	}
	conn, _ := startRelay(t, connect)
	if _, err := NewClient(conn, 0, 0); err == nil || err.Error() != cause {
		t.Errorf("the client says %v", err)
	}
}

func TestRelayRefusesASecondClient(t *testing.T) {
	conn, _ := startRelay(t, func() (bootstrap.Bootstrap, error) { return &farLauncher{}, nil })
	_, first := NewClient(conn, farInfo.Rank, 0)
	_, second := NewClient(conn, farInfo.Rank, 0)
	if first != nil || fmt.Sprint(second) != bootstrap.ErrRankTaken.Error() {
		t.Errorf("the first client got %v, and the second %v", first, second)
	}
}
