package direct

import (
	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/process"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/core"
	_ "github.com/covey-mpi/covey/internal/progress" // for inlining
)

// leave ends a fast path.
func leave(k *core.Core, done bool) Result {
	if result := k.Leave(); done {
		return result
	}
	return Miss
}

// setStatus reports false if s is nil.
func setStatus(status marshal.Address, s *core.Status) bool {
	if s != nil {
		marshal.OutStatus{Address: status}.SetMessage(int(s.Source), int(s.Tag), int(s.Size))
	}
	return s != nil
}

// Send is MPI_Send.
func Send(buf marshal.Address, count int, datatype marshal.Handle, dest, tag int, comm marshal.Handle) Result {
	data, ok := marshal.Datatypes.Find(datatype).Contiguous(buf, count)
	c, k := marshal.Comms.Find(comm), process.Engine.Core()
	if !ok || c == nil || !k.TryEnter() {
		return Miss
	}
	return leave(k, k.Send(c.Context, data, dest, tag))
}

// Recv is MPI_Recv.
func Recv(buf marshal.Address, count int, datatype marshal.Handle, source, tag int, comm marshal.Handle, status marshal.Address) Result {
	data, ok := marshal.Datatypes.Find(datatype).Contiguous(buf, count)
	c, k := marshal.Comms.Find(comm), process.Engine.Core()
	if !ok || c == nil || !k.TryEnter() {
		return Miss
	}
	return leave(k, setStatus(status, k.Recv(c.Context, data, source, tag)))
}

// Sendrecv is MPI_Sendrecv. If only the send succeeds, the general path gets MPI_PROC_NULL as dest.
func Sendrecv(sendbuf marshal.Address, sendcount int, sendtype marshal.Handle, dest *int, sendtag int,
	recvbuf marshal.Address, recvcount int, recvtype marshal.Handle, source, recvtag int, comm marshal.Handle, status marshal.Address,
) Result {
	out, sendOK := marshal.Datatypes.Find(sendtype).Contiguous(sendbuf, sendcount)
	in, ok := marshal.Datatypes.Find(recvtype).Contiguous(recvbuf, recvcount)
	c, k := marshal.Comms.Find(comm), process.Engine.Core()
	if !sendOK || !ok || c == nil || !k.TryEnter() {
		return Miss
	}
	if !c.Context.MayReceive(source, recvtag) || !k.Send(c.Context, out, *dest, sendtag) {
		return leave(k, false)
	}
	*dest = abi.MPI_PROC_NULL
	return leave(k, setStatus(status, k.Recv(c.Context, in, source, recvtag)))
}

// Isend is MPI_Isend.
func Isend(buf marshal.Address, count int, datatype marshal.Handle, dest, tag int, comm marshal.Handle, request marshal.Address) Result {
	data, ok := marshal.Datatypes.Find(datatype).Contiguous(buf, count)
	c, k := marshal.Comms.Find(comm), process.Engine.Core()
	if !ok || !request.Real() || c == nil || !k.TryEnter() {
		return Miss
	}
	return leave(k, setRequest(request, k.Isend(c.Context, data, dest, tag)))
}

// Irecv is MPI_Irecv.
func Irecv(buf marshal.Address, count int, datatype marshal.Handle, source, tag int, comm marshal.Handle, request marshal.Address) Result {
	data, ok := marshal.Datatypes.Find(datatype).Contiguous(buf, count)
	c, k := marshal.Comms.Find(comm), process.Engine.Core()
	if !ok || !request.Real() || c == nil || !k.TryEnter() {
		return Miss
	}
	return leave(k, setRequest(request, k.Irecv(c.Context, data, source, tag)))
}

// setRequest reports false if s is nil.
func setRequest(request marshal.Address, s *core.Slot) bool {
	if s != nil {
		*marshal.At[marshal.Handle](request) = marshal.Handle(s.Handle())
	}
	return s != nil
}

// Probe is MPI_Probe.
func Probe(source, tag int, comm marshal.Handle, status marshal.Address) Result {
	return probe(source, tag, comm, true, marshal.OutInt{}, status)
}

// Iprobe is MPI_Iprobe.
func Iprobe(source, tag int, comm marshal.Handle, flag marshal.OutInt, status marshal.Address) Result {
	if !flag.Address.Real() {
		return Miss
	}
	return probe(source, tag, comm, false, flag, status)
}

func probe(source, tag int, comm marshal.Handle, block bool, flag marshal.OutInt, status marshal.Address) Result {
	c, k := marshal.Comms.Find(comm), process.Engine.Core()
	if c == nil || !k.TryEnter() {
		return Miss
	}
	s, ok := k.Probe(c.Context, source, tag, block)
	setFlag(flag, setStatus(status, s))
	return leave(k, ok)
}

// setFlag sets an int, unless the procedure has none.
func setFlag(flag marshal.OutInt, on bool) {
	if to := marshal.At[int32](flag.Address); to != nil {
		if *to = 0; on {
			*to = 1
		}
	}
}
