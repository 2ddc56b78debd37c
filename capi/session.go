package capi

import (
	"strconv"
	"strings"

	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
)

// A Session is one user's way into MPI, apart from MPI_Init. All sessions share
// the process's engine, which stays in its job until the process exits.
type Session struct {
	Object
	buffer      attachment // for buffered sends
	threadLevel string
}

var sessions = table[Session]{kind: sessionKind, noun: "session", class: errclass.Session, null: abi.MPI_SESSION_NULL}

// AsSession decodes a session.
func (c *Call) AsSession(p Param) *Session {
	found := sessions.decode(c, p)
	if found != nil {
		c.blame(&found.Object)
	}
	return found
}

// A NewSession has an error handler and nothing else.
type NewSession = *Session

// AsNewSession decodes the error handler of a new session, which also hears of
// the errors in making it.
func (c *Call) AsNewSession(p Param) NewSession {
	s := &Session{Object: Object{handle: abi.MPI_SESSION_NULL, kind: sessionKind}}
	c.foster(&s.Object, p)
	return s
}

const threadLevelKey = "thread_level"

var threadLevels = map[string]int{
	"MPI_THREAD_SINGLE": abi.MPI_THREAD_SINGLE, "MPI_THREAD_FUNNELED": abi.MPI_THREAD_FUNNELED,
	"MPI_THREAD_SERIALIZED": abi.MPI_THREAD_SERIALIZED, "MPI_THREAD_MULTIPLE": abi.MPI_THREAD_MULTIPLE,
}

// SessionInit is MPI_Session_init.
func SessionInit(info *Info, s NewSession, out OutHandle) error {
	var asked bool
	if s.threadLevel, asked = info.Get(threadLevelKey); !asked {
		for name, level := range threadLevels { // A library must be as safe as the program around it.
			if level == int(threadLevel.Load()) {
				s.threadLevel = name
			}
		}
	}
	level, known := threadLevels[s.threadLevel]
	if !known {
		return errclass.Arg.Errorf("%q is not a level of thread support", s.threadLevel)
	}
	if err := join(); err != nil {
		return err
	}
	leaveAtExit()
	provideThreads(level)
	s.handle = sessions.add(s)
	out.Set(s.handle)
	return nil
}

// SessionFinalize is MPI_Session_finalize.
func SessionFinalize(h OutHandle) error {
	s, err := sessions.lookup(h.Get())
	if err != nil {
		return err
	}
	if s.buffer.current.Load() != nil {
		if err := s.buffer.flush(); err != nil {
			return s.raise(err)
		}
	}
	sessions.remove(s.handle)
	h.Set(abi.MPI_SESSION_NULL)
	users.Add(-1)
	return nil
}

// SessionGetInfo is MPI_Session_get_info.
func SessionGetInfo(s *Session, out OutHandle) {
	out.Set(infos.add(newInfo(threadLevelKey, s.threadLevel, "mpi_memory_alloc_kinds", memoryKinds)))
}

// processSets are the sets that every session has.
var processSets = []struct {
	name string
	has  func(group.Proc) bool
}{
	{"mpi://WORLD", func(group.Proc) bool { return true }},
	{"mpi://SELF", func(p group.Proc) bool { return p == process.engine.Self() }},
	{"covey://HOST", func(p group.Proc) bool { return process.world.core.SharesHost(p) }},
}

// processSet returns the members of a set, whose name may be in any case.
func processSet(name string) (*group.Group, error) {
	for _, set := range processSets {
		if strings.EqualFold(set.name, name) {
			return process.world.core.Group().Filter(set.has), nil
		}
	}
	return nil, errclass.Arg.Errorf("there is no process set called %q", name)
}

// SessionGetNumPsets is MPI_Session_get_num_psets.
func SessionGetNumPsets(_ *Session, _ *Info, count OutInt) { count.Set(len(processSets)) }

// SessionGetNthPset is MPI_Session_get_nth_pset.
func SessionGetNthPset(_ *Session, _ *Info, n int, length OutInt, name Address) error {
	switch {
	case n < 0 || n >= len(processSets):
		return errclass.Arg.Errorf("there are %d process sets, so none has the number %d", len(processSets), n)
	case length.Get() > 0 && !name.real():
		return errclass.Arg.Errorf("pset_name: %w", errNull)
	}
	setSized(name, length, processSets[n].name)
	return nil
}

// SessionGetPsetInfo is MPI_Session_get_pset_info.
func SessionGetPsetInfo(_ *Session, name string, out OutHandle) error {
	set, err := processSet(name)
	if err == nil {
		out.Set(infos.add(newInfo("mpi_size", strconv.Itoa(set.Size()))))
	}
	return err
}

// GroupFromSessionPset is MPI_Group_from_session_pset.
func GroupFromSessionPset(s *Session, name string, out OutGroup) error {
	set, err := processSet(name)
	if err == nil {
		out.Set(set, &s.buffer)
	}
	return err
}

// SessionSetErrhandler is MPI_Session_set_errhandler.
func SessionSetErrhandler(s *Session, h *Errhandler) error { return s.setErrhandler(h) }

// SessionGetErrhandler is MPI_Session_get_errhandler.
func SessionGetErrhandler(s *Session, out OutHandle) { s.getErrhandler(out) }

// SessionCallErrhandler is MPI_Session_call_errhandler.
func SessionCallErrhandler(s *Session, code int) error { return s.callErrhandler(code) }

// SessionAttachBuffer is MPI_Session_attach_buffer.
func SessionAttachBuffer(s *Session, address Address, size int) error {
	return s.buffer.attach(address, size)
}

// SessionDetachBuffer is MPI_Session_detach_buffer.
func SessionDetachBuffer(s *Session, address OutAddress, size OutInt) error {
	return s.buffer.detach(address, size)
}

// SessionFlushBuffer is MPI_Session_flush_buffer.
func SessionFlushBuffer(s *Session) error { return s.buffer.flush() }

// SessionIflushBuffer is MPI_Session_iflush_buffer.
func SessionIflushBuffer(s *Session, out OutRequest) {
	out.SetWith(s.buffer.iflush(process.self.core.P2P), &Hooks{Target: &s.Object})
}
