// Package ofi carries frames, and reaches remote memory, over libfabric's reliable datagram
// endpoints. It has no cgo: package libfabric implements [Library].
//
// Frames travel in packets (packet.go) from a pool of registered slots (pool.go). A link numbers
// its packets and limits how many are unacknowledged (link.go), so it needs no order and no flow
// control of the provider. Long payloads and windows use remote reads and writes (domain.go).
//
// A provider may advance only within calls, so a goroutine makes those while the program computes
// or sleeps (monitor.go). One lock guards the endpoint from it, from the engine and from windows.
package ofi

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport"
)

// After idleThreshold polls that found nothing, only one in idleStride asks a provider that
// makes a system call for it, so that shared memory is not slowed.
const idleThreshold, idleStride = 256, 8

// Config describes a rank's end of the network.
type Config struct {
	Self group.Proc
	// Size is the job's. Processes of other jobs are out of reach.
	Size int
	// Address returns a rank's [Transport.Address]. It may block.
	Address func(peer group.Proc) ([]byte, error)
	// Fatal, if set, may take over the handling of a peer that is lost, by returning true.
	Fatal func(peer group.Proc, cause error) bool
	// Notice tells the user something. Each kind of notice is given once.
	Notice func(text string)
	// Patience, if set, replaces the 15 s after which a silent peer is reported.
	Patience time.Duration
}

// Statistics count the bytes that a rank has moved.
type Statistics struct {
	// Sent counts the payloads of frames, and Staged the gets and puts that were copied through slots.
	Sent, Staged int
	// Read and Written count the gets and puts that used the caller's buffer.
	Read, Written int
	Atomics       int
}

// A Transport is a rank's endpoint. It is also a [memory.Network].
type Transport struct {
	config   Config
	device   Device
	sizes    sizes
	cookie   uint64
	atomics  bool
	sockets  bool // each send and each poll is a system call
	receiver transport.Receiver
	monitor  monitor

	// These are the engine's alone.
	idlePolls int
	header    transport.Header

	mu         sync.Mutex
	endpoint   Endpoint // nil once it is closed
	operation  Operation
	pool       pool
	links      map[group.Proc]*link
	unposted   []*slot   // of receives
	arrived    []arrival // in the order of delivery
	delivering arrival   // has records while a packet is partly delivered
	waiting    []*link   // those with a packet or an acknowledgement to post
	failed     []*link   // those whose loss the engine has yet to hear of
	accesses   []*access
	regions    map[uint64]exposed // by their tokens

	acknowledgement [packetHeaderSize]byte

	refused   bool   // a link has had no room, or could not flush, since the engine last heard of a change
	batch     uint64 // numbers the runs of sends with no poll or pause between them
	lastOffer int64  // when a message was last registered
	lastOut   int64  // when the last packet was posted

	statistics           Statistics
	hasSent              bool // a send has completed
	toldSilent, toldCopy bool

	// news says that the engine has something to do, which it must be woken for.
	news atomic.Bool
	// offers counts the messages that are registered. A peer's read of one may need this rank's polls.
	offers atomic.Int32
}

// Open opens an endpoint on a device.
func Open(library Library, device Device, config Config) (*Transport, error) {
	t := &Transport{config: config, device: device, sizes: sizesFor(&device, config.Size), sockets: device.overSockets(), batch: 1}
	t.links, t.regions = map[group.Proc]*link{}, map[uint64]exposed{}
	_ = binary.Read(rand.Reader, binary.LittleEndian, &t.cookie) // That reader never fails.
	slots := t.sizes.receives + t.sizes.sends
	endpoint, err := library.Open(device, config.Size, slots, device.coherentAtomics() && !device.emulatesRMA())
	if err != nil {
		return nil, fmt.Errorf("cannot open %v: %w%s", &device, err, lockLimitNote())
	}
	t.endpoint, t.atomics = endpoint, endpoint.HasAtomics()
	t.pool = pool{endpoint: endpoint, register: device.RegistersLocalBuffers, slotSize: t.sizes.frame + slotOverhead, limit: slots}
	if err = t.fillReceives(); err == nil {
		err = t.monitor.init()
	}
	if err != nil {
		_ = t.release() // err is the cause
		return nil, fmt.Errorf("cannot use %v: %w%s", &device, err, lockLimitNote())
	}
	return t, nil
}

func (t *Transport) fillReceives() error {
	p := &t.pool
	for len(p.slots) <= t.sizes.receives {
		if err := p.grow(); err != nil {
			return err
		}
	}
	t.unposted, p.free = p.free[:t.sizes.receives:t.sizes.receives], p.free[t.sizes.receives:]
	return cmp.Or(t.postReceives(), t.checkRoomToPin())
}

// Device returns the device that t uses.
func (t *Transport) Device() *Device { return &t.device }

// Address returns what the job's other ranks need to reach this one. It must stay among them.
func (t *Transport) Address() []byte {
	return address{t.cookie, t.device.Provider, t.endpoint.Name()}.encode()
}

// Statistics returns the counts so far.
func (t *Transport) Statistics() Statistics {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.statistics
}

// Start implements [transport.Transport].
func (t *Transport) Start(r transport.Receiver) {
	t.receiver = r
	t.monitor.start(t)
}

// Link implements [transport.Transport]. It reaches the ranks of the job.
func (t *Transport) Link(peer group.Proc) transport.Link {
	if !t.reaches(peer) {
		return nil
	}
	t.mu.Lock()
	defer t.unlock()
	return t.link(peer)
}

func (t *Transport) reaches(peer group.Proc) bool { return uint(peer) < uint(t.config.Size) }

// unlock is for all but the monitor, which must look again at what the caller has changed.
func (t *Transport) unlock() {
	t.monitor.interruptWait()
	t.mu.Unlock()
}

// Poll implements [transport.Transport].
func (t *Transport) Poll() bool {
	overdue := t.monitor.notePoll()
	t.idlePolls++
	if skippable := t.sockets && t.idlePolls > idleThreshold && t.idlePolls%idleStride != 0; skippable && !overdue && !t.news.Load() && t.offers.Load() == 0 {
		return false
	}
	t.mu.Lock()
	t.batch++
	moved := t.progress(!t.undelivered())
	if t.news.Load() {
		t.news.Store(false)
		moved = true
	}
	failed := t.failed
	t.failed = nil
	moved = t.deliver() || moved
	t.unlock()
	for _, l := range failed {
		if fatal := t.config.Fatal; fatal == nil || !fatal(l.peer, l.err) {
			t.receiver.Lost(l.peer, l.err)
		}
	}
	if moved {
		t.idlePolls = 0
	}
	return moved
}

// progress posts what has waited, and if read is set takes in completions. It reports whether anything moved.
func (t *Transport) progress(read bool) (moved bool) {
	if t.endpoint == nil {
		return false
	}
	if len(t.waiting) > 0 {
		moved = t.pushWaiting()
	}
	if len(t.accesses) > 0 {
		moved = t.advanceAccesses() || moved
	}
	if !read {
		return moved
	}
	var completions []Completion
	err := t.postReceives()
	if err == nil {
		completions, err = t.endpoint.Complete()
	}
	if err != nil {
		t.failAll(err)
	}
	for _, c := range completions {
		t.complete(c)
	}
	return moved || len(completions) > 0
}

func (t *Transport) complete(c Completion) {
	if c.ID < 0 {
		return // It names no peer. If a packet is lost, its receiver finds that out (silence.go).
	}
	switch s := t.pool.slots[c.ID]; {
	case c.ID < t.sizes.receives:
		if c.Err != nil || !t.onPacket(s, s.buffer[:c.Length]) { // A sender hears of its own failure.
			t.unposted = append(t.unposted, s)
		}
	case s.access != nil:
		s.access.onCompletion(s, c.Err)
		t.freeSlot(s)
	default:
		t.hasSent = true
		s.link.onSent(c.Err)
		t.freeSlot(s)
	}
}

func (t *Transport) freeSlot(s *slot) {
	t.pool.put(s)
	t.noteRoom()
}

// noteRoom has the engine try again what a link has refused.
func (t *Transport) noteRoom() {
	if t.refused {
		t.refused = false
		t.news.Store(true)
	}
}

// post starts an operation under a slot's id.
func (t *Transport) post(s *slot, op Operation) error {
	t.operation = op
	t.operation.ID = s.id
	return t.endpoint.Post(&t.operation)
}

// failAll follows an error that concerns no single peer.
func (t *Transport) failAll(cause error) {
	for _, l := range t.links {
		l.fail(cause)
	}
}

// Abandon drops what waits for a peer that has died.
func (t *Transport) Abandon(peer group.Proc) {
	t.mu.Lock()
	defer t.unlock()
	if l := t.links[peer]; l != nil {
		l.drop(errAbandoned)
	}
}

// Arm implements [transport.Transport].
func (t *Transport) Arm() { t.monitor.arm() }

// Disarm implements [transport.Transport].
func (t *Transport) Disarm() { t.monitor.disarm() }

// WakePeers implements [transport.Transport]. Peers notice unread frames themselves, so it only
// tells this process's monitor that the caller may be about to stop polling.
func (t *Transport) WakePeers() { t.monitor.resume() }

// Close implements [transport.Transport]. The job's ranks must have finished with each other,
// since a provider drops what it has not yet sent.
func (t *Transport) Close() error {
	t.monitor.stop(t)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.endpoint == nil {
		return nil
	}
	for _, l := range t.links {
		l.drop(errClosed)
	}
	return t.release()
}

func (t *Transport) release() error {
	err := t.endpoint.Close()
	t.endpoint, t.arrived, t.delivering = nil, nil, arrival{}
	t.pool.unmap()
	return err
}
