package protocol

import (
	"bytes"
	"encoding/binary"

	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/transport"
)

// What a frame is for. A message takes one of three protocols:
//
//	eager                 opEager
//	eager, in fragments   opEagerFirst, then a stream of opEagerNext
//	rendezvous            opRTS, and the rest as in rendezvous.go
//
// A synchronous eager message is answered with opFIN when it is matched.
// ID is the index of the sender's request, but in opData and opPutFIN it is
// that of the receiver's, which opCTS and opPutCTS give as their Context.
const (
	opEager = core.OpEager
	opRTS   = core.OpRTS // words: size, key

	opEagerFirst uint8 = iota + 1 // words: size
	opEagerNext                   // a fragment of the oldest unfinished opEagerFirst
	opCTS                         // words: size wanted
	opData                        // a fragment of the stream that answers opCTS
	opPutCTS                      // words: size wanted, key
	opPutFIN                      // the sender's put has ended
	opFIN                         // the receiver needs nothing more of the sender's buffer
	opCancel                      // asks to withdraw the message with this envelope
	opCancelReply
	opThrottle    // the receiver is over its budget: send only by rendezvous
	opResume      // withdraws opThrottle
	opAskCredit   // the sender has spent Stamp credits
	opCredit      // gives them back
	opAskFinished // see finish.go
	opFinished    // Tag is the stage
	opText        // a part of the text for the next frame of an observer's

	// The first of the ops that each observer may use.
	CheckOps uint8 = 64
	ULFMOps  uint8 = 96
	JobOps   uint8 = 128
)

const (
	flagSynchronous uint8 = 1 << iota // opEager, opEagerFirst
	flagBlocking                      // opRTS: the sender does nothing but wait
	flagCancelled                     // opCancelReply
	flagFailed                        // opPutFIN
	flagMeets                         // opFinished
)

// MaxWords is how many numbers a control frame can carry.
const MaxWords = 4

// Words is the payload of a control frame.
type Words []byte

// Len returns how many numbers there are.
func (w Words) Len() int { return len(w) / 8 }

// At returns the ith number.
func (w Words) At(i int) uint64 { return binary.LittleEndian.Uint64(w[8*i:]) }

// encode returns words as a payload, valid until the next call.
func (e *Engine) encode(words ...uint64) []byte {
	for i, w := range words {
		binary.LittleEndian.PutUint64(e.words[8*i:], w)
	}
	return e.words[:8*len(words)]
}

// SendText sends text ahead of a control frame, whose handler gets it from [Peer.TakeText].
func (p *Peer) SendText(text string) {
	for text != "" {
		part := make(Words, MaxWords*8)
		text = text[copy(part, text):]
		p.SendControl(transport.Header{Op: opText}, part.At(0), part.At(1), part.At(2), part.At(3))
	}
}

func (p *Peer) onText(part []byte) { p.text = append(p.text, bytes.TrimRight(part, "\x00")...) }

// TakeText returns the text that has come ahead of the peer's present frame.
func (p *Peer) TakeText() string {
	text := string(p.text)
	p.text = nil
	return text
}
