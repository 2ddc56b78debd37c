package engine

import (
	"encoding/binary"

	"github.com/covey-mpi/covey/internal/core/match"
	"github.com/covey-mpi/covey/internal/transport"
)

// What a frame is for. A message takes one of three protocols:
//
//	eager       opEager
//	push        opPush, then a stream of opPushed
//	rendezvous  opRTS, and the rest as in rendezvous.go
//
// A synchronous eager or push message is answered with opFIN when matched.
// ID is the slot of the sender's request, but in opData and opPutFIN it is
// that of the receiver's, which opCTS and opPutCTS give as their Context.
const (
	opEager     uint8 = iota + 1
	opPush            // words: size
	opPushed          // a piece of the oldest unfinished opPush
	opRTS             // words: size, key
	opCTS             // words: size wanted
	opData            // a piece of the stream that answers opCTS
	opPutCTS          // words: size wanted, key
	opPutFIN          // the sender's put has ended
	opFIN             // the receiver needs nothing more of the sender's buffer
	opCancel          // asks to withdraw the message with this envelope
	opVerdict         // answers opCancel
	opThrottle        // the receiver is over its budget: send only by rendezvous
	opResume          // withdraws opThrottle
	opAskCredit       // the sender has spent Stamp credits
	opCredit          // gives them back
	opSite            // in check mode, a piece of the name of the sender's site ID
	opRefused         // the message's plane is shut; Tag is the class of the cause
	opRevoke          // the communicator of Context is revoked
	opObituary        // the process of job Stamp and rank Source is dead
	opAgree           // see agree.go
	opCause           // a piece of the text of an error, for the next opDecline or opAbandon
	opDecline         // words: class, the receiver's rank; see decline.go
	opAbandon         // words: class, the receiver's rank; the communicator of Context is abandoned
)

const (
	flagSynchronous uint8 = 1 << iota // opEager, opPush
	flagBlocking                      // opRTS: the sender does nothing but wait
	flagCancelled                     // opVerdict
	flagFailed                        // opPutFIN
)

const maxControl = 4 * 8

// A control is a frame that carries a few numbers and no user data.
type control struct {
	header transport.Header
	words  [maxControl / 8]uint64
	count  int
}

// encode returns words as a payload, valid until the next call.
func (e *Engine) encode(words ...uint64) []byte {
	for i, w := range words {
		binary.LittleEndian.PutUint64(e.words[8*i:], w)
	}
	return e.words[:8*len(words)]
}

func word(payload []byte, i int) uint64 { return binary.LittleEndian.Uint64(payload[8*i:]) }

func envelopeOf(h *transport.Header) match.Key {
	return match.Key{Context: h.Context, Source: h.Source, Tag: h.Tag, SendID: h.ID}
}
