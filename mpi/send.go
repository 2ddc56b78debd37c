package mpi

import (
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/engine"
)

// Send sends buf to the rank dest, and returns when buf may be changed again. A
// small message is usually on its way by then; a large one has been received.
func Send[T any](c *Comm, buf []T, dest int, tag Tag) error {
	data, err := datatype.Slice(buf)
	return c.send("Send", &engine.Outgoing{Data: data, Dest: dest, Tag: int(tag)}, err)
}

// Ssend is a [Send] that returns only once a receive has matched the message.
func Ssend[T any](c *Comm, buf []T, dest int, tag Tag) error {
	data, err := datatype.Slice(buf)
	return c.send("Ssend", &engine.Outgoing{Data: data, Dest: dest, Tag: int(tag), Mode: engine.Synchronous}, err)
}

// Bsend is a [Send] that never waits, because it keeps a copy of buf for as long
// as the message takes. There is no buffer to attach.
func Bsend[T any](c *Comm, buf []T, dest int, tag Tag) error {
	data, err := datatype.Slice(buf)
	return c.send("Bsend", &engine.Outgoing{Data: data, Dest: dest, Tag: int(tag), Mode: engine.Buffered}, err)
}

// Isend starts a [Send]. Leave buf unchanged until the request is complete.
func Isend[T any](c *Comm, buf []T, dest int, tag Tag) Request {
	data, err := datatype.Slice(buf)
	if err = c.usable(err); err != nil {
		return c.refusedFor("Isend", dest, int(tag), err)
	}
	return Request{c.core.P2P.Isend(&engine.Outgoing{Data: data, Dest: dest, Tag: int(tag)}), c, &isendSite}
}

// Issend starts an [Ssend].
func Issend[T any](c *Comm, buf []T, dest int, tag Tag) Request {
	data, err := datatype.Slice(buf)
	return c.isend("Issend", &engine.Outgoing{Data: data, Dest: dest, Tag: int(tag), Mode: engine.Synchronous}, err)
}

// Ibsend is a [Bsend] that can be cancelled.
func Ibsend[T any](c *Comm, buf []T, dest int, tag Tag) Request {
	data, err := datatype.Slice(buf)
	return c.isend("Ibsend", &engine.Outgoing{Data: data, Dest: dest, Tag: int(tag), Mode: engine.Buffered}, err)
}

// SendInit prepares a persistent [Send]: each [Request.Start] sends what buf holds then.
func SendInit[T any](c *Comm, buf []T, dest int, tag Tag) Request {
	data, err := datatype.Slice(buf)
	return c.sendInit("SendInit", &engine.Outgoing{Data: data, Dest: dest, Tag: int(tag)}, err)
}

// SsendInit prepares a persistent [Ssend].
func SsendInit[T any](c *Comm, buf []T, dest int, tag Tag) Request {
	data, err := datatype.Slice(buf)
	return c.sendInit("SsendInit", &engine.Outgoing{Data: data, Dest: dest, Tag: int(tag), Mode: engine.Synchronous}, err)
}

// BsendInit prepares a persistent [Bsend].
func BsendInit[T any](c *Comm, buf []T, dest int, tag Tag) Request {
	data, err := datatype.Slice(buf)
	return c.sendInit("BsendInit", &engine.Outgoing{Data: data, Dest: dest, Tag: int(tag), Mode: engine.Buffered}, err)
}

// The helpers below take the error, if any, of describing the data.

func (c *Comm) usable(err error) error {
	if err != nil {
		return err
	}
	if c == nil {
		return errNilComm
	}
	return c.core.Usable()
}

func (c *Comm) send(call string, m *engine.Outgoing, err error) error {
	if err = c.usable(err); err == nil {
		err = c.core.P2P.Send(m)
	}
	return c.fail(call, m.Dest, Tag(m.Tag), err)
}

func (c *Comm) isend(call string, m *engine.Outgoing, err error) Request {
	if err = c.usable(err); err != nil {
		return c.refusedFor(call, m.Dest, m.Tag, err)
	}
	return Request{c.core.P2P.Isend(m), c, siteOf(call, sends)}
}

func (c *Comm) sendInit(call string, m *engine.Outgoing, err error) Request {
	if err = c.usable(err); err != nil {
		return c.refusedFor(call, m.Dest, m.Tag, err)
	}
	return Request{c.core.P2P.SendInit(m), c, siteOf(call, sends)}
}
