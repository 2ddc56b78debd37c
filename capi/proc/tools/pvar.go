package tools

import (
	"sync"

	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/process"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/protocol"
)

// A pvar is one of the engine's statistics as a performance variable. A level
// is continuous and read-only. A counter can be started, stopped and written.
type pvar struct {
	toolItem
	class int
	of    func(protocol.Statistics) int
}

const (
	pvarLevel   = abi.MPI_T_PVAR_CLASS_LEVEL
	pvarCounter = abi.MPI_T_PVAR_CLASS_COUNTER
	pvarSum     = abi.MPI_T_PVAR_CLASS_AGGREGATE
)

var pvars = []pvar{
	{toolItem{"posted_recvq_length", "receives that wait for a message"}, pvarLevel, func(s protocol.Statistics) int { return s.Posted }},
	{toolItem{"unexpected_recvq_length", "messages that wait for a receive"}, pvarLevel, func(s protocol.Statistics) int { return s.Unexpected }},
	{toolItem{"messages_sent", "messages sent, the library's own included"}, pvarCounter, func(s protocol.Statistics) int { return s.Sent.Messages }},
	{toolItem{"messages_received", "messages received, the library's own included"}, pvarCounter, func(s protocol.Statistics) int { return s.Received.Messages }},
	{toolItem{"bytes_sent", "the payload of messages_sent"}, pvarSum, func(s protocol.Statistics) int { return s.Sent.Bytes }},
	{toolItem{"bytes_received", "the payload of messages_received"}, pvarSum, func(s protocol.Statistics) int { return s.Received.Bytes }},
}

func (v *pvar) now() int {
	process.JoinLock.Lock()
	defer process.JoinLock.Unlock()
	if process.Engine == nil {
		return 0
	}
	return v.of(process.Engine.Statistics())
}

// A PvarSession is a tool's own set of handles.
type PvarSession struct {
	mu      sync.Mutex
	handles map[marshal.Handle]*pvarHandle
}

// A pvarHandle follows one variable. While it runs, it reads offset plus the variable.
type pvarHandle struct {
	*pvar
	running bool
	offset  int
}

func (m *pvarHandle) read() int {
	if m.running {
		return m.offset + m.now()
	}
	return m.offset
}

func (m *pvarHandle) run(running bool) error {
	if m.class == pvarLevel {
		return errclass.Class(abi.MPI_T_ERR_PVAR_NO_STARTSTOP)
	}
	if running != m.running {
		if m.running = running; running {
			m.offset -= m.now()
		} else {
			m.offset += m.now()
		}
	}
	return nil
}

func (m *pvarHandle) add(n int) error {
	if m.class == pvarLevel {
		return errclass.Class(abi.MPI_T_ERR_PVAR_NO_WRITE)
	}
	m.offset += n
	return nil
}

var (
	pvarSessions = marshal.Table[PvarSession]{Kind: marshal.PvarSessionKind, Noun: "tool session", Class: abi.MPI_T_ERR_INVALID_SESSION}
	pvarHandles  = marshal.Table[pvarHandle]{Kind: marshal.PvarKind}
)

// AsPvarSession decodes a session of performance variables.
//
//go:noinline
func AsPvarSession(c *marshal.Call, p marshal.Param) *PvarSession { return pvarSessions.Decode(c, p) }

// one applies f to the handle h.
func (s *PvarSession) one(h marshal.Handle, f func(*pvarHandle) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.handles[h] == nil {
		return errNoHandle
	}
	return f(s.handles[h])
}

// each is one, but also takes MPI_T_PVAR_ALL_HANDLES.
func (s *PvarSession) each(h marshal.Handle, f func(*pvarHandle) error) error {
	if h != abi.MPI_T_PVAR_ALL_HANDLES {
		return s.one(h, f)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.handles {
		_ = f(m) // Those that refuse are to be skipped.
	}
	return nil
}

// TPvarGetNum is MPI_T_pvar_get_num.
func TPvarGetNum(_ Tools, count marshal.OutInt) { count.Set(len(pvars)) }

// TPvarGetIndex is MPI_T_pvar_get_index.
func TPvarGetIndex(_ Tools, name string, class int, index marshal.OutInt) error {
	if search(pvars, name, index) != nil || pvars[index.Get()].class != class {
		return errNoName
	}
	return nil
}

// TPvarGetInfo is MPI_T_pvar_get_info.
func TPvarGetInfo(_ Tools, index int, name marshal.Address, nameLength, verbosity, class marshal.OptionalInt, datatype, enum, description marshal.Address,
	descriptionLength, bind, readOnly, continuous, atomic marshal.OptionalInt,
) error {
	v, err := pick(pvars, index)
	if err != nil {
		return err
	}
	v.store(name, nameLength, description, descriptionLength)
	verbosity.Set(abi.MPI_T_VERBOSITY_USER_BASIC)
	class.Set(v.class)
	setHandle(datatype, abi.MPI_UNSIGNED_LONG_LONG)
	setHandle(enum, abi.MPI_T_ENUM_NULL)
	bind.Set(abi.MPI_T_BIND_NO_OBJECT)
	readOnly.SetBool(v.class == pvarLevel)
	continuous.SetBool(v.class == pvarLevel)
	atomic.SetBool(v.class != pvarLevel)
	return nil
}

// TPvarSessionCreate is MPI_T_pvar_session_create.
func TPvarSessionCreate(_ Tools, out marshal.OutHandle) {
	out.Set(pvarSessions.Add(&PvarSession{handles: map[marshal.Handle]*pvarHandle{}}))
}

// TPvarSessionFree is MPI_T_pvar_session_free.
func TPvarSessionFree(_ Tools, h marshal.OutHandle) error {
	s, err := pvarSessions.Lookup(h.Get())
	if err != nil {
		return err
	}
	for handle := range s.handles {
		pvarHandles.Remove(handle)
	}
	pvarSessions.Remove(h.Get())
	h.Set(abi.MPI_T_PVAR_SESSION_NULL)
	return nil
}

// TPvarHandleAlloc is MPI_T_pvar_handle_alloc.
func TPvarHandleAlloc(_ Tools, s *PvarSession, index int, _ marshal.Address, out marshal.OutHandle, count marshal.OutInt) error {
	v, err := pick(pvars, index)
	if err != nil {
		return err
	}
	m := &pvarHandle{pvar: v, running: v.class == pvarLevel}
	out.Set(pvarHandles.Add(m))
	count.Set(1)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handles[out.Get()] = m
	return nil
}

// TPvarHandleFree is MPI_T_pvar_handle_free.
func TPvarHandleFree(_ Tools, s *PvarSession, h marshal.OutHandle) error {
	return s.one(h.Get(), func(*pvarHandle) error {
		delete(s.handles, h.Get())
		pvarHandles.Remove(h.Get())
		h.Set(abi.MPI_T_PVAR_HANDLE_NULL)
		return nil
	})
}

// TPvarStart is MPI_T_pvar_start.
func TPvarStart(_ Tools, s *PvarSession, h marshal.Handle) error {
	return s.each(h, func(m *pvarHandle) error { return m.run(true) })
}

// TPvarStop is MPI_T_pvar_stop.
func TPvarStop(_ Tools, s *PvarSession, h marshal.Handle) error {
	return s.each(h, func(m *pvarHandle) error { return m.run(false) })
}

// TPvarReset is MPI_T_pvar_reset.
func TPvarReset(_ Tools, s *PvarSession, h marshal.Handle) error {
	return s.each(h, func(m *pvarHandle) error { return m.add(-m.read()) })
}

// TPvarWrite is MPI_T_pvar_write.
func TPvarWrite(_ Tools, s *PvarSession, h marshal.Handle, in marshal.RealAddress) error {
	return s.one(h, func(m *pvarHandle) error { return m.add(*marshal.At[int](in) - m.read()) })
}

// TPvarRead is MPI_T_pvar_read.
func TPvarRead(_ Tools, s *PvarSession, h marshal.Handle, out marshal.RealAddress) error {
	return s.one(h, func(m *pvarHandle) error {
		*marshal.At[int](out) = m.read()
		return nil
	})
}

// TPvarReadreset is MPI_T_pvar_readreset.
func TPvarReadreset(_ Tools, s *PvarSession, h marshal.Handle, out marshal.RealAddress) error {
	return s.one(h, func(m *pvarHandle) error {
		value := m.read()
		*marshal.At[int](out) = value
		return m.add(-value)
	})
}
