package rma

import (
	"encoding/binary"
	"slices"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/memory"
	"github.com/covey-mpi/covey/internal/progress"
)

// The memory domain reaches a target that is not mapped without the target's help. An adapter
// does that for every contiguous put and get, and a network without one for long ones.
// The kernel's copy is slower for a short access than a server that polls, but much quicker than waking one.
const (
	// neighbourRemoteMin is the size from which a put or get to a neighbour always uses the domain.
	neighbourRemoteMin = 8 << 10
	// dynamicRemoteMin is that size in a dynamic window, where fetching the key takes a round trip.
	dynamicRemoteMin = 64 << 10
	// avoidServerAccesses is how many shorter accesses use the domain after a slow answer. Together they
	// take a few times as long as that answer did, so a wrong guess costs little either way.
	avoidServerAccesses = 64
	// copiedPutMax is the longest put that a network does from a copy, so that its caller need not wait.
	copiedPutMax = 64 << 10
	// remoteUpdateMax is the longest accumulate that is done by a get and a put.
	remoteUpdateMax = 1 << 10
)

// accessRemotely does an access through the domain, and reports whether it did.
func (w *Window) accessRemotely(t *target, offset int, p TargetBuffer, u *update) (done bool, err error) {
	if !t.useDomain.Load() || p.Type != nil || u.operand.Type != nil || u.result.Type != nil {
		return false, nil
	}
	copies, at := u.opcode == put || u.opcode == get, memory.Remote{Peer: t.proc, Key: t.key, Offset: offset}
	local := u.operand.Bytes()
	if u.opcode == get {
		local = u.result.Bytes()[:p.Size]
	}
	switch {
	case t.LockBlock == nil && (!copies || !w.domain.Offloads(t.proc) && !w.domain.ZeroCopy(t.proc, local)):
		return false, nil
	case w.dynamic:
		if !copies || p.Size < dynamicRemoteMin {
			return false, nil
		}
		if at, err = w.queryKey(t, offset, p.Size); at.Key == (memory.Key{}) {
			return false, err
		}
	case t.key == memory.Key{}:
		return false, nil
	case copies && (p.Size >= neighbourRemoteMin || t.LockBlock == nil):
	case !copies && (p.Size > remoteUpdateMax || w.core.Outstanding.Load() != 0): // It must not overtake a batch.
		return false, nil
	case t.avoidServer.Load() <= 0 || t.avoidServer.Add(-1) < 0:
		return false, nil
	case !copies:
		return w.updateRemotely(t, at, p.Size, u)
	}
	if t.LockBlock != nil {
		return t.succeeds(w.startCopy(u.opcode, at, local)), nil
	}
	w.accessByNetwork(t, at, record{opcode: u.opcode, offset: offset, size: p.Size, length: p.Size}, local)
	return true, nil
}

func (w *Window) startCopy(o opcode, at memory.Remote, local []byte) (memory.Pending, error) {
	if o == put {
		return w.domain.Put(at, local)
	}
	return w.domain.Get(local, at)
}

// accessByNetwork starts a get or put, which takes the place of a batch in t's channel. If the
// network fails, that batch goes as a message, with r as its one record.
func (w *Window) accessByNetwork(t *target, at memory.Remote, r record, local []byte) {
	var awaited progress.Request
	w.engine.Do(func(l progress.Locked) {
		c := w.channelTo(t)
		b := c.newBatch()
		b.gets, c.inFlight, c.byNetwork = r.opcode == get, append(c.inFlight, b), c.byNetwork+1
		if r.opcode == put && len(local) > copiedPutMax {
			awaited = b.await(l)
		} else if awaited = c.backpressure(l); r.opcode == put {
			b.copied = append(b.copied, local...)
			local = b.copied
		}
		then := func(err error) {
			if c.byNetwork--; err == nil {
				b.answered = true
				c.retireAnswered(l)
				return
			}
			t.useDomain.Store(false)
			b.add(&r, &update{operand: datatype.Bytes(local), result: datatype.Bytes(local)})
			b.start(l)
		}
		if err := w.notices.Closed(l); err != nil { // The target may have freed the window, and a closed key breaks a connection.
			then(err)
		} else if pending, err := w.startCopy(r.opcode, at, local); pending == nil {
			then(err)
		} else {
			w.engine.Track(l, pending, then)
		}
	})
	_ = w.wait(t, awaited) // The channel keeps any error for the flush.
}

// awaitNetwork waits for the gets and puts that a record to t would overtake.
func (w *Window) awaitNetwork(t *target) {
	overtakes := false
	if w.core.Outstanding.Load() != 0 {
		w.engine.Do(func(progress.Locked) { overtakes = t.channel != nil && t.channel.byNetwork > 0 })
	}
	if overtakes {
		_ = w.await(t, remotely) // The channel keeps any error for the flush.
	}
}

// updateRemotely gets a neighbour's data, updates them and puts them back, all under its accumulate lock.
func (w *Window) updateRemotely(t *target, at memory.Remote, size int, u *update) (done bool, err error) {
	w.beginAtomic(t.LockBlock)
	defer w.core.EndAtomic(t.LockBlock)
	t.scratch = slices.Grow(t.scratch[:0], size)[:size]
	if !t.succeeds(w.domain.Get(t.scratch, at)) {
		return false, nil
	}
	u.target = datatype.Bytes(t.scratch)
	if changed := u.apply(0, 0, size); changed && !t.succeeds(w.domain.Put(at, t.scratch)) {
		return false, errclass.RMARange.Errorf("the window of rank %d can be read, but not written", t.rank)
	}
	return true, nil
}

// succeeds waits for a get or put. After a failure, all accesses to t go as messages.
func (t *target) succeeds(pending memory.Pending, err error) bool {
	if err = finish(pending, err); err != nil {
		t.useDomain.Store(false)
	}
	return err == nil
}

// finish waits for an operation that the domain has just started.
func finish(pending memory.Pending, err error) error {
	for done := pending == nil; !done; {
		if done, err = pending.Test(); !done {
			yield()
		}
	}
	return err
}

// A keyReply answers a queryKey record.
type keyReply struct {
	Key    memory.Key
	Offset int64
}

// queryKey asks the target of a dynamic window where size bytes at offset lie.
// The key is zero unless one registered region holds them all.
func (w *Window) queryKey(t *target, offset, size int) (memory.Remote, error) {
	var found keyReply
	reply := make([]byte, binary.Size(found))
	r := record{opcode: queryKey, offset: offset, size: size, length: len(reply)}
	w.engine.Do(func(l progress.Locked) { w.channelTo(t).add(l, &r, &update{result: datatype.Bytes(reply)}) })
	_ = w.await(t, locally)                                  // The error may be an earlier access's.
	_, _ = binary.Decode(reply, binary.LittleEndian, &found) // The reply has the right size.
	if found.Key == (memory.Key{}) {
		return memory.Remote{}, w.complete(t, locally)
	}
	return memory.Remote{Peer: t.proc, Key: found.Key, Offset: int(found.Offset)}, nil
}

// answerKey is the target's side of queryKey.
func (s *server) answerKey(r *record, result []byte) bool {
	var found keyReply
	if region := s.regions.holding(r.offset, 0, r.size); region != nil {
		found = keyReply{region.key, int64(r.offset - region.disp)}
	}
	_, err := binary.Encode(result, binary.LittleEndian, found)
	return err == nil
}
