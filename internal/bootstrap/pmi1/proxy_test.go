package pmi1

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/covey-mpi/covey/internal/bootstrap"
)

// A cluster is a server and the proxies of one job, whose messages move when the test says so.
type cluster struct {
	t        *testing.T
	nodes    []int
	server   *Server
	job      *Job
	proxies  []*Proxy
	up, down [][][]byte // by host
	gets     int        // requests that have reached the server
	received int        // bytes that have reached the proxies
}

func newCluster(t *testing.T, nodes []int, reply func(rank int, line string)) *cluster {
	hosts := slices.Max(nodes) + 1
	c := &cluster{t: t, nodes: nodes, up: make([][][]byte, hosts), down: make([][][]byte, hosts)}
	c.server = NewServer(func(host int, data []byte) { c.down[host] = append(c.down[host], data) })
	c.job = c.server.AddJob("job", nodes)
	mapping := bootstrap.MappingOf(nodes)
	for host := range hosts {
		appNums := map[int]int{}
		for rank := range mapping.Ranks(host) {
			appNums[rank] = 0
		}
		send := func(data []byte) { c.up[host] = append(c.up[host], data) }
		c.proxies = append(c.proxies, NewProxy(JobInfo{"job", 9, FormatMapping(mapping), 6}, appNums, send, reply))
	}
	return c
}

func (c *cluster) request(rank int, line string) {
	if _, _, err := c.proxies[c.nodes[rank]].Handle(rank, line); err != nil {
		c.t.Error(err)
	}
}

// move delivers the next message from or to a host, and reports whether there was one.
func (c *cluster) move(host int, up bool) bool {
	queue, receive := &c.down[host], c.proxies[host].Receive
	if up {
		queue, receive = &c.up[host], func(data []byte) error { return c.server.Receive(host, data) }
	}
	if len(*queue) == 0 {
		return false
	}
	data := (*queue)[0]
	*queue = (*queue)[1:]
	if m, _ := decode(data); m.kind == kindGet {
		c.gets++
	} else if !up {
		c.received += len(data)
	}
	if err := receive(data); err != nil {
		c.t.Error(err)
	}
	return true
}

func (c *cluster) settle() {
	for moved := true; moved; {
		moved = false
		for host := range c.proxies {
			moved = c.move(host, true) || c.move(host, false) || moved
		}
	}
}

// published returns a cluster in which each rank has put its number under its number.
func published(t *testing.T, hosts, perHost int, reply func(rank int, line string)) *cluster {
	nodes := make([]int, hosts*perHost)
	for rank := range nodes {
		nodes[rank] = rank / perHost
	}
	c := newCluster(t, nodes, reply)
	for rank := range nodes {
		c.request(rank, fmt.Sprintf("cmd=put key=%d value=%[1]d", rank))
		c.request(rank, "cmd=barrier_in")
	}
	c.settle()
	return c
}

func TestAHostAsksAtMostTwiceForAnothersValues(t *testing.T) {
	const hosts, perHost = 4, 16
	last := make([]string, hosts*perHost)
	c := published(t, hosts, perHost, func(rank int, line string) { last[rank] = line })
	for distance := range last {
		for rank := range last {
			c.request(rank, fmt.Sprint("cmd=get key=", (rank+distance)%len(last)))
		}
		c.settle()
		for rank, line := range last {
			if want := fmt.Sprintf("value=%d\n", (rank+distance)%len(last)); !strings.HasSuffix(line, want) {
				t.Fatalf("rank %d got %q, not %q", rank, line, want)
			}
		}
	}
	if c.gets > 2*hosts*(hosts-1) {
		t.Errorf("%d requests reached the server", c.gets)
	}
}

func TestRanksThatWantOneValueShareOneSmallRequest(t *testing.T) {
	for key, want := range map[string]string{"70": "value=70", "absent": "not_found"} {
		const perHost = 64
		answered := 0
		c := published(t, 2, perHost, func(_ int, line string) { answered += strings.Count(line, want) })
		c.received = 0
		for range 2 {
			for rank := range perHost {
				c.request(rank, "cmd=get key="+key)
			}
			c.settle()
		}
		if answered != 2*perHost || c.gets != 1 || c.received > 20 {
			t.Errorf("key %s: %d answers took %d requests and %d bytes", key, answered, c.gets, c.received)
		}
	}
}

// In each round every key may be put by one rank, and messages are delayed at random. A get
// must see what was put before the last fence, or what has been put since.
func TestValuesAreNeverStaleOrWronglyMissing(t *testing.T) {
	const ranks, keys, rounds = 7, 9, 6
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		type state struct {
			round      int
			key        string // that it has asked for
			busy, dead bool
		}
		states := make([]state, ranks)
		puts := make([]map[string]string, rounds+1) // by round
		for round := range puts {
			puts[round] = map[string]string{}
		}
		c := newCluster(t, []int{0, 0, 0, 1, 1, 2, 0}, func(rank int, line string) {
			s := &states[rank]
			f, _ := parse(line)
			switch s.busy = false; {
			case s.dead:
			case f["cmd"] == "barrier_out":
				if s.round++; slices.ContainsFunc(states, func(o state) bool { return !o.dead && o.round < s.round && !o.busy }) {
					t.Fatalf("seed %d: rank %d left a fence early", seed, rank)
				}
			case f["cmd"] == "get_result":
				fenced := map[string]string{}
				for _, earlier := range puts[:s.round] {
					maps.Copy(fenced, earlier)
				}
				if got := f["value"]; got != fenced[s.key] && (got == "" || got != puts[s.round][s.key]) {
					t.Fatalf("seed %d: in round %d rank %d got %q, not %q", seed, s.round, rank, got, fenced[s.key])
				}
			}
		})
		for steps := 0; slices.ContainsFunc(states, func(s state) bool { return !s.dead && s.round < rounds }); steps++ {
			if steps > 100_000 {
				t.Fatalf("seed %d: a fence or a get never ends", seed)
			}
			rank, key := random.IntN(ranks), fmt.Sprint(random.IntN(keys))
			s, line := &states[rank], "cmd=barrier_in"
			switch action := random.IntN(200); {
			case action < 80:
				c.move(c.nodes[rank], action%2 == 0)
				continue
			case action == 80 && rank >= 4: // The puts of a host that dies may be lost, so these make none.
				s.dead = true
				c.job.Leave(rank)
				continue
			case s.busy || s.dead || s.round == rounds:
				continue
			case action < 90 && rank < 4 && puts[s.round][key] == "":
				puts[s.round][key] = fmt.Sprint(steps)
				line = fmt.Sprintf("cmd=put key=%s value=%d", key, steps)
			case action < 180:
				s.key, line = key, "cmd=get key="+key
			}
			s.busy = true
			c.request(rank, line)
		}
	}
}

func TestMoreValuesThanAMessageHolds(t *testing.T) {
	var last string
	c := newCluster(t, []int{0, 1}, func(_ int, line string) { last = line })
	const values = 3 * bulkSize / 4000
	for i := range values {
		c.request(0, fmt.Sprintf("cmd=put key=%d value=%04000d", i, i))
	}
	c.request(0, "cmd=barrier_in")
	if len(c.up[0]) < 3 {
		t.Errorf("they left in %d messages", len(c.up[0]))
	}
	c.request(1, "cmd=barrier_in")
	c.settle()
	for i := range values {
		c.request(1, fmt.Sprint("cmd=get key=", i))
		if c.settle(); !strings.HasSuffix(last, fmt.Sprintf("%04000d\n", i)) {
			t.Fatalf("value %d is %.40q", i, last)
		}
	}
}

func TestOnlyWhatIsStillStoredCounts(t *testing.T) {
	var last string
	c := newCluster(t, []int{0}, func(_ int, line string) { last = line })
	big := strings.Repeat("x", maxStored/2)
	for _, step := range [][2]string{
		{"cmd=put key=a value=" + big, "rc=0"},
		{"cmd=put key=a value=" + big, "rc=0"},
		{"cmd=put key=b value=" + big, "too_much_stored"},
		{"cmd=publish_name service=s port=" + big, "rc=0"},
		{"cmd=publish_name service=t port=" + big, "too_much_stored"},
		{"cmd=unpublish_name service=s", "rc=0"},
		{"cmd=publish_name service=t port=" + big, "rc=0"},
	} {
		c.request(0, step[0])
		if c.settle(); !strings.Contains(last, step[1]) {
			t.Fatalf("%.30s gave %.60q", step[0], last)
		}
	}
}

func FuzzProxy(f *testing.F) {
	f.Add("cmd=init pmi_version=1\ncmd=put key=a value=b c\ncmd=barrier_in\ncmd=get key=a\ncmd=get\ncmd=lookup_name service=s\ncmd=abort")
	f.Fuzz(func(t *testing.T, requests string) {
		c := newCluster(t, []int{0}, func(_ int, line string) {
			if strings.Index(line, "\n") != len(line)-1 {
				t.Errorf("the reply %q is not one line", line)
			}
		})
		for line := range strings.Lines(requests) {
			_, _, _ = c.proxies[0].Handle(0, line)
			c.settle()
		}
	})
}

func FuzzMessage(f *testing.F) {
	for _, text := range []string{"fence\na\nb", "get\na", "name\n0\nlookup_name\ns\n", "values\na\nb", "reply\n0\nline", "leave\n0", "release"} {
		f.Add([]byte("job\n" + text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c := newCluster(t, []int{0}, func(int, string) {})
		errServer, errProxy := c.server.Receive(0, data), c.proxies[0].Receive(data)
		if m, err := decode(data); err == nil && (string(m.encode()) != string(data) || JobOf(data) != m.job) {
			t.Errorf("%q was read as %q", data, m)
		} else if err != nil && (errServer == nil || errProxy == nil) {
			t.Errorf("%q was taken", data)
		}
	})
}
