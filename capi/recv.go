package capi

import (
	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/errclass"
)

// Recv is MPI_Recv.
func Recv(data Buffer, source, tag int, c *Comm, out OutStatus) error {
	var status engine.Status
	err := c.core.P2P.Recv(&engine.Incoming{Data: data, Source: source, Tag: tag}, &status)
	out.Set(&status)
	return err
}

// Irecv is MPI_Irecv.
func Irecv(data Buffer, source, tag int, c *Comm, out OutRequest) error {
	if err := c.core.P2P.CheckSource(source, tag); err != nil {
		return err
	}
	out.Set(c.core.P2P.Irecv(&engine.Incoming{Data: data, Source: source, Tag: tag}))
	return nil
}

// RecvInit is MPI_Recv_init.
func RecvInit(data Buffer, source, tag int, c *Comm, out OutRequest) error {
	if err := c.core.P2P.CheckSource(source, tag); err != nil {
		return err
	}
	out.Set(c.core.P2P.RecvInit(&engine.Incoming{Data: data, Source: source, Tag: tag}))
	return nil
}

// Probe is MPI_Probe.
func Probe(source, tag int, c *Comm, out OutStatus) error {
	var status engine.Status
	err := c.core.P2P.Probe(source, tag, &status)
	out.Set(&status)
	return err
}

// Iprobe is MPI_Iprobe.
func Iprobe(source, tag int, c *Comm, flag OutInt, out OutStatus) error {
	var status engine.Status
	found, err := c.core.P2P.Iprobe(source, tag, &status)
	if flag.SetBool(found); found {
		out.Set(&status)
	}
	return err
}

var messages = table[engine.Message]{kind: messageKind, noun: "message", class: errclass.Request, null: abi.MPI_MESSAGE_NULL}

// claimed returns a message that a matched probe has found.
func claimed(m *engine.Message, status *engine.Status, handle OutHandle, out OutStatus) {
	if out.Set(status); status.Source == engine.ProcNull {
		handle.Set(abi.MPI_MESSAGE_NO_PROC)
	} else {
		handle.Set(messages.add(m))
	}
}

// Mprobe is MPI_Mprobe.
func Mprobe(source, tag int, c *Comm, handle OutHandle, out OutStatus) error {
	var status engine.Status
	m, err := c.core.P2P.Mprobe(source, tag, &status)
	if err == nil {
		claimed(m, &status, handle, out)
	}
	return err
}

// Improbe is MPI_Improbe.
func Improbe(source, tag int, c *Comm, flag OutInt, handle OutHandle, out OutStatus) error {
	var status engine.Status
	m, err := c.core.P2P.Improbe(source, tag, &status)
	if flag.SetBool(m != nil); m != nil {
		claimed(m, &status, handle, out)
	}
	return err
}

// receiveClaimed starts to receive a claimed message, and nulls its handle.
func receiveClaimed(data Buffer, handle OutHandle) (engine.Request, error) {
	h := handle.Get()
	if h == abi.MPI_MESSAGE_NO_PROC {
		handle.Set(abi.MPI_MESSAGE_NULL)
		return process.self.core.P2P.Irecv(&engine.Incoming{Source: engine.ProcNull}), nil
	}
	m, err := messages.lookup(h)
	if err != nil {
		return engine.Request{}, err
	}
	messages.remove(h)
	handle.Set(abi.MPI_MESSAGE_NULL)
	return m.Irecv(&engine.Incoming{Data: data}), nil
}

// Mrecv is MPI_Mrecv.
func Mrecv(data Buffer, handle OutHandle, out OutStatus) error {
	r, err := receiveClaimed(data, handle)
	if err != nil {
		return err
	}
	var status engine.Status
	context := r.Context()
	err = r.Wait(&status)
	out.Set(&status)
	return Request{}.raise(context, err)
}

// Imrecv is MPI_Imrecv.
func Imrecv(data Buffer, handle OutHandle, out OutRequest) error {
	r, err := receiveClaimed(data, handle)
	if err == nil {
		out.Set(r)
	}
	return err
}
