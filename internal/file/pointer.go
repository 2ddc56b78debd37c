package file

import (
	"encoding/binary"
	"sync"
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
)

// A sharedPointer is an offset that rank 0 keeps. Its engine adds to it for the
// other ranks, also while its program computes.
type sharedPointer struct {
	context    *protocol.Context
	offset     atomic.Int64
	requesting sync.Mutex // replies come in the order of the requests

	requests listener // on rank 0
}

func (p *sharedPointer) serve(context *protocol.Context) {
	if p.context = context; context.Rank() == 0 && context.Size() > 1 {
		p.requests.start(context, p.answer)
	}
}

func (p *sharedPointer) answer(l progress.Locked, source int, message []byte) {
	size := int64(binary.LittleEndian.Uint64(message))
	reply := binary.LittleEndian.AppendUint64(nil, uint64(p.offset.Add(size)-size))
	l.Free(p.context.StartSend(l, &protocol.Outgoing{Data: datatype.Bytes(reply), Dest: source, Tag: replyTag}))
}

// stop ends the service, once no rank can have a request under way.
func (p *sharedPointer) stop() { p.requests.stop() }

func (p *sharedPointer) advance(size int) (int, error) {
	if p.context.Rank() == 0 {
		return int(p.offset.Add(int64(size))) - size, nil
	}
	p.requesting.Lock()
	defer p.requesting.Unlock()
	message, reply := binary.LittleEndian.AppendUint64(nil, uint64(size)), make([]byte, 8)
	err := p.context.Sendrecv(
		&protocol.Outgoing{Data: datatype.Bytes(message), Tag: requestTag, Urgent: true},
		&protocol.Incoming{Data: datatype.Bytes(reply), Tag: replyTag}, new(progress.Status))
	return int(binary.LittleEndian.Uint64(reply)), err
}

// AdvanceShared moves the offset that all ranks share on by size, and returns where it was.
func (f *File) AdvanceShared(size int) (int, error) {
	if f.closed.Load() {
		return 0, ErrClosed
	}
	return f.pointer.advance(size)
}

// AdvanceInOrder is AdvanceShared as if each rank called it in turn. It is collective.
func (f *File) AdvanceInOrder(size int, refused error) (offset int, err error) {
	err = f.collectively(func() error {
		sizes, err := allgather(f, size, refused)
		if err != nil {
			return err
		}
		total, start := 0, 0
		for rank, v := range sizes {
			if rank == f.comm.Rank() {
				offset = total
			}
			total += v.value
		}
		if f.comm.Rank() == 0 {
			start, err = f.pointer.advance(total)
		}
		starts, err := allgather(f, start, err)
		if err == nil {
			offset += starts[0].value
		}
		return err
	})
	return offset, err
}

// SeekShared has rank 0 set the shared offset to what move makes of it, once all
// ranks have arrived with the same key and no error. It is collective.
func (f *File) SeekShared(what string, key int, refused error, move func(offset int) (int, error)) error {
	return f.onRankZero(what, key, refused, func() error {
		offset, err := move(int(f.pointer.offset.Load()))
		if err == nil && offset < 0 {
			err = errclass.Arg.Errorf("the new offset would be negative")
		}
		if err == nil {
			f.pointer.offset.Store(int64(offset))
		}
		return err
	})
}
