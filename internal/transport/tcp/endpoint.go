package tcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport/network"
	"github.com/covey-mpi/covey/internal/transport/tcp/quota"
)

// A Config describes a process to its transport.
type Config struct {
	Self Name
	// JobSize is how many processes may dial a listener at once.
	JobSize int
	// Quota bounds the descriptors. If it is zero, it follows from the limit on open files.
	Quota quota.Quota
	// Host returns a number that processes share if they share a loopback
	// interface. It is not called until the process listens or dials.
	Host func() uint64
	// Secret is the job's, if its launcher gives one. A server then authenticates ranks of its
	// job without looking up their addresses.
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
	// Address returns the address of peer.
	Address(ctx context.Context, peer group.Proc) (Address, error)
	// Proc returns the process with this name, which is not yet authenticated.
	Proc(ctx context.Context, name Name) (group.Proc, error)
}

// An Endpoint is the side of a transport that makes connections. Its methods
// are safe from many goroutines.
type Endpoint struct {
	config   Config
	timeouts timeouts
	ctx      context.Context // ends at shutDown
	cancel   context.CancelFunc
	work     sync.WaitGroup

	dials, accepts   *gate
	needsPoll        atomic.Bool // there are results, or connections to shed
	outOfDescriptors atomic.Bool
	streams          streamService

	mu        sync.Mutex
	key       *key // set by initIdentity, like own; neither changes later
	own       []netip.Prefix
	address   Address
	public    bool
	listeners []net.Listener
	setups    map[group.Proc]*setup
	ports     map[token]*Port
	results   []setupResult
	wake      func()
}

// A setup is the state of connecting to one peer. Two processes share one connection.
type setup struct {
	generation uint32         // how many connections have been chosen
	dialled    netip.AddrPort // where the peer last answered, if it was ever dialled
	cancelDial context.CancelFunc
}

func (m *setup) stopDialling() {
	if m.cancelDial != nil {
		m.cancelDial()
		m.cancelDial = nil
	}
}

// A setupResult is a connection that is ready, or the reason that there is none.
type setupResult struct {
	peer    group.Proc
	name    Name
	dialled netip.AddrPort // not valid if the peer dialled
	permit  *permit
	socket  *socket
	wire    wire
	err     error
}

func newEndpoint(config Config) *Endpoint {
	if config.Quota == (quota.Quota{}) {
		_, hard := network.FileLimits()
		config.Quota = quota.For(hard)
	}
	e := &Endpoint{
		dials:    newGate(config.Quota.Handshakes),
		accepts:  newGate(config.Quota.Handshakes),
		config:   config,
		timeouts: defaultTimeouts,
		setups:   make(map[group.Proc]*setup),
		ports:    make(map[token]*Port),
		wake:     func() {},
	}
	e.ctx, e.cancel = context.WithCancel(context.Background())
	return e
}

// Listen makes the process reachable, from its own host or from all, and returns
// its address. It may be called again, and earlier addresses stay good.
func (e *Endpoint) Listen(public bool) (Address, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ctx.Err() != nil {
		return Address{}, net.ErrClosed
	}
	if len(e.listeners) > 0 && (e.public || !public) {
		return e.address, nil
	}
	if err := e.listen(public); err != nil {
		return Address{}, fmt.Errorf("cannot listen for TCP: %w", err)
	}
	return e.address, nil
}

func (e *Endpoint) listen(public bool) error {
	ports, err := network.ParsePorts(e.config.Ports)
	if err != nil {
		return err
	}
	if err := e.initIdentity(); err != nil {
		return err
	}
	listeners, addrs, err := network.Listen(e.config.Iface, ports, !public)
	if err != nil {
		return err
	}
	e.address.Listeners = addrs[:min(len(addrs), maxListeners)]
	e.public = public || e.config.Iface != ""
	e.listeners = append(e.listeners, listeners...)
	for _, l := range listeners {
		e.work.Go(func() { e.accept(l) })
	}
	return nil
}

// initIdentity makes the key and the address's header at first need. It needs mu held.
func (e *Endpoint) initIdentity() (err error) {
	if e.key != nil {
		return nil
	}
	if e.key, err = newKey(e.config.Secret); err != nil {
		return err
	}
	e.address = Address{Name: e.config.Self, Host: e.config.Host(), Fingerprint: e.key.fingerprint}
	e.own, _ = network.Addresses("") // They only guide the order of dialling.
	return nil
}

// self returns the process's address, which has no listeners before Listen.
func (e *Endpoint) self() (Address, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	err := e.initIdentity()
	return e.address, err
}

// setup needs mu held.
func (e *Endpoint) setup(peer group.Proc) *setup {
	m := e.setups[peer]
	if m == nil {
		m = &setup{}
		e.setups[peer] = m
	}
	return m
}

// decide reports whether the caller has the first result for peer in a generation. If so, it
// must call report.
func (e *Endpoint) decide(peer group.Proc, generation uint32) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	m := e.setup(peer)
	first := m.generation == generation
	if first {
		m.generation++
	}
	return first
}

func (e *Endpoint) report(a setupResult) {
	e.mu.Lock()
	defer e.mu.Unlock()
	m := e.setups[a.peer]
	m.dialled = cmp.Or(a.dialled, m.dialled)
	m.stopDialling()
	e.results = append(e.results, a)
	e.needsPoll.Store(true)
	e.wake()
}

func (e *Endpoint) requestPoll() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.needsPoll.Store(true)
	e.wake()
}

func (e *Endpoint) onResult(wake func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.wake = wake; len(e.results) > 0 {
		wake()
	}
}

func (e *Endpoint) takeResults() []setupResult {
	e.mu.Lock()
	defer e.mu.Unlock()
	results := e.results
	e.results = nil
	e.needsPoll.Store(false)
	return results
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
	for _, a := range e.takeResults() {
		if a.err == nil {
			a.socket.close()
		}
	}
	return err
}
