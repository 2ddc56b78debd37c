package pmi1

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/covey-mpi/covey/internal/bootstrap"
)

// served returns clients of one job under Covey's server.
func served(t *testing.T, nodes ...int) []*Client {
	var mu sync.Mutex
	outboxes := make([]chan string, len(nodes))
	c := newCluster(t, nodes, func(rank int, line string) { outboxes[rank] <- line })
	clients := make([]*Client, len(nodes))
	for rank := range nodes {
		outboxes[rank] = make(chan string, 4)
		clients[rank] = connect(t, rank, len(nodes), outboxes[rank], func(line string) {
			mu.Lock()
			defer mu.Unlock()
			c.request(rank, line)
			c.settle()
		})
	}
	return clients
}

func connect(t *testing.T, rank, size int, replies <-chan string, handle func(string)) *Client {
	ours, theirs := net.Pipe()
	t.Cleanup(func() { theirs.Close() })
	go func() {
		for lines := Lines(theirs, MaxRequest); lines.Scan(); {
			handle(lines.Text())
		}
	}()
	go func() {
		for {
			select {
			case line := <-replies:
				_, _ = io.WriteString(theirs, line)
			case <-t.Context().Done():
				return
			}
		}
	}()
	c, err := NewClient(ours, rank, size)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// foreign returns a client of a server with the worst habits of Slurm and Hydra.
func foreign(t *testing.T) *Client {
	values, replies := map[string]string{}, make(chan string, 4)
	var inBarrier atomic.Bool
	return connect(t, 0, 1, replies, func(line string) {
		if inBarrier.Load() {
			t.Errorf("%q was sent during a barrier", line)
		}
		switch f, _ := parse(line); f["cmd"] {
		case "init":
			replies <- "cmd=response_to_init pmi_version=1 pmi_subversion=2 rc=0\n"
		case "get_maxes":
			replies <- "cmd=maxes kvsname_max=256 keylen_max=64 vallen_max=1024\n"
		case "get_my_kvsname":
			replies <- "cmd=my_kvsname kvsname=kvs_1234_0_567890_somehost\n"
		case "get_appnum":
			replies <- "cmd=appnum appnum=-1\n"
		case "get_universe_size":
			replies <- "cmd=universe_size size=-1\n"
		case "put":
			if len(line) < 1024 && f["value"] != "" {
				values[f["key"]] = f["value"]
			}
			replies <- "cmd=put_result rc=0\n"
		case "get":
			value, found := values[f["key"]]
			replies <- "cmd=get_result " + result("value", value, found) + "\n"
		case "publish_name":
			values[f["service"]] = f["port"]
			replies <- "cmd=publish_result info=ok\n"
		case "unpublish_name":
			delete(values, f["service"])
			replies <- "cmd=unpublish_result info=ok\n"
		case "lookup_name":
			if port, found := values[f["service"]]; found {
				replies <- "cmd=lookup_result info=ok port=" + port + "\n"
			} else {
				replies <- "cmd=lookup_result info=fail\n"
			}
		case "barrier_in":
			inBarrier.Store(true)
			time.AfterFunc(5*time.Millisecond, func() {
				inBarrier.Store(false)
				replies <- "cmd=barrier_out\n"
			})
		}
	})
}

func TestValuesArriveIntact(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	values := []string{"", "$", "!", "a b=c\n!", strings.Repeat("x", 5000)}
	for _, size := range []int{1, 300, 333, 1024, 20000} {
		value := make([]byte, size)
		_, _ = random.Read(value)
		values = append(values, string(value))
	}
	for name, c := range map[string]*Client{"covey": served(t, 0)[0], "foreign": foreign(t)} {
		for i, want := range values {
			key := fmt.Sprint("key", i)
			if err := c.Put(key, []byte(want)); err != nil {
				t.Fatal(name, err)
			}
			if got, err := c.Get(0, key); string(got) != want || err != nil {
				t.Errorf("%s: value %d came back as %.40q, %v", name, i, got, err)
			}
		}
		if _, err := c.Get(0, "absent"); !errors.Is(err, bootstrap.ErrNotFound) {
			t.Errorf("%s: an absent key gave %v", name, err)
		}
		if c.Put("two words", nil) == nil || c.Put("big", make([]byte, MaxValue+1)) == nil {
			t.Errorf("%s: a bad put was accepted", name)
		}
	}
}

func TestForeignServerGetsOneRequestAtATime(t *testing.T) {
	c := foreign(t)
	if info := c.Info(); !info.FenceBlocksGet || info.AppNum != 0 || info.UniverseSize != 1 {
		t.Errorf("info is %+v", info)
	}
	var both sync.WaitGroup
	for range 5 {
		both.Go(func() {
			if err := c.Fence(); err != nil {
				t.Error(err)
			}
		})
		both.Go(func() {
			if err := c.Put("key", []byte("value")); err != nil {
				t.Error(err)
			}
		})
	}
	both.Wait()
}

func TestOnlyCoveysLauncherSaysHowManyCPUsAreBound(t *testing.T) {
	if ours, other := served(t, 0)[0].Info(), foreign(t).Info(); ours.BoundCPUs != 6 || other.BoundCPUs != 0 {
		t.Errorf("info is %+v, and under another launcher %+v", ours, other)
	}
}

func TestEachRankHasItsOwnKeys(t *testing.T) {
	clients := served(t, 0, 0)
	for rank, c := range clients {
		if err := c.Put("key", []byte{byte(rank)}); err != nil {
			t.Fatal(err)
		}
	}
	for rank := range clients {
		if got, err := clients[0].Get(rank, "key"); err != nil || !slices.Equal(got, []byte{byte(rank)}) {
			t.Errorf("rank %d's value is %v, %v", rank, got, err)
		}
	}
}

func TestGetOverlapsFence(t *testing.T) {
	clients := served(t, 0, 1)
	released := make(chan error)
	go func() { released <- clients[0].Fence() }()
	for range 100 {
		if _, err := clients[0].Get(1, "absent"); !errors.Is(err, bootstrap.ErrNotFound) {
			t.Fatal(err)
		}
	}
	select {
	case <-released:
		t.Fatal("the barrier did not wait for rank 1")
	default:
	}
	if err := errors.Join(clients[1].Fence(), <-released); err != nil {
		t.Fatal(err)
	}
}

func TestNames(t *testing.T) {
	plain, sealed := foreign(t), served(t, 0, 0)
	if err := errors.Join(sealed[0].sealNames(), sealed[1].sealNames()); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string][]*Client{"covey": served(t, 0, 0), "foreign": {plain, plain}, "sealed": sealed} {
		for service, port := range map[string]string{"my service": "port = 1", "": "", "long": strings.Repeat("x", 600)} {
			if err := c[0].Publish(service, port); err != nil {
				t.Fatal(name, err)
			}
			if c[1].Publish(service, "other") == nil {
				t.Errorf("%s: a name was published twice", name)
			}
			if got, err := c[1].Lookup(service); got != port || err != nil {
				t.Errorf("%s: found %q, %v", name, got, err)
			}
			if err := c[0].Unpublish(service); err != nil {
				t.Fatal(name, err)
			}
			if _, err := c[1].Lookup(service); !errors.Is(err, bootstrap.ErrNotFound) || !errors.Is(c[1].Unpublish(service), bootstrap.ErrNotFound) {
				t.Errorf("%s: a withdrawn name gave %v", name, err)
			}
		}
	}
}

func TestARefusalNeedsNoCode(t *testing.T) {
	const replies = "cmd=response_to_init overlaps=1\ncmd=publish_result info=fail\ncmd=unpublish_result info=fail\n"
	c, err := NewClient(replying(replies), 0, 1)
	if err != nil || c.Publish("a", "b") == nil || c.Unpublish("a") == nil {
		t.Errorf("a refusal passed for success (%v)", err)
	}
}

// replying is a launcher that says the same whatever it is asked.
func replying(replies string) io.ReadWriteCloser {
	return struct {
		io.ReadCloser
		io.Writer
	}{io.NopCloser(strings.NewReader(replies)), io.Discard}
}

func nodesOf(m *bootstrap.Mapping, size int) (nodes []int) {
	for rank := 0; m != nil && rank < size; rank++ {
		nodes = append(nodes, m.Node(rank))
	}
	return nodes
}

func TestMapping(t *testing.T) {
	for mapping, want := range map[string][]int{
		"(vector,(0,2,2))":         {0, 0, 1, 1},
		"(vector,(0,2,1),(0,2,1))": {0, 1, 0, 1},
		"(vector,(0,1,2),(1,1,1))": {0, 0, 1},
		"(vector,(0,1,1))":         {0, 0, 0},
		"(vector,[(0,2,1)]x2,2)":   {0, 1, 0, 1, 2},
		"(vector,1,[0,(2,1,2)]x2)": {1, 0, 2, 2, 0, 2, 2, 1},
		"(vector,[0,1)":            nil,
		"(vector)":                 nil,
		"(vector,(0,0,1))":         nil,
		"(vector,(0,1))":           nil,
		"":                         nil,
	} {
		if got, err := ParseMapping(mapping, len(want)); !slices.Equal(nodesOf(got, len(want)), want) || (err != nil) != (want == nil) {
			t.Errorf("%q gave %v, %v", mapping, got, err)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		nodes := make([]int, 1+random.IntN(12))
		for i := range nodes {
			nodes[i] = random.IntN(3)
		}
		if got, _ := ParseMapping(FormatMapping(bootstrap.MappingOf(nodes)), len(nodes)); !slices.Equal(nodesOf(got, len(nodes)), nodes) {
			t.Fatalf("%v came back as %v", nodes, got)
		}
	}
	cyclic := make([]int, 10000)
	for i := range cyclic {
		cyclic[i] = i % 300
	}
	if got := FormatMapping(bootstrap.MappingOf(cyclic)); got != "(vector,(0,300,1))" {
		t.Errorf("a cyclic placement is %.80s", got)
	}
}

func FuzzMapping(f *testing.F) {
	f.Add("(vector,(0,1,2),(1,1,1))", uint8(5))
	f.Add("(vector,1,[0,(2,1,2)]x2)", uint8(9))
	f.Fuzz(func(t *testing.T, mapping string, size uint8) {
		m, _ := ParseMapping(mapping, int(size))
		for rank, node := range nodesOf(m, int(size)) {
			if !slices.Contains(slices.Collect(m.Ranks(node)), rank) {
				t.Errorf("rank %d is not among those of its node %d", rank, node)
			}
		}
	})
}

func FuzzClient(f *testing.F) {
	f.Add("cmd=response_to_init overlaps=1 keylen_max=19 vallen_max=9\ncmd=put_result\ncmd=get_result value=a!\ncmd=get_result value=%41\n")
	f.Fuzz(func(t *testing.T, replies string) {
		c, err := NewClient(replying(replies), 0, 1)
		if err != nil {
			return
		}
		_ = c.Put("k", []byte("v"))
		if value, _ := c.Get(0, "k"); len(value) > len(replies) {
			t.Errorf("a value of %d bytes came from %d", len(value), len(replies))
		}
		_, _ = c.Lookup("s")
	})
}
