package protocol

import (
	"runtime"
	"time"

	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/memory"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/transport"
)

// A rendezvous starts with the sender's RTS. Once a receive has matched that, one of these follows:
//
//	stream  The receiver sends a CTS, and the sender streams the payload.
//	get     The RTS has a key. The receiver gets the payload, and sends a FIN.
//	split   As get, but the receiver first sends a put CTS with a key of its own. The sender
//	        puts the second half and sends a put FIN, while the receiver gets the first.
//
// If a get or put fails, the receiver waits for both to end and then sends a CTS in place of the FIN.

const (
	// splitMin is the size from which two CPUs copy a payload sooner than one.
	splitMin = 256 << 10
	// splitAlign keeps the two halves mostly on separate pages.
	splitAlign = 4 << 10
)

// A rendezvous is the state of a transfer that uses remote memory.
type rendezvous struct {
	key      memory.Key // of the transfer's own buffer, while that is registered
	fallBack bool       // a get or put has failed
}

func secondHalf(length int) int { return length / 2 &^ (splitAlign - 1) }

func keyIn(words Words) memory.Key {
	return memory.Key{Address: words.At(1), Ref: memory.Ref(words.At(2)), Token: words.At(3)}
}

func (t *Transfer) domain() memory.Domain { return t.engine().config.Domain }

// register opens data, which is t's, to its peer until t is done. It returns the zero
// key if a stream is the better way.
func (t *Transfer) register(data []byte) memory.Key {
	// There is a key already if the link had no room for the RTS last time.
	if p := t.Peer; t.key == (memory.Key{}) && p.limits.Direct && len(data) > p.limits.Frame &&
		(t.domain().ZeroCopy(p.Proc, data) || t.wouldQueue()) {
		if key, err := t.domain().Register(p.Proc, data); err == nil {
			t.key = key
		}
	}
	return t.key
}

// wouldQueue reports whether t is one of so many nonblocking sends that its stream would wait
// for those to other peers. Even a slow single copy is then quicker.
func (t *Transfer) wouldQueue() bool {
	return t.Kind == core.Sending && t.flags&flagBlocking == 0 && t.Peer.pooled != nil && t.Peer.pooled.Congested()
}

func (t *Transfer) deregister() {
	if t.key != (memory.Key{}) {
		t.domain().Deregister(t.key)
		t.key = memory.Key{}
	}
}

// onRTS starts to move the payload of an RTS that t has matched.
func (t *Transfer) onRTS(sendID uint32, flags uint8, words Words) {
	if t.Peer.Lost != nil {
		t.Fail(t.Peer.Lost)
		return
	}
	t.Awaits, t.length, t.remote = eventPayload, t.Status.Size, sendID
	from := memory.Remote{Peer: t.Peer.Proc, Key: keyIn(words)}
	switch {
	case t.length == 0:
		t.sendFIN()
	case from.Key == memory.Key{}:
		t.sendCTS()
	case t.contiguous():
		data := t.Data.Bytes()[:t.length]
		if flags&flagBlocking != 0 && t.split(from.Key, data) {
			data = data[:secondHalf(t.length)]
		}
		t.track(t.domain().Get(data, from))
	default: // Only mapped memory can be unpacked where it lies.
		payload, mapping, err := t.domain().Map(from, t.length)
		if err != nil {
			t.sendCTS()
			return
		}
		t.store(payload, 0)
		mapping.Release()
		t.sendFIN()
	}
}

func (t *Transfer) sendFIN() {
	if t.Peer.stopped() {
		return // Its program may have changed the payload. This rank is about to be stopped too.
	}
	t.Peer.SendControl(transport.Header{Op: opFIN, ID: t.remote})
	t.Signal(eventPayload)
}

func (t *Transfer) sendCTS() {
	t.streamed = true
	t.Peer.SendControl(transport.Header{Op: opCTS, Flags: transport.Urgent, ID: t.remote, Context: t.Index}, uint64(t.length))
}

func (t *Transfer) onCTS(h *transport.Header, words Words) {
	t.remote = h.Context
	t.startStream(opData, int(words.At(0)))
	t.Signal(eventReply)
}

// split asks a sender that only waits to put the second half of the payload, and reports
// whether it did. That pays only if the sender has a CPU of its own.
func (t *Transfer) split(senders memory.Key, data []byte) bool {
	if !t.Peer.limits.Splits || t.engine().locked.SharesCPU() || len(data) < splitMin {
		return false
	}
	key := t.register(data)
	if key == (memory.Key{}) || key.Shared() != senders.Shared() { // The halves would not take equally long.
		return false
	}
	t.Awaits |= eventReply
	t.Peer.SendControl(transport.Header{Op: opPutCTS, Flags: transport.Urgent, ID: t.remote, Context: t.Index},
		uint64(len(data)), key.Address, uint64(key.Ref), key.Token)
	return true
}

func (t *Transfer) onPutCTS(h *transport.Header, words Words) {
	t.remote = h.Context
	length := int(words.At(0))
	to := memory.Remote{Peer: t.Peer.Proc, Key: keyIn(words), Offset: secondHalf(length)}
	t.track(t.domain().Put(to, t.Data.Bytes()[to.Offset:length]))
}

func (t *Transfer) onPutFIN(h *transport.Header) {
	t.Awaits &^= eventReply
	t.finishReceive(h.Flags&flagFailed != 0)
}

// finishReceive answers the RTS once neither a get nor a put can still touch t's buffer.
func (t *Transfer) finishReceive(failed bool) {
	switch t.fallBack = t.fallBack || failed; {
	case t.Awaits&(eventCopy|eventReply) != 0:
	case t.fallBack:
		t.sendCTS()
	default:
		t.sendFIN()
	}
}

// track follows the get or put that t has just started.
func (t *Transfer) track(pending memory.Pending, err error) {
	if pending == nil {
		t.onCopyDone(err)
		return
	}
	t.Awaits |= eventCopy
	t.engine().Track(t.engine().locked, pending, t.onCopyDone)
}

func (t *Transfer) onCopyDone(err error) {
	t.Awaits &^= eventCopy
	switch {
	case t.Peer.Lost != nil:
		t.Fail(t.Peer.Lost)
	case t.Kind == core.Receiving:
		t.finishReceive(err != nil)
	case err != nil:
		t.Peer.SendControl(transport.Header{Op: opPutFIN, Flags: transport.Urgent | flagFailed, ID: t.remote})
	default:
		t.Peer.SendControl(transport.Header{Op: opPutFIN, Flags: transport.Urgent, ID: t.remote})
	}
}

// A remoteCopy is a get or put in flight.
type remoteCopy struct {
	memory.Pending
	then func(error)
}

// Track has a poll call then, once a get or put has ended. then must not call Track.
func (e *Engine) Track(_ progress.Locked, pending memory.Pending, then func(error)) {
	e.copying = append(e.copying, remoteCopy{pending, then})
}

// pollCopies reports whether a get or put has ended.
func (e *Engine) pollCopies() bool {
	all := e.copying
	e.copying = all[:0]
	for _, c := range all {
		if done, err := c.Test(); done {
			c.then(err)
		} else {
			e.copying = append(e.copying, c)
		}
	}
	clear(all[len(e.copying):])
	return len(e.copying) < len(all)
}

// awaitCopies waits for every get and put, since none can be called off.
func (e *Engine) awaitCopies() {
	for len(e.copying) > 0 {
		if !e.pollCopies() {
			runtime.Gosched()
		}
	}
}

// awaitPuts waits for the senders that were asked to put half of a payload, unless they have stopped or died.
func (e *Engine) awaitPuts() {
	for op := range e.locked.Operations() {
		t := e.transferOf(op)
		for t != nil && t.Kind == core.Receiving && t.Awaits&eventReply != 0 && !t.Peer.stopped() && !t.Peer.pooled.Ended() {
			if !e.locked.Poll() {
				time.Sleep(100 * time.Microsecond)
			}
		}
	}
}
