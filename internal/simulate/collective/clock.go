package collective

import (
	"container/heap"
	"fmt"
	"time"
)

// A clock runs the events of all ranks, always those of the rank that is earliest.
type clock struct {
	*Cluster
	ranks []rankState
	ready readyRanks

	messages map[[2]int32][]arrival // on their way, by sender and receiver
	// When each shared resource is next free.
	sending, receiving []float64 // by host
	links              map[[2]int]float64
}

// A rankState is how far a rank has got.
type rankState struct {
	rank   int
	events []event
	now    float64
	hops   int

	// In an exchange, now is the time of the last chunk, and first that of the first.
	first, chunks, busy float64
	posts               []arrival // by phase
	waiters             []*rankState
}

// An arrival is a message or a post.
type arrival struct {
	first, last float64 // when its first and last chunks are there
	hops        int
	// expected is the bytes of a message, or how many ranks have yet to read a post.
	expected int
}

type readyRanks []*rankState

func (h readyRanks) Len() int           { return len(h) }
func (h readyRanks) Less(i, j int) bool { return h[i].now < h[j].now }
func (h readyRanks) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *readyRanks) Push(r any)        { *h = append(*h, r.(*rankState)) }

func (h *readyRanks) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

func newClock(c *Cluster) *clock {
	return &clock{
		Cluster: c, ranks: make([]rankState, c.Ranks()), messages: map[[2]int32][]arrival{},
		sending: make([]float64, c.Hosts()), receiving: make([]float64, c.Hosts()), links: map[[2]int]float64{},
	}
}

func (k *clock) load(rank int, events []event) {
	r := &k.ranks[rank]
	r.rank, r.chunks, r.events = rank, 1, append([]event(nil), events...)
	k.ready = append(k.ready, r)
}

// run returns when the last rank finishes, and the most hops that lead to one.
func (k *clock) run() (elapsed time.Duration, hops int, err error) {
	for len(k.ready) > 0 && err == nil {
		err = k.advance(heap.Pop(&k.ready).(*rankState))
	}
	if err != nil {
		return 0, 0, err
	}
	for i := range k.ranks {
		r := &k.ranks[i]
		if elapsed, hops = max(elapsed, time.Duration(r.now)), max(hops, r.hops); len(r.events) > 0 {
			return 0, 0, fmt.Errorf("rank %d waits for rank %d for ever", i, r.events[0].peer)
		}
		for phase, p := range r.posts {
			if p.expected != 0 {
				return 0, 0, fmt.Errorf("rank %d is wrong by %d about the readers of its phase %d", i, p.expected, phase)
			}
		}
	}
	for pair := range k.messages {
		return 0, 0, fmt.Errorf("rank %d never receives a message from rank %d", pair[1], pair[0])
	}
	return elapsed, hops, nil
}

// slack is how far a rank may run ahead of the earliest. Shared resources so serve
// requests nearly in order, and the queue stays cheap.
const slack = 1000

// advance runs a rank until it must wait, or another is due.
func (k *clock) advance(r *rankState) error {
	for ; len(r.events) > 0; r.events = r.events[1:] {
		if len(k.ready) > 0 && r.now > k.ready[0].now+slack {
			heap.Push(&k.ready, r)
			return nil
		}
		e, done := r.events[0], true
		switch e.action {
		case work:
			r.now += k.Costs.Step + k.Costs.LocalByte*float64(e.bytes)
		case send:
			k.send(r, e)
		case receive:
			var err error
			if done, err = k.receive(r, e); err != nil {
				return err
			}
		case exchange:
			r.first, r.chunks, r.busy = r.now, float64(e.peer), 0
		case post:
			r.spend(r.chunks*k.Costs.Step + k.Costs.LocalByte*float64(e.bytes))
			r.posts = append(r.posts, arrival{r.first, r.now, r.hops + 1, int(e.peer)})
			k.wakeWaiters(r)
		case read:
			done = k.read(r, e)
		case ack:
		}
		if !done {
			k.ranks[e.peer].waiters = append(k.ranks[e.peer].waiters, r)
			return nil
		}
	}
	return nil
}

// wakeWaiters lets the ranks that wait for one look again.
func (k *clock) wakeWaiters(r *rankState) {
	for _, waiter := range r.waiters {
		heap.Push(&k.ready, waiter)
	}
	r.waiters = r.waiters[:0]
}

// spend charges the work of all chunks in a phase. The last chunk is done once it has
// itself passed, and once the rank has done the work of all that follow the first.
func (r *rankState) spend(cost float64) {
	r.first, r.busy = r.first+cost/r.chunks, r.busy+cost
	r.now = max(r.now+cost/r.chunks, r.first+r.busy*(r.chunks-1)/r.chunks)
}

// occupy takes a shared resource for a while, from no earlier than a time, and returns when that ends.
func occupy(free *float64, from, duration float64) float64 {
	*free = max(*free, from) + duration
	return *free
}

// crossLink returns when some bytes, asked for at a time, have entered a rank's NUMA node.
func (k *clock) crossLink(r *rankState, from float64, bytes int) float64 {
	node := [2]int{k.hostOf[r.rank], int(k.locations[r.rank].NUMA)}
	free := k.links[node]
	k.links[node] = occupy(&free, from, k.Costs.LinkByte*float64(bytes))
	return free
}

func (k *clock) read(r *rankState, e event) (done bool) {
	writer, phase := &k.ranks[e.peer], len(r.posts)-1
	if len(writer.posts) <= phase {
		return false
	}
	p, d := &writer.posts[phase], k.distance(r.rank, writer.rank)
	latency := k.Costs.Latency[d]
	r.first, r.now, r.hops = max(r.first, p.first+latency), max(r.now, p.last+latency), max(r.hops, p.hops)
	if p.expected--; d == otherNode {
		r.now = max(r.now, k.crossLink(r, r.first, e.bytes))
	}
	r.spend(r.chunks*latency/k.Costs.Overlap + k.Costs.Byte[d]*float64(e.bytes))
	return true
}

func (k *clock) onWire(bytes int) float64 {
	return k.Costs.InterfaceMessage + k.Costs.InterfaceByte*float64(bytes)
}

// send lets the receiver start on the first bytes while the rest are being written.
func (k *clock) send(r *rankState, e event) {
	d, perByte := k.distance(r.rank, int(e.peer)), k.Costs.LocalByte
	if d == otherHost {
		perByte = k.Costs.Byte[d]
	}
	first := r.now + k.Costs.Message[d]
	r.now = first + perByte*float64(e.bytes)
	last := r.now
	if d == otherHost {
		last = max(last, occupy(&k.sending[k.hostOf[r.rank]], first, k.onWire(e.bytes)))
	}
	pair := [2]int32{int32(r.rank), e.peer}
	k.messages[pair] = append(k.messages[pair], arrival{first + k.Costs.Latency[d], last + k.Costs.Latency[d], r.hops + 1, e.bytes})
	if receiver := &k.ranks[e.peer]; len(receiver.events) > 0 && receiver.events[0].peer == pair[0] {
		k.wakeWaiters(r)
	}
}

func (k *clock) receive(r *rankState, e event) (done bool, _ error) {
	pair := [2]int32{e.peer, int32(r.rank)}
	queue := k.messages[pair]
	if len(queue) == 0 {
		return false, nil
	}
	m, d := queue[0], k.distance(r.rank, int(e.peer))
	if k.messages[pair] = queue[1:]; len(queue) == 1 {
		delete(k.messages, pair)
	}
	if m.expected != e.bytes {
		return false, fmt.Errorf("rank %d expects %d bytes, but rank %d sends %d", r.rank, e.bytes, e.peer, m.expected)
	}
	start := max(r.now, m.first)
	switch d {
	case otherHost:
		m.last = max(m.last, occupy(&k.receiving[k.hostOf[r.rank]], m.first, k.onWire(e.bytes)))
	case otherNode:
		m.last = max(m.last, k.crossLink(r, start, e.bytes))
	case sameCache, sameNode:
	}
	r.now, r.hops = max(start+k.Costs.Byte[d]*float64(e.bytes), m.last)+k.Costs.Message[d], max(r.hops, m.hops)
	return true, nil
}
