package mpi

import (
	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/progress"
)

// Root is the root's own argument to a rooted collective on an intercommunicator.
// The rest of its group pass [ProcNull], and the other group passes its rank.
const Root = coll.Root

// A collective is a call under construction. The three forms of each collective
// describe it alike, and then run, start or persist it.
type collective struct {
	coll.Call
	err error
}

func (k *collective) run(c *Comm, name string) error {
	return c.check(name, c.orNull().Run(&k.Call, k.err))
}

func (k *collective) start(c *Comm, name string) Request {
	request, err := c.orNull().Start(&k.Call, k.err)
	return c.begun(name, request, err)
}

func (k *collective) persist(c *Comm, name string) Request {
	request, err := c.orNull().Init(&k.Call, k.err)
	return c.begun(name, request, err)
}

// issue returns the request of a collective of several steps.
func (c *Comm) issue(name string, steps func(*comm.Comm) (progress.Request, error)) Request {
	request, err := c.orNull().Issue(func() (progress.Request, error) { return steps(c.orNull()) })
	return c.begun(name, request, err)
}

// begun returns the request of a call that may have failed to make one.
func (c *Comm) begun(name string, request progress.Request, err error) Request {
	if err != nil {
		return c.refused(name, err)
	}
	return c.track(name, request)
}

// moving describes a collective that moves equal blocks from src to dst.
func moving[T any](k *collective, c *Comm, kind coll.Kind, dst, src []T, root int) *collective {
	to, err := datatype.Slice(dst)
	if c == nil {
		err = errNilComm
	}
	if k.err = err; err == nil {
		k.Recv.First, k.Send.First, k.Elements = to, datatype.Beside(to, src), elementsOf(dst)
		k.err = c.core.Divide(&k.Call, kind, root)
	}
	return k
}

// reducing describes a collective that combines the ranks' src in dst.
func reducing[T any](k *collective, c *Comm, kind coll.Kind, dst, src []T, op Op[T], root int) *collective {
	if k.Op, k.err = op.resolve(); k.err != nil {
		return k
	}
	return moving(k, c, kind, dst, src, root)
}

func barrier(k *collective, c *Comm) *collective {
	k.Kind, k.err = coll.Barrier, c.usable(nil)
	return k
}

// Barrier returns once every rank has called it.
func (c *Comm) Barrier() error { return barrier(new(collective), c).run(c, "Barrier") }

// Ibarrier starts a [Comm.Barrier].
func (c *Comm) Ibarrier() Request { return barrier(new(collective), c).start(c, "Ibarrier") }

// BarrierInit prepares a persistent [Comm.Barrier].
func (c *Comm) BarrierInit() Request { return barrier(new(collective), c).persist(c, "BarrierInit") }
