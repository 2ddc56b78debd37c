// Package partitions holds the C procedures for partitioned communication.
package partitions

import (
	"cmp"
	"math"
	"slices"
	"unsafe"

	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/process"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/errclass"
)

// A partitioned send introduces itself once, with its tag, which pairs it with
// a receive in the order that the standard asks for. After that each partition
// travels as a message of its own, as soon as it is ready.
const (
	introductionPlane = 6
	partitionPlane    = 7
)

// A partitioning is how a sender has divided its data.
type partitioning struct {
	FirstTag, Count, Size int64
}

// nextPartitionTag is guarded by the engine's lock.
var nextPartitionTag int64

func (p partitioning) tag(partition int) int { return int(p.FirstTag+int64(partition)) & engine.MaxTag }

// A partitioned is one side of a partitioned transfer. The engine's lock guards it.
type partitioned struct {
	context   *engine.Context
	peer, tag int
	count     int // of this side's partitions
	data      marshal.Buffer
	theirs    partitioning

	round   engine.Request // from MPI_Start until all partitions have moved
	marked  []bool         // the sender's partitions that are ready, or have arrived
	pending int
	err     error
}

func (p *partitioned) init(data marshal.Buffer, partitions, peer, tag int, c *marshal.Comm) error {
	p.context, p.peer, p.tag, p.count, p.data = c.Core.P2P.Plane(partitionPlane), peer, tag, partitions, data
	return p.context.CheckDest(peer, tag) // Wildcards are not allowed on either side.
}

// wholeBuffer returns all partitions as one buffer.
func wholeBuffer(address marshal.Address, partitions, count int, t *marshal.Datatype) (marshal.Buffer, error) {
	if partitions < 0 {
		return marshal.Buffer{}, errclass.Arg.Errorf("partitions: %d is negative", partitions)
	}
	if partitions > 0 && count > math.MaxInt/partitions {
		return marshal.Buffer{}, errclass.Count.Errorf("%d partitions of %d elements are too many", partitions, count)
	}
	return t.Buffer(address, 0, partitions*count)
}

// begin prepares for the sender's partitions to move.
func (p *partitioned) begin(l engine.Locked) {
	p.marked = append(p.marked[:0], make([]bool, p.theirs.Count)...)
	p.pending, p.err = len(p.marked)+1, nil
	p.moved(l, nil, nil)
}

// moved notes that one partition has moved.
func (p *partitioned) moved(l engine.Locked, _ *engine.Status, err error) {
	p.err = cmp.Or(p.err, err)
	if p.pending--; p.pending > 0 {
		return
	}
	status := engine.Status{Source: p.peer, Tag: p.tag, Size: min(int(p.theirs.Count*p.theirs.Size), p.data.Size)}
	if p.peer == engine.ProcNull {
		status.Tag = engine.AnyTag
	}
	l.Complete(p.round, status, p.err)
}

func (p *partitioned) checkPartition(partition int) error {
	if partition < 0 || partition >= p.count {
		return errclass.Arg.Errorf("partition %d is not between 0 and %d", partition, p.count-1)
	}
	return nil
}

type partitionedSend struct {
	partitioned
	parts []marshal.Buffer
}

// PsendInit is MPI_Psend_init.
func PsendInit(address marshal.Address, partitions int, count marshal.Count, t *marshal.Datatype, dest, tag int, c *marshal.Comm, _ *marshal.Info, out marshal.OutRequest) error {
	s := &partitionedSend{}
	data, err := wholeBuffer(address, partitions, count, t)
	if err = cmp.Or(err, s.init(data, partitions, dest, tag, c)); err != nil {
		return err
	}
	s.parts = make([]marshal.Buffer, partitions)
	for i := range s.parts {
		if s.parts[i], err = t.Buffer(address, i*count*t.Layout.Extent(), count); err != nil {
			return err
		}
	}
	process.Engine.Do(func(l engine.Locked) {
		s.theirs = partitioning{nextPartitionTag, int64(partitions), int64(count * t.Layout.Size())}
		nextPartitionTag += int64(partitions)
		l.Free(l.Isend(s.context.Plane(introductionPlane), &engine.Outgoing{Data: s.theirs.buffer(), Dest: dest, Tag: tag}))
	})
	out.SetWith(c.Core.P2P.Persistent(func(l engine.Locked) engine.Request {
		s.round = l.Custom(c.Core.P2P, nil)
		s.begin(l)
		return s.round
	}), &marshal.Hooks{Owner: s})
	return nil
}

func (p *partitioning) buffer() marshal.Buffer {
	return marshal.Buffer{Base: unsafe.Pointer(p), Size: int(unsafe.Sizeof(*p))}
}

// ready sends the given partitions of r.
func ready(r marshal.Request, partitions ...int) (err error) {
	s, ok := marshal.OwnerOf[*partitionedSend](r)
	if !ok || !r.Core.Active() {
		return errclass.Request.Errorf("the request is not an active partitioned send")
	}
	process.Engine.Do(func(l engine.Locked) {
		for _, i := range partitions {
			if err = s.checkPartition(i); err != nil {
				return
			}
			if s.marked[i] {
				err = errclass.Arg.Errorf("partition %d is ready already", i)
				return
			}
			s.marked[i] = true
			l.Then(l.Isend(s.context, &engine.Outgoing{Data: s.parts[i], Dest: s.peer, Tag: s.theirs.tag(i)}), s.moved)
		}
	})
	return err
}

// Pready is MPI_Pready.
func Pready(partition int, r marshal.Request) error { return ready(r, partition) }

// PreadyRange is MPI_Pready_range.
func PreadyRange(low, high int, r marshal.Request) (err error) {
	if low > high {
		return errclass.Arg.Errorf("partition_low, %d, is above partition_high, %d", low, high)
	}
	for i := low; i <= high && err == nil; i++ {
		err = ready(r, i)
	}
	return err
}

// PreadyList is MPI_Pready_list.
func PreadyList(length int, array marshal.Ints, r marshal.Request) error {
	partitions, err := array.Load(length)
	if err != nil {
		return err
	}
	return ready(r, partitions...)
}

type partitionedRecv struct {
	partitioned
	introduced, started bool
	refusal             error // why no round can succeed
}

// PrecvInit is MPI_Precv_init.
func PrecvInit(address marshal.Address, partitions int, count marshal.Count, t *marshal.Datatype, source, tag int, c *marshal.Comm, _ *marshal.Info, out marshal.OutRequest) error {
	r := &partitionedRecv{}
	data, err := wholeBuffer(address, partitions, count, t)
	if err = cmp.Or(err, r.init(data, partitions, source, tag, c)); err != nil {
		return err
	}
	process.Engine.Do(func(l engine.Locked) {
		l.Then(l.Irecv(r.context.Plane(introductionPlane), &engine.Incoming{Data: r.theirs.buffer(), Source: source, Tag: tag}),
			func(l engine.Locked, _ *engine.Status, err error) {
				r.introduced, r.refusal = true, err
				r.post(l)
			})
	})
	out.SetWith(c.Core.P2P.Persistent(func(l engine.Locked) engine.Request {
		r.round, r.started = l.Custom(c.Core.P2P, nil), true
		r.post(l)
		return r.round
	}), &marshal.Hooks{Owner: r})
	return nil
}

// post receives a round's partitions, once it has started and the sender is known.
func (r *partitionedRecv) post(l engine.Locked) {
	if !r.introduced || !r.started {
		return
	}
	if r.refusal != nil {
		l.Complete(r.round, marshal.EmptyStatus, r.refusal)
		return
	}
	r.begin(l)
	for i := range r.marked {
		offset := min(i*int(r.theirs.Size), r.data.Size)
		in := engine.Incoming{Source: r.peer, Tag: r.theirs.tag(i)}
		in.Data = marshal.Buffer{Size: min(int(r.theirs.Size), r.data.Size-offset), Kind: r.data.Kind}
		if r.data.Type == nil {
			in.Data.Base = unsafe.Add(r.data.Base, offset)
		} else {
			in.Consumer = scatterer{r.data, offset} // A partition may end within an element.
		}
		l.Then(l.Irecv(r.context, &in), func(l engine.Locked, status *engine.Status, err error) {
			r.marked[i] = true
			r.moved(l, status, err)
		})
	}
}

// A scatterer unpacks a message into a buffer, from a packed offset on.
type scatterer struct {
	data   marshal.Buffer
	offset int
}

func (s scatterer) Consume(offset int, piece []byte) { s.data.Scatter(piece, s.offset+offset) }

// Parrived is MPI_Parrived.
func Parrived(handle marshal.Handle, partition int, flag marshal.OutInt) error {
	request, err := marshal.FindRequest(handle)
	r, ok := marshal.OwnerOf[*partitionedRecv](request)
	switch {
	case err != nil:
		return err
	case ok:
		err = r.checkPartition(partition)
	case handle != abi.MPI_REQUEST_NULL:
		err = errclass.Request.Errorf("the request is not a partitioned receive")
	}
	if err != nil {
		return request.Raise(request.Core.Context(), err)
	}
	arrived, _ := request.Core.Peek(nil) // Its error is for the wait to report.
	if !arrived {
		process.Engine.Do(func(engine.Locked) { arrived = r.hasArrived(partition) })
	}
	flag.SetBool(arrived)
	return nil
}

func (r *partitionedRecv) hasArrived(partition int) bool {
	size, theirs := r.data.Size/r.count, int(r.theirs.Size)
	if !r.introduced || theirs == 0 {
		return false
	}
	end := min(((partition+1)*size+theirs-1)/theirs, len(r.marked))
	return !slices.Contains(r.marked[min(partition*size/theirs, end):end], false)
}
