package messages

import (
	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
)

// Recv is MPI_Recv.
func Recv(data marshal.Buffer, source, tag int, c *marshal.Comm, out marshal.OutStatus) error {
	var status progress.Status
	err := c.Core.P2P.Recv(&protocol.Incoming{Data: data, Source: source, Tag: tag}, &status)
	out.Set(&status)
	return err
}

// Irecv is MPI_Irecv.
func Irecv(data marshal.Buffer, source, tag int, c *marshal.Comm, out marshal.OutRequest) error {
	if err := c.Core.P2P.CheckSource(source, tag); err != nil {
		return err
	}
	out.Set(c.Core.P2P.Irecv(&protocol.Incoming{Data: data, Source: source, Tag: tag}))
	return nil
}

// RecvInit is MPI_Recv_init.
func RecvInit(data marshal.Buffer, source, tag int, c *marshal.Comm, out marshal.OutRequest) error {
	if err := c.Core.P2P.CheckSource(source, tag); err != nil {
		return err
	}
	out.Set(c.Core.P2P.RecvInit(&protocol.Incoming{Data: data, Source: source, Tag: tag}))
	return nil
}

// Probe is MPI_Probe.
func Probe(source, tag int, c *marshal.Comm, out marshal.OutStatus) error {
	var status progress.Status
	err := c.Core.P2P.Probe(source, tag, &status)
	out.Set(&status)
	return err
}

// Iprobe is MPI_Iprobe.
func Iprobe(source, tag int, c *marshal.Comm, flag marshal.OutInt, out marshal.OutStatus) error {
	var status progress.Status
	found, err := c.Core.P2P.Iprobe(source, tag, &status)
	if flag.SetBool(found); found {
		out.Set(&status)
	}
	return err
}

var messages = marshal.Table[protocol.Message]{Kind: marshal.MessageKind, Noun: "message", Class: errclass.Request, Null: abi.MPI_MESSAGE_NULL}

// setMatched stores the handle of a message that a matched probe has found.
func setMatched(m *protocol.Message, status *progress.Status, handle marshal.OutHandle, out marshal.OutStatus) {
	if out.Set(status); status.Source == protocol.ProcNull {
		handle.Set(abi.MPI_MESSAGE_NO_PROC)
	} else {
		handle.Set(messages.Add(m))
	}
}

// Mprobe is MPI_Mprobe.
func Mprobe(source, tag int, c *marshal.Comm, handle marshal.OutHandle, out marshal.OutStatus) error {
	var status progress.Status
	m, err := c.Core.P2P.Mprobe(source, tag, &status)
	if err == nil {
		setMatched(m, &status, handle, out)
	}
	return err
}

// Improbe is MPI_Improbe.
func Improbe(source, tag int, c *marshal.Comm, flag marshal.OutInt, handle marshal.OutHandle, out marshal.OutStatus) error {
	var status progress.Status
	m, err := c.Core.P2P.Improbe(source, tag, &status)
	if flag.SetBool(m != nil); m != nil {
		setMatched(m, &status, handle, out)
	}
	return err
}

// receiveMatched starts to receive a matched message, and nulls its handle.
func receiveMatched(data marshal.Buffer, handle marshal.OutHandle) (progress.Request, error) {
	h := handle.Get()
	if h == abi.MPI_MESSAGE_NO_PROC {
		handle.Set(abi.MPI_MESSAGE_NULL)
		return marshal.Self.Core.P2P.Irecv(&protocol.Incoming{Source: protocol.ProcNull}), nil
	}
	m, err := messages.Lookup(h)
	if err != nil {
		return progress.Request{}, err
	}
	messages.Remove(h)
	handle.Set(abi.MPI_MESSAGE_NULL)
	return m.Irecv(&protocol.Incoming{Data: data}), nil
}

// Mrecv is MPI_Mrecv.
func Mrecv(data marshal.Buffer, handle marshal.OutHandle, out marshal.OutStatus) error {
	r, err := receiveMatched(data, handle)
	if err != nil {
		return err
	}
	var status progress.Status
	context := r.Context()
	err = r.Wait(&status)
	out.Set(&status)
	return marshal.Request{}.Raise(context, err)
}

// Imrecv is MPI_Imrecv.
func Imrecv(data marshal.Buffer, handle marshal.OutHandle, out marshal.OutRequest) error {
	r, err := receiveMatched(data, handle)
	if err == nil {
		out.Set(r)
	}
	return err
}
