package capi

import (
	"sync"

	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/errclass"
)

// A pvar is one of the engine's statistics as a performance variable. A level
// is continuous and read-only. A counter can be started, stopped and written.
type pvar struct {
	topic
	class int
	of    func(engine.Statistics) int
}

const (
	pvarLevel   = abi.MPI_T_PVAR_CLASS_LEVEL
	pvarCounter = abi.MPI_T_PVAR_CLASS_COUNTER
	pvarSum     = abi.MPI_T_PVAR_CLASS_AGGREGATE
)

var pvars = []pvar{
	{topic{"posted_recvq_length", "receives that wait for a message"}, pvarLevel, func(s engine.Statistics) int { return s.Posted }},
	{topic{"unexpected_recvq_length", "messages that wait for a receive"}, pvarLevel, func(s engine.Statistics) int { return s.Unexpected }},
	{topic{"messages_sent", "messages sent, the library's own included"}, pvarCounter, func(s engine.Statistics) int { return s.Sent.Messages }},
	{topic{"messages_received", "messages received, the library's own included"}, pvarCounter, func(s engine.Statistics) int { return s.Received.Messages }},
	{topic{"bytes_sent", "the payload of messages_sent"}, pvarSum, func(s engine.Statistics) int { return s.Sent.Bytes }},
	{topic{"bytes_received", "the payload of messages_received"}, pvarSum, func(s engine.Statistics) int { return s.Received.Bytes }},
}

func (v *pvar) now() int {
	process.mu.Lock()
	defer process.mu.Unlock()
	if process.engine == nil {
		return 0
	}
	return v.of(process.engine.Statistics())
}

// A PvarSession is a tool's own set of meters.
type PvarSession struct {
	mu     sync.Mutex
	meters map[Handle]*meter
}

// A meter follows one variable. While it runs, it reads offset plus the variable.
type meter struct {
	*pvar
	running bool
	offset  int
}

func (m *meter) read() int {
	if m.running {
		return m.offset + m.now()
	}
	return m.offset
}

func (m *meter) run(running bool) error {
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

func (m *meter) add(n int) error {
	if m.class == pvarLevel {
		return errclass.Class(abi.MPI_T_ERR_PVAR_NO_WRITE)
	}
	m.offset += n
	return nil
}

var (
	pvarSessions = table[PvarSession]{kind: pvarSessionKind, noun: "tool session", class: abi.MPI_T_ERR_INVALID_SESSION}
	meters       = table[meter]{kind: pvarKind}
)

// AsPvarSession decodes a session of performance variables.
//
//go:noinline
func (c *Call) AsPvarSession(p Param) *PvarSession { return pvarSessions.decode(c, p) }

// one applies f to the meter h.
func (s *PvarSession) one(h Handle, f func(*meter) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.meters[h] == nil {
		return errNoHandle
	}
	return f(s.meters[h])
}

// each is one, but also takes MPI_T_PVAR_ALL_HANDLES.
func (s *PvarSession) each(h Handle, f func(*meter) error) error {
	if h != abi.MPI_T_PVAR_ALL_HANDLES {
		return s.one(h, f)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.meters {
		_ = f(m) // Those that refuse are to be skipped.
	}
	return nil
}

// TPvarGetNum is MPI_T_pvar_get_num.
func TPvarGetNum(_ Tools, count OutInt) { count.Set(len(pvars)) }

// TPvarGetIndex is MPI_T_pvar_get_index.
func TPvarGetIndex(_ Tools, name string, class int, index OutInt) error {
	if search(pvars, name, index) != nil || pvars[index.Get()].class != class {
		return errNoName
	}
	return nil
}

// TPvarGetInfo is MPI_T_pvar_get_info.
func TPvarGetInfo(_ Tools, index int, name Address, nameLength, verbosity, class OptionalInt, datatype, enum, description Address,
	descriptionLength, bind, readOnly, continuous, atomic OptionalInt,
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
func TPvarSessionCreate(_ Tools, out OutHandle) {
	out.Set(pvarSessions.add(&PvarSession{meters: map[Handle]*meter{}}))
}

// TPvarSessionFree is MPI_T_pvar_session_free.
func TPvarSessionFree(_ Tools, h OutHandle) error {
	s, err := pvarSessions.lookup(h.Get())
	if err != nil {
		return err
	}
	for handle := range s.meters {
		meters.remove(handle)
	}
	pvarSessions.remove(h.Get())
	h.Set(abi.MPI_T_PVAR_SESSION_NULL)
	return nil
}

// TPvarHandleAlloc is MPI_T_pvar_handle_alloc.
func TPvarHandleAlloc(_ Tools, s *PvarSession, index int, _ Address, out OutHandle, count OutInt) error {
	v, err := pick(pvars, index)
	if err != nil {
		return err
	}
	m := &meter{pvar: v, running: v.class == pvarLevel}
	out.Set(meters.add(m))
	count.Set(1)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.meters[out.Get()] = m
	return nil
}

// TPvarHandleFree is MPI_T_pvar_handle_free.
func TPvarHandleFree(_ Tools, s *PvarSession, h OutHandle) error {
	return s.one(h.Get(), func(*meter) error {
		delete(s.meters, h.Get())
		meters.remove(h.Get())
		h.Set(abi.MPI_T_PVAR_HANDLE_NULL)
		return nil
	})
}

// TPvarStart is MPI_T_pvar_start.
func TPvarStart(_ Tools, s *PvarSession, h Handle) error {
	return s.each(h, func(m *meter) error { return m.run(true) })
}

// TPvarStop is MPI_T_pvar_stop.
func TPvarStop(_ Tools, s *PvarSession, h Handle) error {
	return s.each(h, func(m *meter) error { return m.run(false) })
}

// TPvarReset is MPI_T_pvar_reset.
func TPvarReset(_ Tools, s *PvarSession, h Handle) error {
	return s.each(h, func(m *meter) error { return m.add(-m.read()) })
}

// TPvarWrite is MPI_T_pvar_write.
func TPvarWrite(_ Tools, s *PvarSession, h Handle, in OutAddress) error {
	return s.one(h, func(m *meter) error { return m.add(*at[int](in.address) - m.read()) })
}

// TPvarRead is MPI_T_pvar_read.
func TPvarRead(_ Tools, s *PvarSession, h Handle, out OutAddress) error {
	return s.one(h, func(m *meter) error {
		*at[int](out.address) = m.read()
		return nil
	})
}

// TPvarReadreset is MPI_T_pvar_readreset.
func TPvarReadreset(_ Tools, s *PvarSession, h Handle, out OutAddress) error {
	return s.one(h, func(m *meter) error {
		value := m.read()
		*at[int](out.address) = value
		return m.add(-value)
	})
}
