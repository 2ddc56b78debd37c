package messages

import (
	"errors"
	"slices"
	"sync"

	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/process"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
)

// Sendrecv is MPI_Sendrecv.
func Sendrecv(send marshal.Buffer, dest, sendTag int, recv marshal.Buffer, source, recvTag int, c *marshal.Comm, out marshal.OutStatus) error {
	var status progress.Status
	err := c.Core.P2P.Sendrecv(
		&protocol.Outgoing{Data: send, Dest: dest, Tag: sendTag},
		&protocol.Incoming{Data: recv, Source: source, Tag: recvTag}, &status)
	out.Set(&status)
	return err
}

// Isendrecv is MPI_Isendrecv. The receive decides whether a cancel succeeds, so
// that a message which has been received is never reported as cancelled.
func Isendrecv(send marshal.Buffer, dest, sendTag int, recv marshal.Buffer, source, recvTag int, c *marshal.Comm, out marshal.OutRequest) error {
	context := c.Core.P2P
	if err := errors.Join(context.CheckDest(dest, sendTag), context.CheckSource(source, recvTag)); err != nil {
		return err
	}
	process.Engine.Do(func(l progress.Locked) {
		sending := context.StartSend(l, &protocol.Outgoing{Data: send, Dest: dest, Tag: sendTag})
		receiving := context.StartRecv(l, &protocol.Incoming{Data: recv, Source: source, Tag: recvTag})
		decider := receiving
		if source == protocol.ProcNull {
			decider = sending
		}
		both := l.Custom(context.Core(), func() { _ = decider.Cancel() }) // sends and receives never refuse
		l.Then(receiving, func(l progress.Locked, received *progress.Status, err error) {
			if err != nil && errclass.Of(err) == errclass.Cancelled {
				_ = l.Cancel(sending)
			}
			status := *received
			l.Then(sending, func(l progress.Locked, _ *progress.Status, sendErr error) {
				l.Complete(both, status, errors.Join(err, sendErr))
			})
		})
		out.Set(both)
	})
	return nil
}

// A snapshot is room for a packed copy of data, to send while they are overwritten.
type snapshot []byte

var snapshots = sync.Pool{New: func() any { return new(snapshot) }}

func (s *snapshot) of(data marshal.Buffer) marshal.Buffer {
	*s = slices.Grow((*s)[:0], data.Size)[:data.Size]
	packed := datatype.Bytes(*s)
	packed.Kind = data.Kind
	datatype.Copy(packed, data)
	return packed
}

// SendrecvReplace is MPI_Sendrecv_replace.
func SendrecvReplace(data marshal.Buffer, dest, sendTag, source, recvTag int, c *marshal.Comm, out marshal.OutStatus) error {
	s := snapshots.Get().(*snapshot)
	defer snapshots.Put(s)
	return Sendrecv(s.of(data), dest, sendTag, data, source, recvTag, c, out)
}

// IsendrecvReplace is MPI_Isendrecv_replace.
func IsendrecvReplace(data marshal.Buffer, dest, sendTag, source, recvTag int, c *marshal.Comm, out marshal.OutRequest) error {
	return Isendrecv(new(snapshot).of(data), dest, sendTag, data, source, recvTag, c, out)
}
