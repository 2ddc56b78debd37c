package tcp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport/network"
)

// A Config describes a process to its transport.
type Config struct {
	Self Name
	// Host returns a number that processes share if they share a loopback
	// interface. It is not called until the process listens or dials.
	Host func() uint64
	// Secret is the job's, if its launcher gives one. Ranks then need not look
	// up the cards of those who call them.
	Secret    []byte
	Directory Directory
	// Fatal, if it is set, hears of each loss first, and must not block. If it
	// reports that the process is about to end, the receiver is not told.
	Fatal func(peer group.Proc, cause error) bool

	Plaintext    bool
	Iface, Ports string
}

// A Directory knows the processes that may connect. Its methods are called from
// many goroutines, and may wait for an answer until ctx ends.
type Directory interface {
	// Card returns the card of peer.
	Card(ctx context.Context, peer group.Proc) (Card, error)
	// Proc returns the process with this name, which a stranger may have made up.
	Proc(ctx context.Context, name Name) (group.Proc, error)
}

// An Endpoint is the side of a transport that makes connections. Its methods
// are safe from many goroutines.
type Endpoint struct {
	config   Config
	patience patience
	ctx      context.Context // ends at shutDown
	cancel   context.CancelFunc
	work     sync.WaitGroup
	lobby    lobby
	arrived  atomic.Bool

	mu        sync.Mutex
	key       *key // set by identify, like own; neither changes later
	own       []netip.Prefix
	card      Card
	public    bool
	listeners []net.Listener
	meetings  map[group.Proc]*meeting
	ports     map[token]*Port
	arrivals  []arrival
	wake      func()
}

// A meeting is the making of the one connection that two processes share.
type meeting struct {
	settled    bool
	stopDialer context.CancelFunc
}

// An arrival is the outcome of a meeting.
type arrival struct {
	peer   group.Proc
	socket *socket
	wire   wire
	err    error
}

func newEndpoint(config Config) *Endpoint {
	e := &Endpoint{
		config:   config,
		patience: defaultPatience,
		meetings: make(map[group.Proc]*meeting),
		ports:    make(map[token]*Port),
		wake:     func() {},
	}
	e.ctx, e.cancel = context.WithCancel(context.Background())
	return e
}

// Listen makes the process reachable, from its own host or from all, and returns
// its card. It may be called again, and earlier cards stay good.
func (e *Endpoint) Listen(public bool) (Card, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ctx.Err() != nil {
		return Card{}, net.ErrClosed
	}
	if len(e.listeners) > 0 && (e.public || !public) {
		return e.card, nil
	}
	if err := e.listen(public); err != nil {
		return Card{}, fmt.Errorf("cannot listen for TCP: %w", err)
	}
	return e.card, nil
}

func (e *Endpoint) listen(public bool) error {
	ports, err := network.ParsePorts(e.config.Ports)
	if err != nil {
		return err
	}
	if err := e.identify(); err != nil {
		return err
	}
	listeners, addrs, err := network.Listen(e.config.Iface, ports, !public)
	if err != nil {
		return err
	}
	e.card.Addrs = addrs[:min(len(addrs), maxAddresses)]
	e.public = public || e.config.Iface != ""
	e.listeners = append(e.listeners, listeners...)
	for _, l := range listeners {
		e.work.Go(func() { e.accept(l) })
	}
	return nil
}

// identify makes the key and the front of the card at first need. It needs mu held.
func (e *Endpoint) identify() (err error) {
	if e.key != nil {
		return nil
	}
	if e.key, err = newKey(e.config.Secret); err != nil {
		return err
	}
	e.card = Card{Name: e.config.Self, Host: e.config.Host(), Fingerprint: e.key.fingerprint}
	e.own, _ = network.Addresses("") // They only guide the order of dialling.
	return nil
}

// self returns the process's card, which has no address unless it listens.
func (e *Endpoint) self() (Card, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	err := e.identify()
	return e.card, err
}

// meeting needs mu held.
func (e *Endpoint) meeting(peer group.Proc) *meeting {
	m := e.meetings[peer]
	if m == nil {
		m = &meeting{}
		e.meetings[peer] = m
	}
	return m
}

// settle reports whether the caller is the first with an outcome for peer. If
// so, it must call arrive.
func (e *Endpoint) settle(peer group.Proc) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	m := e.meeting(peer)
	first := !m.settled
	m.settled = true
	return first
}

func (e *Endpoint) arrive(a arrival) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if m := e.meetings[a.peer]; m.stopDialer != nil {
		m.stopDialer()
		m.stopDialer = nil
	}
	e.arrivals = append(e.arrivals, a)
	e.arrived.Store(true)
	e.wake()
}

func (e *Endpoint) onArrival(wake func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.wake = wake; len(e.arrivals) > 0 {
		wake()
	}
}

func (e *Endpoint) takeArrivals() []arrival {
	e.mu.Lock()
	defer e.mu.Unlock()
	arrivals := e.arrivals
	e.arrivals = nil
	e.arrived.Store(false)
	return arrivals
}

// shutDown stops listening, and ends every handshake.
func (e *Endpoint) shutDown() error {
	e.mu.Lock()
	e.cancel()
	var err error
	for _, l := range e.listeners {
		err = errors.Join(err, l.Close())
	}
	e.listeners, e.wake = nil, func() {}
	e.mu.Unlock()
	e.work.Wait()
	for _, a := range e.takeArrivals() {
		if a.err == nil {
			a.socket.close()
		}
	}
	return err
}
