package engine

import (
	"errors"
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/observe/place"
	"github.com/covey-mpi/covey/internal/transport"
)

// This file is check mode for the program's own messages: those of the contexts
// that have been exposed.

// An auditor is an engine's state in check mode.
type auditor struct {
	numbers map[place.Site]uint32 // from 1, for the sites of this rank's sends
	told    map[peerSite]bool
	heard   map[peerSite]string

	// claimed holds the buffers of the pending receives. A lone one is spared the cost.
	claimed  datatype.Footprint
	lone     *audit
	claimers int

	faults []error
	stage  []byte
}

type peerSite struct {
	peer   group.Proc
	number uint32
}

// An audit is what check mode knows of one request.
type audit struct {
	site     place.Site
	data     datatype.Buffer // as the program gave it
	checksum uint32
	summed   bool
	claiming bool
	forced   bool // a standard send that was made synchronous
	closed   bool
	fault    error
}

// The stamp of a checked message is the number of its site, and then a signature
// of its elements, which is zero if they match any.
const siteBits, signatureBits = 16, 24

// maxFaults bounds the list that [Engine.Faults] returns.
const maxFaults = 8

func signatureOf(data datatype.Buffer, size int) uint64 {
	return data.Signature(size) % (1 << signatureBits)
}

func (r *request) openAudit(data datatype.Buffer) *audit {
	r.extend().audit = &audit{site: place.Here(), data: data}
	return r.audit
}

// Audit has check mode see to it that the program completes a request, and leaves
// its input unchanged until then.
func (l Locked) Audit(r Request, input datatype.Buffer) {
	a := r.slot.openAudit(input)
	a.checksum, a.summed = l.engine.auditor.checksum(input), true
}

func (e *Engine) auditSend(r *request, p *peer, m *Outgoing) {
	a := r.openAudit(m.Data)
	if m.Mode == Standard {
		r.flags |= flagSynchronous | transport.Urgent
		a.forced = true
	}
	if m.Mode != Buffered {
		a.checksum, a.summed = e.auditor.checksum(m.Data), true
	}
	r.status.Stamp = uint64(e.announce(p, a.site))%(1<<siteBits)<<signatureBits | signatureOf(m.Data, m.Data.Size)
}

func (au *auditor) checksum(data datatype.Buffer) (sum uint32) {
	if data.Type == nil {
		return crc32.ChecksumIEEE(data.Bytes())
	}
	if au.stage == nil {
		au.stage = make([]byte, 16<<10)
	}
	for done := 0; done < data.Size; {
		n := data.Gather(au.stage, done)
		sum, done = crc32.Update(sum, crc32.IEEETable, au.stage[:n]), done+n
	}
	return sum
}

// announce returns the number of a site, and tells a peer its name the first time.
func (e *Engine) announce(p *peer, site place.Site) uint32 {
	au := &e.auditor
	if au.numbers == nil {
		au.numbers, au.told = map[place.Site]uint32{}, map[peerSite]bool{}
	}
	number := au.numbers[site]
	if number == 0 {
		number = uint32(len(au.numbers) + 1)
		au.numbers[site] = number
	}
	if key := (peerSite{p.proc, number}); !au.told[key] {
		au.told[key] = true
		for name := site.Place().String(); name != ""; {
			var piece [maxControl]byte
			name = name[copy(piece[:], name):]
			e.tell(p, transport.Header{Op: opSite, ID: number}, word(piece[:], 0), word(piece[:], 1), word(piece[:], 2), word(piece[:], 3))
		}
	}
	return number
}

// hear takes the next piece of the name of a peer's site.
func (au *auditor) hear(from group.Proc, number uint32, piece []byte) {
	if au.heard == nil {
		au.heard = map[peerSite]string{}
	}
	au.heard[peerSite{from, number}] += strings.TrimRight(string(piece), "\x00")
}

// sender names the call that sent a message, or is empty.
func (au *auditor) sender(from group.Proc, stamp uint64) string {
	return au.heard[peerSite{from, uint32(stamp>>signatureBits) % (1 << siteBits)}]
}

func (e *Engine) auditRecv(r *request) {
	a, au := r.openAudit(r.data), &e.auditor
	if r.data.Size == 0 || r.status.Source == ProcNull {
		return
	}
	if au.lone != nil {
		au.claimed.Add(au.lone.data)
		au.lone = nil
	}
	if au.claimers > 0 && au.claimed.Overlaps(a.data) {
		if other := e.rivalOf(a); other != nil {
			e.noteFault(a, errclass.Buffer.Errorf("the buffer of %v overlaps that of %v, which is still pending", a.site.Place(), other.site.Place()))
			return
		}
	}
	if a.claiming = true; au.claimers == 0 {
		au.lone = a
	} else {
		au.claimed.Add(a.data)
	}
	au.claimers++
}

// rivalOf returns the pending receive whose buffer overlaps that of a, if any.
func (e *Engine) rivalOf(a *audit) *audit {
	var wanted datatype.Footprint
	wanted.Add(a.data)
	for r := range e.requests.all() {
		if r.extras == nil || r.audit == nil || !r.audit.claiming || !wanted.Overlaps(r.audit.data) {
			continue
		}
		if !r.reported {
			return r.audit
		}
		e.auditor.release(r.audit) // The program knows that it is complete.
	}
	return nil
}

// release ends the claim of a receive on its buffer, if it has one.
func (au *auditor) release(a *audit) {
	if a == nil || !a.claiming {
		return
	}
	a.claiming = false
	if au.claimers--; au.lone == a {
		au.lone = nil
	} else {
		au.claimed.Remove(a.data)
	}
}

// noteFault makes err the result of a request, and keeps it for the end of the
// job, since a program that works by luck may well not look at results.
func (e *Engine) noteFault(a *audit, err error) {
	if a.fault = err; len(e.auditor.faults) < maxFaults {
		e.auditor.faults = append(e.auditor.faults, err)
	}
}

// closeAudit judges a request whose result the program is about to get.
func (e *Engine) closeAudit(r *request) {
	a := r.audit
	if a == nil || a.closed {
		return
	}
	a.closed = true
	e.auditor.release(a)
	if a.summed && r.err == nil && a.checksum != e.auditor.checksum(a.data) {
		e.noteFault(a, errclass.Buffer.Errorf("the buffer of %v was changed before its request was complete", a.site.Place()))
	}
	if r.kind == Receiving && r.peer != nil {
		e.compareWithSend(r)
	}
	if r.err == nil {
		r.err = a.fault
	}
}

func (e *Engine) compareWithSend(r *request) {
	s := &r.status
	if sent := s.Stamp % (1 << signatureBits); r.err == nil && sent != 0 {
		if expected := signatureOf(r.audit.data, s.Size); expected != 0 && expected != sent {
			r.err = errclass.Type.Errorf("the type signatures of the message and the buffer differ")
		}
	}
	class := errclass.Of(r.err)
	if sender := e.auditor.sender(r.peer.proc, s.Stamp); sender != "" && (class == errclass.Type || class == errclass.Truncate) {
		r.err = fmt.Errorf("%w\n  sent by rank %d in %s\n  received by rank %d in %v", r.err, s.Source, sender, r.context.rank, r.audit.site.Place())
	}
}

// Faults returns what check mode has found, and what the program leaves behind.
// It is for when all ranks have finished.
func (e *Engine) Faults() error {
	e.lock()
	defer e.unlock()
	if !e.config.Settings.Check {
		return nil
	}
	e.heed()
	var faults []error
	counts := map[string]int{}
	note := func(text string) {
		if counts[text] > 0 || len(faults) < maxFaults {
			if counts[text]++; counts[text] == 1 {
				faults = append(faults, errclass.Pending.Errorf("%s", text))
			}
		}
	}
	for r := range e.requests.all() {
		if r.extras != nil && r.audit != nil && !r.reported && !r.detached && r.then == nil {
			note(fmt.Sprintf("the request of %v was never completed by a wait or test", r.audit.site.Place()))
		}
	}
	for entry := e.unexpected.First(); entry != 0; entry = e.unexpected.Next(entry) {
		envelope, m := e.unexpected.Key(entry), e.unexpected.Value(entry)
		if sender := e.auditor.sender(m.from, m.stamp); sender != "" && envelope.Context%Planes == 0 {
			note(fmt.Sprintf("the message with tag %d that rank %d sent in %s was never received", envelope.Tag, e.Identify(m.from).Rank, sender))
		}
	}
	for i, fault := range faults {
		if n := counts[fault.Error()]; n > 1 {
			faults[i] = fmt.Errorf("%w (%d times)", fault, n)
		}
	}
	return errors.Join(append(e.auditor.faults, faults...)...)
}
