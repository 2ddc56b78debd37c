package rma

import (
	"slices"
	"sync"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/reduce"
)

const (
	// batchSize is where a batch is closed, counting its reply too. A long access
	// is split into pieces of this size, which are copied while they are in cache.
	batchSize = 128 << 10
	// maxInFlight bounds the memory that one origin ties up at one target.
	maxInFlight = 8
	// accessesPerBatch is how many gets and puts of a network count as one batch in that.
	accessesPerBatch = 8
)

// outbound is an origin's state for the targets that it reaches by messages. The
// engine's lock guards all of it.
type outbound struct {
	channels []*channel
	// filling lists the channels that may have a batch open.
	filling    []*channel
	postAtPoll func(progress.Locked, *progress.Status, error)

	lastLayout    *datatype.Type
	encoded, runs []byte
}

// A channel carries batches to one target, which answers each in order.
type channel struct {
	window    *Window
	rank      int
	open      *batch
	inFlight  []*batch
	byNetwork int   // how many of those are gets and puts that a network is doing
	inFilling bool  // it is in outbound.filling
	err       error // the first that no flush has reported
}

// A batch is accesses that travel as one message.
type batch struct {
	channel        *channel
	records, reply []byte
	copied         []byte // the operand of a network's put
	gets           bool   // it is a network's get
	fetches        []fetch
	waiters        []progress.Request
	send           progress.Request
	answered       bool
	err            error
	onReply        func(progress.Locked, *progress.Status, error)
}

// A fetch says where a piece of a reply belongs.
type fetch struct {
	into           datatype.Buffer
	skip, length   int
	awaitingResult *bool
}

var batches sync.Pool

func (o *outbound) init() {
	o.postAtPoll = func(l progress.Locked, _ *progress.Status, _ error) {
		for _, c := range o.filling {
			c.inFilling = false
			c.post(l)
		}
		o.filling = o.filling[:0]
	}
}

// send has a target's server do an access, which may be split at multiples of element.
func (w *Window) send(t *target, offset int, p TargetBuffer, u *update, element int) error {
	if err := w.acquireDeferred(t); err != nil {
		return err
	}
	if done, err := w.accessRemotely(t, offset, p, u); done || err != nil {
		return err
	}
	r := record{opcode: u.opcode, offset: offset, size: p.Size, hasRunList: p.Type != nil && !p.Type.DescribedWithin(longestLayout)}
	if u.op != nil {
		r.code, r.kind = u.op.Code, u.op.Kind
	}
	if w.dynamic && needsRangeCheck(&r) {
		oneRegion, err := w.checkRange(t, offset, p)
		if err != nil {
			return err
		}
		r.hasRunList = r.hasRunList || !oneRegion
	}
	for ; r.skip < r.size; r.skip += r.length {
		var oldest progress.Request
		w.engine.Do(func(l progress.Locked) {
			if r.hasRunList {
				r.length = min(r.size-r.skip, wholeElements(runListPiece, element))
				r.layout = w.outbound.runList(p, r.skip, r.length)
			} else {
				r.layout = w.outbound.encode(p.Type)
				// Each piece repeats the layout, so none may be shorter than that.
				r.length = min(r.size-r.skip, wholeElements(max(batchSize, len(r.layout)), element))
			}
			c := w.channelTo(t)
			c.add(l, &r, u)
			oldest = c.backpressure(l)
		})
		_ = w.wait(t, oldest) // The channel keeps any error for the flush.
	}
	return nil
}

// backpressure returns a request for the oldest batch if too many are in flight, and
// otherwise the null one. The sender waits for it before it adds more.
func (c *channel) backpressure(l progress.Locked) (r progress.Request) {
	if len(c.inFlight)-c.byNetwork+c.byNetwork/accessesPerBatch > maxInFlight {
		r = c.inFlight[0].await(l)
	}
	return r
}

// sendLockRecord sends a record about the lock to a target's server, after all that went before.
func (w *Window) sendLockRecord(t *target, o opcode, lt LockType) {
	w.engine.Do(func(l progress.Locked) {
		c := w.channelTo(t)
		c.add(l, &record{opcode: o, code: reduce.Code(lt)}, &update{})
		c.post(l)
	})
}

func (o *outbound) encode(layout *datatype.Type) []byte {
	if layout == nil {
		return nil
	}
	if layout != o.lastLayout {
		o.lastLayout, o.encoded = layout, layout.Encode(o.encoded[:0])
	}
	return o.encoded
}

func (o *outbound) runList(p TargetBuffer, skip, length int) []byte {
	o.runs = appendRuns(o.runs[:0], p, skip, length)
	return o.runs
}

func (w *Window) channelTo(t *target) *channel {
	if t.channel == nil {
		t.channel = &channel{window: w, rank: t.rank}
		w.outbound.channels = append(w.outbound.channels, t.channel)
	}
	return t.channel
}

// add appends a record to the open batch, with its piece of u's operand.
func (c *channel) add(l progress.Locked, r *record, u *update) {
	if c.open == nil {
		c.begin(l)
	}
	b := c.open
	if b.add(r, u); len(b.records)+len(b.reply) >= batchSize {
		c.post(l)
	}
}

func (b *batch) add(r *record, u *update) {
	var operand []byte
	if b.records, operand = extend(r.appendTo(b.records), r.operandSize()); len(operand) > 0 {
		copy(operand[u.operand.Gather(operand, r.skip):], u.compare)
	}
	if r.opcode.fetches() {
		b.fetches = append(b.fetches, fetch{u.result, r.skip, r.length, u.awaitingResult})
		if u.awaitingResult != nil {
			*u.awaitingResult = true
		}
		b.reply, _ = extend(b.reply, 1+r.length)
	}
}

func (c *channel) newBatch() *batch {
	b, _ := batches.Get().(*batch)
	if b == nil {
		b = new(batch)
		b.onReply = b.receive
	}
	b.channel = c
	c.window.core.Outstanding.Add(1)
	return b
}

// begin opens a batch, which leaves at the engine's next poll at the latest.
func (c *channel) begin(l progress.Locked) {
	w := c.window
	if c.open = c.newBatch(); c.inFilling {
		return
	}
	c.inFilling = true
	if w.outbound.filling = append(w.outbound.filling, c); len(w.outbound.filling) == 1 {
		now := l.Custom(w.notices.Core(), nil)
		l.Complete(now, noStatus, nil)
		l.Then(now, w.outbound.postAtPoll)
	}
}

// post sends the open batch, if there is one.
func (c *channel) post(l progress.Locked) {
	if b := c.open; b != nil {
		c.open, c.inFlight = nil, append(c.inFlight, b)
		b.start(l)
	}
}

func (b *batch) start(l progress.Locked) {
	c, w := b.channel, b.channel.window
	b.send = w.comm.P2P.StartSend(l, &protocol.Outgoing{Data: datatype.Bytes(b.records), Dest: c.rank, Urgent: true})
	l.Then(w.notices.StartRecv(l, &protocol.Incoming{Data: datatype.Bytes(b.reply), Source: c.rank, Tag: tagReply}), b.onReply)
}

// forget lets a send finish by itself. Its failure shows as that of its answer.
func forget(l progress.Locked, send progress.Request) {
	if done, _ := l.Test(send, nil); !done {
		l.Then(send, func(progress.Locked, *progress.Status, error) {})
	}
}

// receive takes in the reply.
func (b *batch) receive(l progress.Locked, status *progress.Status, err error) {
	forget(l, b.send)
	if b.answered, b.err = true, err; err == nil {
		b.unpack(status.Stamp)
	}
	b.channel.retireAnswered(l)
}

// retireAnswered retires batches in order, since a short answer can overtake a long one.
func (c *channel) retireAnswered(l progress.Locked) {
	for len(c.inFlight) > 0 && c.inFlight[0].answered {
		oldest := c.inFlight[0]
		c.inFlight = slices.Delete(c.inFlight, 0, 1)
		oldest.retire(l)
	}
}

func (b *batch) unpack(refused uint64) {
	reply := b.reply
	for _, f := range b.fetches {
		if reply[0] == 1 {
			f.into.Scatter(reply[1:][:f.length], f.skip)
			if f.awaitingResult != nil {
				*f.awaitingResult = false
			}
		}
		reply = reply[1+f.length:]
	}
	if refused != 0 {
		var r record
		r.parse(b.records[refused-1:])
		b.err = rangeError(b.channel.rank, r.size, r.offset)
	}
}

func rangeError(rank, size, offset int) error {
	return errclass.RMARange.Errorf("rank %d refused an access of %d bytes at %#x, where it has attached no memory to the window", rank, size, offset)
}

func (b *batch) retire(l progress.Locked) {
	c := b.channel
	if b.err != nil && c.err == nil {
		c.err = b.err // The error is outstanding in place of the batch.
	} else {
		c.window.core.Outstanding.Add(-1)
	}
	for _, waiter := range b.waiters {
		l.Complete(waiter, noStatus, b.err)
	}
	if b.err == nil {
		clear(b.fetches)
		*b = batch{records: b.records[:0], reply: b.reply[:0], copied: b.copied[:0], fetches: b.fetches[:0], waiters: b.waiters[:0], onReply: b.onReply}
		batches.Put(b)
	}
}

// await returns a request that completes when b retires.
func (b *batch) await(l progress.Locked) progress.Request {
	r := l.Custom(b.channel.window.comm.P2P.Core(), nil)
	b.waiters = append(b.waiters, r)
	return r
}
