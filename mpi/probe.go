package mpi

import (
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
)

// Probe waits for a message that a receive with this source and tag would get, and
// describes it in elements of type T without receiving it. Use byte for T if the
// type is not known. Another goroutine may receive the message first: [Mprobe]
// prevents that, and [RecvAppend] needs no probe at all.
func Probe[T any](c *Comm, source int, tag Tag) (Status, error) {
	raw := progress.Status{Source: source, Tag: int(tag)}
	_, err := datatype.ElementOf[T]()
	if err = c.usable(err); err == nil {
		err = c.core.P2P.Probe(source, int(tag), &raw)
	}
	return probed[T](c, "Probe", &raw, err)
}

// Iprobe is a [Probe] that does not wait. It reports whether there is a message.
func Iprobe[T any](c *Comm, source int, tag Tag) (status Status, found bool, err error) {
	raw := progress.Status{Source: source, Tag: int(tag)}
	if err = c.usable(nil); err == nil {
		found, err = c.core.P2P.Iprobe(source, int(tag), &raw)
	}
	status, err = probed[T](c, "Iprobe", &raw, err)
	return status, found, err
}

// A Message is a message that only its holder can receive, and must.
type Message[T any] struct {
	Status
	core *protocol.Message
	comm *Comm
}

// Mprobe is a [Probe] that also claims the message. If the message does not hold
// elements of type T, it is returned along with the error.
func Mprobe[T any](c *Comm, source int, tag Tag) (*Message[T], error) {
	return claim[T](c, "Mprobe", (*protocol.Context).Mprobe, source, tag)
}

// Improbe is an [Mprobe] that does not wait. It returns nil if there is no message.
func Improbe[T any](c *Comm, source int, tag Tag) (*Message[T], error) {
	return claim[T](c, "Improbe", (*protocol.Context).Improbe, source, tag)
}

func claim[T any](c *Comm, call string, probe func(*protocol.Context, int, int, *progress.Status) (*protocol.Message, error), source int, tag Tag) (*Message[T], error) {
	_, err := datatype.ElementOf[T]()
	if err = c.usable(err); err != nil {
		return nil, c.fail(call, source, tag, err)
	}
	raw := progress.Status{Source: source, Tag: int(tag)}
	core, err := probe(c.core.P2P, source, int(tag), &raw)
	status, err := probed[T](c, call, &raw, err)
	if core == nil {
		return nil, err
	}
	return &Message[T]{status, core, c}, err
}

func probed[T any](c *Comm, call string, raw *progress.Status, err error) (Status, error) {
	if err == nil {
		var element *datatype.Element
		if element, err = datatype.ElementOf[T](); err == nil && raw.Size > 0 && !datatype.Matches(raw.Kind, element.Kind) {
			err = errclass.Type.Errorf("the message holds %v, not %v", raw.Kind, element.Kind)
		}
	}
	return c.received(call, raw, elementsOf[T](nil), err)
}

// Recv receives the message into buf.
func (m *Message[T]) Recv(buf []T) (Status, error) { return m.start("Mrecv", buf).Wait() }

// Irecv starts [Message.Recv].
func (m *Message[T]) Irecv(buf []T) Request { return m.start("Imrecv", buf) }

func (m *Message[T]) start(call string, buf []T) Request {
	data, _ := datatype.Slice(buf) // The probe has accepted T.
	return Request{m.core.Irecv(&protocol.Incoming{Data: data}), m.comm, siteOf(call, elementsOf(buf))}
}
