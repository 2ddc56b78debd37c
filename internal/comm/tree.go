package comm

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/ulfm"
)

// A Tree carries one reduction or scan of data of any length, which its caller combines. It
// follows the order of all reductions: the children of rank r are r+1, r+2, r+4 and so on, up to
// r's lowest bit, and each holds the subtree that follows those before it.
//
// Messages go up to rank 0 and down again, whatever fails. A rank that knows of an error sends
// that in place of its data, so an error on the way up reaches every rank.
type Tree struct {
	c         *Comm
	unplanned coll.Unplanned
	kind      coll.Kind
	root      int
	err       error // the first
	reported  error // err, as the other ranks are to read it
}

// RunTree calls steps with the tree of a Reduce, Allreduce, Scan or Exscan, and returns the
// tree's error. steps receives from each of [Tree.Children], and then calls [Tree.Result] or [Tree.Prefix].
func (c *Comm) RunTree(kind coll.Kind, root int, steps func(*Tree)) error {
	if plan.Scans.Has(kind) && c.IsInter() {
		return errNotIntra
	}
	u, err := c.beginUnplanned()
	if err != nil {
		return err
	}
	t := &Tree{c: c, unplanned: u, kind: kind, root: root}
	if t.Fail(c.Team.Check(&coll.Call{Kind: coll.Bcast, Root: root})); t.err != nil {
		t.root = 0
	}
	returned := false
	defer func() {
		if !returned { // The program may recover, and leave the other ranks waiting.
			cause := errclass.Comm.Errorf("rank %d panicked or ended its goroutine in a collective of this communicator", c.rank)
			c.Engine().Do(func(l progress.Locked) { ulfm.Abandon(l, c.P2P, cause) })
		}
	}()
	steps(t)
	returned = true
	return t.err
}

// Fail records an error of this rank's own, unless it is nil.
func (t *Tree) Fail(err error) {
	if err != nil && t.err == nil {
		t.err, t.reported = err, t.c.declineCause(err)
	}
}

// relay records an error that already says where it arose.
func (t *Tree) relay(err error) { t.err, t.reported = cmp.Or(t.err, err), cmp.Or(t.reported, err) }

// Failed reports whether this rank knows of an error. The data is then missing.
func (t *Tree) Failed() bool { return t.err != nil }

// Children returns this rank's children, in order.
func (t *Tree) Children() []int { return group.Children(t.c.rank, t.c.Size()) }

// subtreeEnd returns the first rank past the subtree of any rank but 0.
func subtreeEnd(rank int) int { return rank + rank&-rank }

// IsLast reports whether no rank follows a child's subtree, so that a scan does not need its data.
func (t *Tree) IsLast(child int) bool { return subtreeEnd(child) >= t.c.Size() }

// Result sends the data of this rank's subtree up the tree, and returns that of the whole tree:
// in an intercommunicator, of the remote group's. It may return nil on ranks other than the root.
func (t *Tree) Result(data []byte) []byte {
	t.unplanned.Record(len(data))
	if t.c.rank > 0 {
		t.send(t.parent(), data)
		data = t.Recv(t.parent())
	} else if t.c.IsInter() {
		data = t.swapWithRemote(data)
	}
	for _, child := range slices.Backward(t.Children()) {
		if t.kind == coll.Allreduce || t.root < 0 || child <= t.root && t.root < subtreeEnd(child) {
			t.send(child, data)
		} else {
			t.send(child, nil)
		}
	}
	return data
}

// Prefix sends the data of this rank's subtree up the tree, and returns that of the largest
// subtrees which make up the ranks below this one, in order. For each child, before
// has the data of the ranks from this one up to that child.
func (t *Tree) Prefix(data []byte, before [][]byte) [][]byte {
	t.unplanned.Record(len(data))
	prefix := make([][]byte, bits.OnesCount(uint(t.c.rank)))
	if t.IsLast(t.c.rank) {
		data = nil
	}
	if t.c.rank > 0 {
		t.send(t.parent(), data)
	}
	// An error is the only message, since the ranks may not even agree that this is a scan.
	for i := range prefix {
		if prefix[i] = t.Recv(t.parent()); t.Failed() {
			break
		}
	}
	for i, child := range slices.Backward(t.Children()) {
		for j := 0; j < len(prefix) && !t.Failed(); j++ {
			t.send(child, prefix[j])
		}
		t.send(child, before[i])
	}
	return prefix
}

func (t *Tree) parent() int { return group.Parent(t.c.rank) }

// header says what the ranks of a group must agree on.
func (t *Tree) header() plan.Header { return plan.NewHeader(t.kind).WithRoot(max(t.root, 0)) }

// message returns data for a rank of both groups as one, or the error in its place.
func (t *Tree) message(dest int, data []byte, header plan.Header) *protocol.Outgoing {
	if t.err != nil {
		data, header = []byte(t.reported.Error()), plan.ErrorHeader(errclass.Of(t.err), 0, 0)
	}
	return &protocol.Outgoing{Data: datatype.Bytes(data), Dest: dest, Tag: t.unplanned.Tag, Stamp: uint64(header)}
}

// accept returns the data of a message from a rank, which must bear the given header.
func (t *Tree) accept(rank int, status *progress.Status, header plan.Header) []byte {
	if theirs := plan.Header(status.Stamp); theirs.IsError() {
		t.relay(errclass.Of(theirs.Err()).Errorf("%s", status.Grown))
	} else if t.err == nil {
		t.relay(plan.Mismatch(t.c.rank, header, rank, theirs))
	}
	return status.Grown
}

func (t *Tree) send(rank int, data []byte) {
	t.relay(t.unplanned.Context.Send(t.message(t.c.offset+rank, data, t.header())))
}

// Recv returns the next data from a child or the parent, in new memory.
func (t *Tree) Recv(rank int) []byte {
	var status progress.Status
	t.relay(t.unplanned.Context.Recv(&protocol.Incoming{Source: t.c.offset + rank, Tag: t.unplanned.Tag, Grow: true}, &status))
	return t.accept(rank, &status, t.header())
}

// swapWithRemote trades data between the ranks 0 of two groups.
func (t *Tree) swapWithRemote(data []byte) []byte {
	var status progress.Status
	peer, header := t.c.peerOffset(), plan.NewHeader(t.kind)
	t.relay(t.unplanned.Context.Sendrecv(t.message(peer, data, header), &protocol.Incoming{Source: peer, Tag: t.unplanned.Tag, Grow: true}, &status))
	return t.accept(0, &status, header)
}
