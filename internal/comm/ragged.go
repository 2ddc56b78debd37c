package comm

import (
	"cmp"
	"slices"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/observe"
	"github.com/covey-mpi/covey/internal/progress"
)

// RunRagged runs the v form of a collective, for which only senders know the
// lengths. dst and src hold the blocks that [Comm.Shape] counts. Each part of the
// result reuses the same part of dst if that has the capacity, and the result
// reuses dst likewise. If the caller passes argErr, this rank declines the call.
func RunRagged[T any](c *Comm, kind coll.Kind, root int, dst, src [][]T, argErr error) ([][]T, error) {
	if t := observe.Trace(c.P2P.Engine()); t.Enter() {
		defer t.Leave()
	}
	x := spareTwoStages.Get().(*twoStage)
	defer x.recycle()
	if err := x.runLengths(cmp.Or(argErr, describeSend(x, c, kind, root, src)), c.Team.Decline); err != nil {
		return nil, err
	}
	dst, lateErr := describeRecv(x, dst)
	return dst, cmp.Or(c.Team.Run(&x.data), lateErr)
}

// StartRagged starts RunRagged. It calls sized with the result's memory
// before any data arrives there, on any goroutine, with the engine locked.
func StartRagged[T any](c *Comm, kind coll.Kind, root int, dst, src [][]T, sized func([][]T), argErr error) (progress.Request, error) {
	x := new(twoStage)
	return x.start(cmp.Or(argErr, describeSend(x, c, kind, root, src)), func() error {
		var parts [][]T
		if parts, x.lateErr = describeRecv(x, dst); x.lateErr == nil {
			sized(parts)
		}
		return nil
	})
}

// InitRagged exchanges the lengths now, calls sized with the memory that each run
// fills, and returns a persistent request for the rest.
func InitRagged[T any](c *Comm, kind coll.Kind, root int, dst, src [][]T, sized func([][]T), argErr error) (progress.Request, error) {
	x := new(twoStage)
	err := x.runLengths(cmp.Or(argErr, describeSend(x, c, kind, root, src)), c.Team.DeclineInit)
	if err != nil {
		return progress.Request{}, err
	}
	if dst, err = describeRecv(x, dst); err != nil {
		c.decline(c.Team.DeclineInit, err)
		return progress.Request{}, err
	}
	sized(dst)
	return c.shown(&x.data, c.Team.Init(&x.data)), nil
}

// regularOf gives the collective that carries a v form's lengths.
var regularOf = [...]coll.Kind{
	coll.Gatherv: coll.Gather, coll.Scatterv: coll.Scatter, coll.Allgatherv: coll.Allgather, coll.Alltoallv: coll.Alltoall,
	coll.NeighborAllgatherv: coll.NeighborAllgather, coll.NeighborAlltoallv: coll.NeighborAlltoall,
}

// describeSend describes the sending half of x.
func describeSend[T any](x *twoStage, c *Comm, kind coll.Kind, root int, src [][]T) error {
	sends, recvs, err := c.Begin(&x.data, kind, root)
	x.prepare(c, c.Team, regularOf[kind], sends, recvs)
	if _, untyped := datatype.ElementOf[T](); untyped != nil || err != nil {
		return cmp.Or(untyped, err)
	}
	if sends > 0 && len(src) != sends {
		return errclass.Count.Errorf("src has %d parts for %d ranks", len(src), sends)
	}
	for i, part := range src[:sends] {
		x.sent[i], x.send = len(part), append(x.send, buffer(part))
	}
	x.data.Send = blocksOf(x.send, shapes[kind].send&one == 0)
	return c.Team.Check(&x.lengths)
}

// describeRecv describes the receiving half of x, whose lengths have arrived. The other ranks
// are by now in the second stage, so if dst is invalid, x receives into scratch memory.
func describeRecv[T any](x *twoStage, dst [][]T) ([][]T, error) {
	if len(x.expected) == 0 {
		return dst[:0], nil
	}
	dst = fit(x, dst)
	if err := x.inferInPlaceOfParts(); err != nil {
		x.data.InPlace, x.recv = false, x.recv[:0]
		fit[T](x, nil)
		return nil, err
	}
	return dst, nil
}

// fit gives each part of dst the length that it receives, and points x at them.
func fit[T any](x *twoStage, dst [][]T) [][]T {
	n := len(x.expected)
	if x.data.Kind == coll.Alltoallv && len(dst) == len(x.send) && sameParts(dst, x.send) {
		// In place. If the lengths change, the result cannot lie where its source does.
		if x.data.InPlace = !x.c.IsInter() && slices.Equal(x.sent, x.expected); !x.data.InPlace {
			dst = nil
		}
	}
	if len(dst) < n {
		dst = append(make([][]T, 0, n), dst...)
	}
	dst = dst[:n]
	missing := 0
	for i, length := range x.expected {
		if length > cap(dst[i]) {
			missing += length
		}
	}
	fresh := make([]T, missing)
	for i, length := range x.expected {
		if length > cap(dst[i]) {
			dst[i], fresh = fresh[:length:length], fresh[length:]
		}
		dst[i] = dst[i][:length]
		x.recv = append(x.recv, buffer(dst[i]))
	}
	x.data.Recv = blocksOf(x.recv, shapes[x.data.Kind].recv&one == 0)
	return dst
}

func sameParts[T any](parts [][]T, buffers []datatype.Buffer) bool {
	return slices.EqualFunc(parts, buffers, func(part []T, b datatype.Buffer) bool { return buffer(part) == b })
}

// blocksOf returns list as a block for each rank, or as its only block.
func blocksOf(list []datatype.Buffer, each bool) coll.Blocks {
	if each || len(list) == 0 {
		return coll.Blocks{List: list}
	}
	return coll.Blocks{First: list[0]}
}
