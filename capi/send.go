package capi

import "github.com/covey-mpi/covey/internal/engine"

func (c *Comm) isend(m *engine.Outgoing, out OutRequest) error {
	if err := c.core.P2P.CheckDest(m.Dest, m.Tag); err != nil {
		return err
	}
	out.Set(c.core.P2P.Isend(m))
	return nil
}

func (c *Comm) sendInit(m engine.Outgoing, out OutRequest) error {
	context := c.core.P2P
	if err := context.CheckDest(m.Dest, m.Tag); err != nil {
		return err
	}
	out.Set(context.Persistent(func(l engine.Locked) engine.Request {
		if m.Mode == engine.Buffered {
			m.Allowance = c.allowance() // the buffer that is attached at each start
		}
		return l.Isend(context, &m)
	}))
	return nil
}

// Send is MPI_Send.
func Send(data Buffer, dest, tag int, c *Comm) error {
	return c.core.P2P.Send(&engine.Outgoing{Data: data, Dest: dest, Tag: tag})
}

// Isend is MPI_Isend.
func Isend(data Buffer, dest, tag int, c *Comm, out OutRequest) error {
	return c.isend(&engine.Outgoing{Data: data, Dest: dest, Tag: tag}, out)
}

// SendInit is MPI_Send_init.
func SendInit(data Buffer, dest, tag int, c *Comm, out OutRequest) error {
	return c.sendInit(engine.Outgoing{Data: data, Dest: dest, Tag: tag}, out)
}

// Ssend is MPI_Ssend.
func Ssend(data Buffer, dest, tag int, c *Comm) error {
	return c.core.P2P.Send(&engine.Outgoing{Data: data, Dest: dest, Tag: tag, Mode: engine.Synchronous})
}

// Issend is MPI_Issend.
func Issend(data Buffer, dest, tag int, c *Comm, out OutRequest) error {
	return c.isend(&engine.Outgoing{Data: data, Dest: dest, Tag: tag, Mode: engine.Synchronous}, out)
}

// SsendInit is MPI_Ssend_init.
func SsendInit(data Buffer, dest, tag int, c *Comm, out OutRequest) error {
	return c.sendInit(engine.Outgoing{Data: data, Dest: dest, Tag: tag, Mode: engine.Synchronous}, out)
}

// Bsend is MPI_Bsend.
func Bsend(data Buffer, dest, tag int, c *Comm) error {
	return c.core.P2P.Send(&engine.Outgoing{Data: data, Dest: dest, Tag: tag, Mode: engine.Buffered, Allowance: c.allowance()})
}

// Ibsend is MPI_Ibsend.
func Ibsend(data Buffer, dest, tag int, c *Comm, out OutRequest) error {
	return c.isend(&engine.Outgoing{Data: data, Dest: dest, Tag: tag, Mode: engine.Buffered, Allowance: c.allowance()}, out)
}

// BsendInit is MPI_Bsend_init.
func BsendInit(data Buffer, dest, tag int, c *Comm, out OutRequest) error {
	return c.sendInit(engine.Outgoing{Data: data, Dest: dest, Tag: tag, Mode: engine.Buffered}, out)
}

// Rsend is MPI_Rsend. A ready send is a standard one, as the standard allows.
func Rsend(data Buffer, dest, tag int, c *Comm) error { return Send(data, dest, tag, c) }

// Irsend is MPI_Irsend.
func Irsend(data Buffer, dest, tag int, c *Comm, out OutRequest) error {
	return Isend(data, dest, tag, c, out)
}

// RsendInit is MPI_Rsend_init.
func RsendInit(data Buffer, dest, tag int, c *Comm, out OutRequest) error {
	return SendInit(data, dest, tag, c, out)
}
