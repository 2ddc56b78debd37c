package file

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
)

// Where the file system cannot keep ranks apart, they forward their operations to one
// rank's [server]. A client sends a request, then sends or receives the data in pieces
// of stageBytes, and gets a reply. A short piece ends a read.

// An operation is what a request asks for.
type operation uint8

const (
	transferOperation operation = iota
	sizeOperation
	syncOperation
)

// A request is followed, in its message, by the view's type.
type request struct {
	Operation            operation
	Direction            Direction
	Atomic               bool
	Origin, Offset, Size int64
}

// forwards reports whether the file is reached only through another rank.
func (f *File) forwards() bool { return f.oneClient && f.comm.Rank() != 0 }

// transferThroughServer has the lowest live rank carry out an access. It reports
// false if that is this rank. No other rank can stand in for a sole client, whose
// cache may hold data.
func (f *File) transferThroughServer(a *Access, atomic bool) (n int, forwarded bool, err error) {
	r := request{transferOperation, a.Direction, atomic, int64(a.View.Origin), int64(a.Offset), int64(a.Data.Size)}
	for rank := range f.comm.Rank() {
		if n, err = f.server.call(rank, r, a); f.oneClient || errclass.Of(err) != errclass.ProcFailed {
			return n, true, err
		}
	}
	return 0, false, nil
}

// A call is a request under way.
type call struct {
	context.Context
	p2p  *protocol.Context
	rank int // the server's
}

// call has a rank carry out a request, with the view and data of an access if there is one.
func (s *server) call(rank int, r request, a *Access) (int, error) {
	s.calling.Lock()
	defer s.calling.Unlock()
	// A server answers even if its program is finalising. The deadline tells the deadlock detector so.
	ctx, cancel := context.WithTimeout(context.Background(), math.MaxInt64)
	defer cancel()
	c := call{ctx, s.comm.P2P, rank}

	message, err := binary.Append(nil, binary.LittleEndian, r)
	if a != nil {
		message = a.View.Type.Encode(message)
	}
	if err = cmp.Or(err, c.send(message, requestTag)); err == nil && a != nil {
		_, err = eachPiece(a, func(_ int, packed []byte) (int, error) { return c.move(a.Direction, packed) })
	}
	if err != nil {
		return 0, err
	}
	status, err := c.wait(c.p2p.Irecv(&protocol.Incoming{Source: rank, Tag: replyTag, Grow: true}))
	if err != nil {
		return 0, err
	}
	n, used := binary.Uvarint(status.Grown)
	if cause := status.Grown[used:]; len(cause) > 0 {
		err = decodeCause(cause, rank)
	}
	return int(n), err
}

func (c call) move(way Direction, packed []byte) (done int, err error) {
	for piece := range slices.Chunk(packed, stageBytes) {
		status := progress.Status{Size: len(piece)}
		if way == Write {
			err = c.send(piece, dataTag)
		} else {
			status, err = c.wait(c.p2p.Irecv(&protocol.Incoming{Data: datatype.Bytes(piece), Source: c.rank, Tag: dataTag}))
		}
		if err != nil {
			return done, err
		}
		if done += status.Size; status.Size < len(piece) {
			break
		}
	}
	return done, nil
}

func (c call) send(message []byte, tag int) error {
	_, err := c.wait(c.p2p.Isend(&protocol.Outgoing{Data: datatype.Bytes(message), Dest: c.rank, Tag: tag, Urgent: true}))
	return err
}

func (c call) wait(r progress.Request) (status progress.Status, err error) {
	_ = progress.Await(c, []progress.Request{r}, 1) // the deadline never comes
	err = r.Wait(&status)
	return status, err
}
