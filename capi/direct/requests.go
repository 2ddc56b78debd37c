package direct

import (
	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/process"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/core"
)

// requests is a C array of handles.
type requests struct {
	first marshal.Address
	count int
}

func (r requests) at(i int) *marshal.Handle {
	return marshal.At[marshal.Handle](r.first + marshal.Address(8*i))
}

// enter begins a fast path for the requests. It returns nil for a miss.
func (r requests) enter() *core.Core {
	if k := process.Engine.Core(); r.first.Real() && r.count > 0 && k.TryEnter() {
		return k
	}
	return nil
}

// slotOf returns nil unless the request is fast, or is persistent and stands for one that is.
func slotOf(k *core.Core, request marshal.Handle) *core.Slot {
	if s := k.Find(core.Handle(request)); s != nil {
		return s
	}
	return k.FindActive(core.Handle(request))
}

// release frees a complete request, and nulls its handle unless that is persistent.
func release(k *core.Core, s *core.Slot, request *marshal.Handle) {
	if core.Handle(*request).Index() == s.Index {
		*request = abi.MPI_REQUEST_NULL
	}
	k.Release(s)
}

func report(k *core.Core, s *core.Slot, request *marshal.Handle, status marshal.Address) {
	setStatus(status, &s.FastStatus)
	release(k, s, request)
}

// Start is MPI_Start.
func Start(request marshal.Address) Result {
	one := 1
	return Startall(&one, &request)
}

// Startall is MPI_Startall. After a miss, the general path gets the requests that are left.
func Startall(count *int, array *marshal.Address) Result {
	r := requests{*array, *count}
	k := r.enter()
	if k == nil {
		return Miss
	}
	for i := 0; i < r.count && k.Start(k.FindPersistent(core.Handle(*r.at(i)))); i++ {
		*count, *array = *count-1, *array+8
	}
	return leave(k, *count == 0)
}

// Wait is MPI_Wait.
func Wait(request, status marshal.Address) Result {
	r := requests{request, 1}
	k := r.enter()
	if k == nil {
		return Miss
	}
	s := slotOf(k, *r.at(0))
	done := s != nil && k.Wait(s)
	if done {
		report(k, s, r.at(0), status)
	}
	return leave(k, done)
}

// Test is MPI_Test.
func Test(request marshal.Address, flag marshal.OutInt, status marshal.Address) Result {
	r := requests{request, 1}
	k := r.enter()
	if k == nil {
		return Miss
	}
	s := slotOf(k, *r.at(0))
	if s == nil || !flag.Address.Real() || !k.Test(s) {
		return leave(k, false)
	}
	if setFlag(flag, s.Complete()); s.Complete() {
		report(k, s, r.at(0), status)
	}
	return leave(k, true)
}

// Waitall is MPI_Waitall.
func Waitall(count int, array, statuses marshal.Address) Result {
	return completeAll(requests{array, count}, true, marshal.OutInt{}, statuses)
}

// Testall is MPI_Testall.
func Testall(count int, array marshal.Address, flag marshal.OutInt, statuses marshal.Address) Result {
	if !flag.Address.Real() {
		return Miss
	}
	return completeAll(requests{array, count}, false, flag, statuses)
}

// completeAll goes backwards. Programs tend to list sends last, and messages to arrive in
// order, so the sends are dealt with while one poll takes in all the messages.
func completeAll(r requests, block bool, flag marshal.OutInt, statuses marshal.Address) Result {
	k := r.enter()
	if k == nil {
		return Miss
	}
	// A miss may leave a request released only if the call is sure to end, and has no status to give.
	releaseAtOnce := block && statuses == 0
	for i := r.count - 1; i >= 0; i-- {
		request := r.at(i)
		switch s := slotOf(k, *request); {
		case s == nil && *request == abi.MPI_REQUEST_NULL:
		case s == nil || !s.Complete() && !k.Poll(s, block):
			return leave(k, false)
		case releaseAtOnce:
			release(k, s, request)
		case !s.Complete():
			setFlag(flag, false)
			return leave(k, true)
		}
	}
	for i := 0; i < r.count && !releaseAtOnce; i++ {
		status := marshal.OutStatus{Address: statuses}.Element(i)
		if s := slotOf(k, *r.at(i)); s != nil {
			report(k, s, r.at(i), status.Address)
		} else {
			status.SetMessage(abi.MPI_ANY_SOURCE, abi.MPI_ANY_TAG, 0)
		}
		status.SetSuccess()
	}
	setFlag(flag, true)
	return leave(k, true)
}

// Waitany is MPI_Waitany.
func Waitany(count int, array marshal.Address, index marshal.OutInt, status marshal.Address) Result {
	return completeAny(requests{array, count}, true, index.Address, marshal.OutInt{}, status)
}

// Testany is MPI_Testany.
func Testany(count int, array marshal.Address, index, flag marshal.OutInt, status marshal.Address) Result {
	if !flag.Address.Real() {
		return Miss
	}
	return completeAny(requests{array, count}, false, index.Address, flag, status)
}

func completeAny(r requests, block bool, index marshal.Address, flag marshal.OutInt, status marshal.Address) Result {
	k := r.enter()
	if k == nil {
		return Miss
	}
	for index.Real() {
		active := false
		for i := range r.count {
			switch s := slotOf(k, *r.at(i)); {
			case *r.at(i) == abi.MPI_REQUEST_NULL:
			case s == nil || !k.ShmOnly(s):
				return leave(k, false)
			case s.Complete():
				report(k, s, r.at(i), status)
				*marshal.At[int32](index) = int32(i)
				setFlag(flag, true)
				return leave(k, true)
			default:
				active = true
			}
		}
		if !active {
			break
		}
		if completed, ok := k.PollAny(block); !completed {
			*marshal.At[int32](index) = abi.MPI_UNDEFINED
			setFlag(flag, false)
			return leave(k, ok)
		}
	}
	return leave(k, false)
}
