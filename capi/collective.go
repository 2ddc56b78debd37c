package capi

import (
	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/reduce"
)

// A collective is a call under construction. The three forms of each collective
// describe it alike, and then run, start or persist it.
type collective struct {
	coll.Call
	err   error
	loans [2]*[]Buffer // a request keeps them
	held  *Datatype    // one that the program's own operation will be given
}

func (k *collective) run(c *Comm) error {
	if k.err != nil {
		return k.err
	}
	err := c.core.Team.Run(&k.Call)
	for _, loan := range k.loans {
		if loan != nil {
			lists.Put(loan)
		}
	}
	return err
}

func (k *collective) start(c *Comm, out OutRequest) error {
	if k.check(c) == nil {
		k.issue(c.core.Team.Start(&k.Call), out)
	}
	return k.err
}

func (k *collective) persist(c *Comm, out OutRequest) error {
	if k.check(c) == nil {
		k.issue(c.core.Team.Init(&k.Call), out)
	}
	return k.err
}

func (k *collective) check(c *Comm) error {
	if k.err == nil {
		k.err = c.core.Team.Check(&k.Call)
	}
	return k.err
}

func (k *collective) issue(r engine.Request, out OutRequest) {
	t := k.held
	if t == nil {
		out.Set(r)
		return
	}
	t.hold()
	out.SetWith(r, &Hooks{Release: func() error { t.release(); return nil }})
}

func barrier(k *collective) *collective {
	k.Kind = coll.Barrier
	return k
}

func broadcast(k *collective, c *Comm, data Blocks, root int) *collective {
	var blocks int
	if _, blocks, k.err = c.core.Begin(&k.Call, coll.Bcast, root); blocks > 0 && k.err == nil {
		k.Recv, _, k.err = data.describe(blocks)
	}
	return k
}

var errAliased = errclass.Buffer.Errorf("sendbuf is the same as recvbuf; to work in place, pass MPI_IN_PLACE")

// moving describes a collective that moves blocks from one side to the other.
func moving[S, R side](k *collective, c *Comm, kind coll.Kind, send S, recv R, root int) *collective {
	sends, recvs, err := c.core.Begin(&k.Call, kind, root)
	if kind == coll.Scatter || kind == coll.Scatterv {
		if k.InPlace = recvs > 0 && recv.inPlace(); k.InPlace {
			recvs = 0
		}
	} else if k.InPlace = sends > 0 && send.inPlace(); k.InPlace {
		sends = 0
	}
	if err == nil && sends > 0 {
		k.Send, k.loans[0], err = send.describe(sends)
	}
	if err == nil && recvs > 0 {
		k.Recv, k.loans[1], err = recv.describe(recvs)
	}
	if err == nil && sends > 0 && recvs > 0 && kind < coll.NeighborAllgather && !c.core.IsInter() {
		// Other overlaps may be meant, since blocks can interleave.
		own := c.core.Rank()
		if k.Aliased(min(own, sends-1), min(own, recvs-1)) {
			err = errAliased
		}
	}
	k.err = err
	return k
}

// A Reduction is the two addresses of a reduction.
type Reduction struct {
	send, recv Address
	param      Param
}

// AsReduction decodes the addresses of a reduction.
func (c *Call) AsReduction(send, recv Param) Reduction {
	return Reduction{c.AsAddress(send), c.AsAddress(recv), send}
}

// An Operation is the datatype and the operation of a reduction, unchecked.
type Operation struct{ typed, op Handle }

// AsOperation decodes a datatype and an operation.
func (c *Call) AsOperation(handle, op Param) Operation {
	return Operation{c.AsHandle(handle), c.AsHandle(op)}
}

// reducing describes a reduction of total elements, of which this rank gets count.
func (k *collective) reducing(c *Comm, kind coll.Kind, r Reduction, total, count int, o Operation, root int) *collective {
	sends, recvs, err := c.core.Begin(&k.Call, kind, root)
	if k.err = err; err != nil || sends+recvs == 0 {
		return k
	}
	t, err := k.operate(o)
	if k.InPlace = sends > 0 && r.send == abi.MPI_IN_PLACE; k.InPlace {
		sends, count = 0, total
	} else if err == nil && sends > 0 && recvs > 0 && r.send == r.recv && total > 0 && t.layout.Size() > 0 {
		err = errAliased
	} else if kind == coll.Exscan && c.core.Rank() == 0 {
		r.recv = r.send // never written, and so may be anything
	}
	if err == nil && sends > 0 {
		k.Send.First, err = t.buffer(r.send, 0, total)
		err = about(r.param, err)
	}
	if err == nil && recvs > 0 {
		k.Recv.First, err = t.buffer(r.recv, 0, count)
		err = about(r.param+1, err)
	}
	k.err = err
	return k
}

func (k *collective) operate(o Operation) (*Datatype, error) {
	t, err := datatypes.lookup(o.typed)
	if err != nil {
		return nil, err
	}
	op, err := ops.lookup(o.op)
	if err != nil {
		return nil, err
	}
	if op.code == reduce.User && !t.permanent() {
		k.held = t
	}
	k.Op, err = op.on(t)
	return t, err
}

// scattering describes a reduce-scatter with a count for each rank.
func (k *collective) scattering(c *Comm, r Reduction, counts Ints, o Operation) *collective {
	if k.Counts, k.err = counts.Load(c.core.Size()); k.err != nil {
		return k
	}
	total := 0
	for _, n := range k.Counts {
		if total += n; n < 0 {
			k.err = paramError{counts.param, negativeCount(n)}
			return k
		}
	}
	if k.reducing(c, coll.ReduceScatter, r, total, k.Counts[c.core.Rank()], o, 0); k.err == nil {
		size := datatypes.find(o.typed).layout.Size()
		for i := range k.Counts {
			k.Counts[i] *= size
		}
	}
	return k
}
