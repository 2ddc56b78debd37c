package messages

import (
	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
)

func isend(c *marshal.Comm, m *protocol.Outgoing, out marshal.OutRequest) error {
	if err := c.Core.P2P.CheckDest(m.Dest, m.Tag); err != nil {
		return err
	}
	out.Set(c.Core.P2P.Isend(m))
	return nil
}

func sendInit(c *marshal.Comm, m protocol.Outgoing, out marshal.OutRequest) error {
	context := c.Core.P2P
	if err := context.CheckDest(m.Dest, m.Tag); err != nil {
		return err
	}
	if m.Mode != protocol.Buffered {
		out.Set(context.SendInit(&m))
		return nil
	}
	out.Set(context.Persistent(func(l progress.Locked) progress.Request {
		m.AttachedBuffer = c.AttachedBuffer() // the one that is attached at each start
		return context.StartSend(l, &m)
	}, nil))
	return nil
}

// Send is MPI_Send.
func Send(data marshal.Buffer, dest, tag int, c *marshal.Comm) error {
	return c.Core.P2P.Send(&protocol.Outgoing{Data: data, Dest: dest, Tag: tag})
}

// Isend is MPI_Isend.
func Isend(data marshal.Buffer, dest, tag int, c *marshal.Comm, out marshal.OutRequest) error {
	return isend(c, &protocol.Outgoing{Data: data, Dest: dest, Tag: tag}, out)
}

// SendInit is MPI_Send_init.
func SendInit(data marshal.Buffer, dest, tag int, c *marshal.Comm, out marshal.OutRequest) error {
	return sendInit(c, protocol.Outgoing{Data: data, Dest: dest, Tag: tag}, out)
}

// Ssend is MPI_Ssend.
func Ssend(data marshal.Buffer, dest, tag int, c *marshal.Comm) error {
	return c.Core.P2P.Send(&protocol.Outgoing{Data: data, Dest: dest, Tag: tag, Mode: protocol.Synchronous})
}

// Issend is MPI_Issend.
func Issend(data marshal.Buffer, dest, tag int, c *marshal.Comm, out marshal.OutRequest) error {
	return isend(c, &protocol.Outgoing{Data: data, Dest: dest, Tag: tag, Mode: protocol.Synchronous}, out)
}

// SsendInit is MPI_Ssend_init.
func SsendInit(data marshal.Buffer, dest, tag int, c *marshal.Comm, out marshal.OutRequest) error {
	return sendInit(c, protocol.Outgoing{Data: data, Dest: dest, Tag: tag, Mode: protocol.Synchronous}, out)
}

// Bsend is MPI_Bsend.
func Bsend(data marshal.Buffer, dest, tag int, c *marshal.Comm) error {
	return c.Core.P2P.Send(&protocol.Outgoing{Data: data, Dest: dest, Tag: tag, Mode: protocol.Buffered, AttachedBuffer: c.AttachedBuffer()})
}

// Ibsend is MPI_Ibsend.
func Ibsend(data marshal.Buffer, dest, tag int, c *marshal.Comm, out marshal.OutRequest) error {
	return isend(c, &protocol.Outgoing{Data: data, Dest: dest, Tag: tag, Mode: protocol.Buffered, AttachedBuffer: c.AttachedBuffer()}, out)
}

// BsendInit is MPI_Bsend_init.
func BsendInit(data marshal.Buffer, dest, tag int, c *marshal.Comm, out marshal.OutRequest) error {
	return sendInit(c, protocol.Outgoing{Data: data, Dest: dest, Tag: tag, Mode: protocol.Buffered}, out)
}

// Rsend is MPI_Rsend. A ready send is a standard one, as the standard allows.
func Rsend(data marshal.Buffer, dest, tag int, c *marshal.Comm) error {
	return Send(data, dest, tag, c)
}

// Irsend is MPI_Irsend.
func Irsend(data marshal.Buffer, dest, tag int, c *marshal.Comm, out marshal.OutRequest) error {
	return Isend(data, dest, tag, c, out)
}

// RsendInit is MPI_Rsend_init.
func RsendInit(data marshal.Buffer, dest, tag int, c *marshal.Comm, out marshal.OutRequest) error {
	return SendInit(data, dest, tag, c, out)
}
