package engine

import (
	"runtime"

	"github.com/covey-mpi/covey/internal/memory"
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

// A rendezvous is the state of a request that uses remote memory.
type rendezvous struct {
	key      memory.Key     // of the request's own buffer, while that is registered
	pending  memory.Pending // its get or put, while it awaits eventTransfer
	fallBack bool           // a get or put has failed
}

func secondHalf(length int) int { return length / 2 &^ (splitAlign - 1) }

func keyIn(words []byte) memory.Key {
	return memory.Key{Address: word(words, 1), Ref: memory.Ref(word(words, 2)), Token: word(words, 3)}
}

// register opens data, which is r's, to its peer until r is done. It returns the zero
// key if a stream is the better way.
func (e *Engine) register(r *request, data []byte) memory.Key {
	if r.extras != nil && r.key != (memory.Key{}) {
		return r.key // The link had no room for the RTS last time.
	}
	p, domain := r.peer, e.config.Domain
	if !p.limits.Direct || len(data) <= p.limits.Frame || !domain.ZeroCopy(p.proc, data) {
		return memory.Key{}
	}
	key, err := domain.Register(p.proc, data)
	if err != nil {
		return memory.Key{}
	}
	r.extend().key = key
	return key
}

// deregister closes r's buffer once r is done, before its caller can learn that.
func (e *Engine) deregister(r *request) {
	if r.awaits == 0 && r.key != (memory.Key{}) {
		e.config.Domain.Deregister(r.key)
		r.key = memory.Key{}
	}
}

// onRTS starts to move the payload of an RTS that r has matched.
func (e *Engine) onRTS(r *request, p *peer, sendID uint32, m *message) {
	if p.lost != nil {
		e.fail(r, p.lost)
		return
	}
	r.awaits, r.length, r.remote = eventPayload, r.status.Size, sendID
	from := memory.Remote{Peer: p.proc, Key: m.key}
	switch {
	case r.length == 0:
		e.sendFIN(r)
	case m.key == memory.Key{}:
		e.sendCTS(r)
	case r.contiguous():
		data := r.data.Bytes()[:r.length]
		if e.split(r, m, data) {
			data = data[:secondHalf(r.length)]
		}
		pending, err := e.config.Domain.Get(data, from)
		e.track(r, pending, err)
	default: // Only mapped memory can be unpacked where it lies.
		payload, mapping, err := e.config.Domain.Map(from, r.length)
		if err != nil {
			e.sendCTS(r)
			return
		}
		r.store(payload, 0)
		mapping.Release()
		e.sendFIN(r)
	}
}

func (e *Engine) sendFIN(r *request) {
	e.tell(r.peer, transport.Header{Op: opFIN, ID: r.remote})
	e.occur(r, eventPayload)
}

func (e *Engine) sendCTS(r *request) {
	r.streamed = true
	e.tell(r.peer, transport.Header{Op: opCTS, Flags: transport.Urgent, ID: r.remote, Context: r.slot}, uint64(r.length))
}

func (e *Engine) onCTS(r *request, h *transport.Header, words []byte) {
	r.remote = h.Context
	e.startStream(r.peer, r, opData, int(word(words, 0)))
	e.occur(r, eventReply)
}

// split asks the sender to put the second half of the payload, and reports whether it did.
// That pays only if the sender has a CPU and nothing else to do with it.
func (e *Engine) split(r *request, m *message, data []byte) bool {
	if m.flags&flagBlocking == 0 || e.sharesCPU || len(data) < splitMin {
		return false
	}
	key := e.register(r, data)
	if key == (memory.Key{}) || key.Shared() != m.key.Shared() { // The halves would not take equally long.
		return false
	}
	r.awaits |= eventReply
	e.tell(r.peer, transport.Header{Op: opPutCTS, Flags: transport.Urgent, ID: r.remote, Context: r.slot},
		uint64(len(data)), key.Address, uint64(key.Ref), key.Token)
	return true
}

func (e *Engine) onPutCTS(r *request, h *transport.Header, words []byte) {
	r.remote = h.Context
	length := int(word(words, 0))
	to := memory.Remote{Peer: r.peer.proc, Key: keyIn(words), Offset: secondHalf(length)}
	pending, err := e.config.Domain.Put(to, r.data.Bytes()[to.Offset:length])
	e.track(r, pending, err)
}

func (e *Engine) onPutFIN(r *request, h *transport.Header) {
	r.awaits &^= eventReply
	e.finishReceive(r, h.Flags&flagFailed != 0)
}

// finishReceive answers the RTS once neither a get nor a put can still touch r's buffer.
func (e *Engine) finishReceive(r *request, failed bool) {
	if failed {
		r.extend().fallBack = true
	}
	switch {
	case r.awaits&(eventTransfer|eventReply) != 0:
	case r.extras != nil && r.fallBack:
		e.sendCTS(r)
	default:
		e.sendFIN(r)
	}
}

// track follows the get or put that r has just started.
func (e *Engine) track(r *request, pending memory.Pending, err error) {
	if pending == nil {
		e.onTransferDone(r, err)
		return
	}
	r.awaits |= eventTransfer
	r.extend().pending = pending
	e.transfers = append(e.transfers, r)
}

func (e *Engine) onTransferDone(r *request, err error) {
	r.awaits &^= eventTransfer
	switch {
	case r.peer.lost != nil:
		e.fail(r, r.peer.lost)
	case r.kind == Receiving:
		e.finishReceive(r, err != nil)
	case err != nil:
		e.tell(r.peer, transport.Header{Op: opPutFIN, Flags: transport.Urgent | flagFailed, ID: r.remote})
	default:
		e.tell(r.peer, transport.Header{Op: opPutFIN, Flags: transport.Urgent, ID: r.remote})
	}
}

// pollTransfers reports whether a get or put has ended.
func (e *Engine) pollTransfers() bool {
	all := e.transfers
	e.transfers = all[:0]
	for _, r := range all {
		if done, err := r.pending.Test(); done {
			e.onTransferDone(r, err)
		} else {
			e.transfers = append(e.transfers, r)
		}
	}
	return len(e.transfers) < len(all)
}

// drainTransfers waits for every get and put, since none can be called off.
func (e *Engine) drainTransfers() {
	for len(e.transfers) > 0 {
		if !e.pollTransfers() {
			runtime.Gosched()
		}
	}
}
