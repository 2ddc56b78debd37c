package capi

import (
	"errors"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/engine"
)

// Sendrecv is MPI_Sendrecv.
func Sendrecv(send Buffer, dest, sendTag int, recv Buffer, source, recvTag int, c *Comm, out OutStatus) error {
	var status engine.Status
	err := c.core.P2P.Sendrecv(
		&engine.Outgoing{Data: send, Dest: dest, Tag: sendTag},
		&engine.Incoming{Data: recv, Source: source, Tag: recvTag}, &status)
	out.Set(&status)
	return err
}

// Isendrecv is MPI_Isendrecv.
func Isendrecv(send Buffer, dest, sendTag int, recv Buffer, source, recvTag int, c *Comm, out OutRequest) error {
	context := c.core.P2P
	if err := errors.Join(context.CheckDest(dest, sendTag), context.CheckSource(source, recvTag)); err != nil {
		return err
	}
	process.engine.Do(func(l engine.Locked) {
		both := l.Custom(context, nil)
		sending := l.Isend(context, &engine.Outgoing{Data: send, Dest: dest, Tag: sendTag})
		receiving := l.Irecv(context, &engine.Incoming{Data: recv, Source: source, Tag: recvTag})
		l.Then(sending, func(l engine.Locked, _ *engine.Status, sendErr error) {
			l.Then(receiving, func(l engine.Locked, status *engine.Status, err error) {
				l.Complete(both, *status, errors.Join(err, sendErr))
			})
		})
		out.Set(both)
	})
	return nil
}

// snapshot returns a packed copy of data, to send while data is overwritten.
func snapshot(data Buffer) Buffer {
	packed := datatype.Bytes(make([]byte, data.Size))
	packed.Kind = data.Kind
	datatype.Copy(packed, data)
	return packed
}

// SendrecvReplace is MPI_Sendrecv_replace.
func SendrecvReplace(data Buffer, dest, sendTag, source, recvTag int, c *Comm, out OutStatus) error {
	return Sendrecv(snapshot(data), dest, sendTag, data, source, recvTag, c, out)
}

// IsendrecvReplace is MPI_Isendrecv_replace.
func IsendrecvReplace(data Buffer, dest, sendTag, source, recvTag int, c *Comm, out OutRequest) error {
	return Isendrecv(snapshot(data), dest, sendTag, data, source, recvTag, c, out)
}
