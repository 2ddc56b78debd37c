package capi

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/job"
)

// process is this process's part in the job. join fills it in, once.
var process struct {
	job         *job.Job
	engine      *engine.Engine
	world, self *Comm
	checking    bool // the user asked for --check

	mu   sync.Mutex // guards joining and leaving
	left bool
}

var (
	// users counts the open sessions, and the world between MPI_Init and MPI_Finalize.
	users atomic.Int32

	threadLevel atomic.Int32 // the highest that has been provided
	mainThread  uintptr
)

// join connects the process to its job, if need be, and adds a user.
func join() error {
	process.mu.Lock()
	defer process.mu.Unlock()
	if process.left {
		return errclass.Other.Errorf("the process left its job in MPI_Finalize")
	}
	if process.job == nil {
		adoptEnvironment()
		j, err := job.Join(job.Options{ForeignThreads: true, Serial: func() bool { return !callbacksAnywhere() }, Flush: libc.Flush})
		if err != nil {
			return err
		}
		process.engine, process.checking = j.Engine, j.Engine.Settings().Check
		process.world, process.self = wrapComm(comm.World(j.Engine)), wrapComm(comm.Self(j.Engine))
		process.job = j
		recorder.Store(j.Engine.Trace())
		if err := meetParent(); err != nil {
			return err
		}
	}
	users.Add(1)
	return nil
}

// leave ends the process's part in the job, for good.
func leave() error {
	process.mu.Lock()
	defer process.mu.Unlock()
	if process.left {
		return nil
	}
	process.left = true
	libc.Flush()
	return process.job.Finalize()
}

// leaveAtExit puts off leaving the job until the process exits, so that
// sessions can come and go.
func leaveAtExit() { shared.leaveAtExit.Store(1) }

// adoptEnvironment makes Go see what the program has set and unset since it started.
func adoptEnvironment() {
	current := map[string]string{}
	for _, entry := range libc.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		current[name] = value
	}
	// These fail only for a malformed name, which no setting has.
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if _, kept := current[name]; !kept {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range current {
		if os.Getenv(name) != value {
			_ = os.Setenv(name, value)
		}
	}
}

var processorsLock sync.Mutex

// makeRoomFor sees that Go has a processor for each of the program's threads, for
// the next one, and for the engine's own goroutine. A thread keeps its processor
// while it computes in C, and with too few the others would wait for that.
func makeRoomFor(threads int) {
	processorsLock.Lock()
	defer processorsLock.Unlock()
	if runtime.GOMAXPROCS(0) < threads+2 {
		runtime.GOMAXPROCS(2*threads + 1)
	}
}

func notRunning() error {
	if shared.finalized.Load() != 0 {
		return errclass.Other.Errorf("called after MPI_Finalize")
	}
	return errclass.Other.Errorf("called before MPI_Init")
}

// defaultTarget returns the object that hears of errors that concern no other.
// The standard says MPI_COMM_SELF; before MPI 4 it said MPI_COMM_WORLD, which
// is all that many programs give a handler.
func defaultTarget() *Object {
	self, world := comms.find(abi.MPI_COMM_SELF), comms.find(abi.MPI_COMM_WORLD)
	switch {
	case self == nil || world == nil:
		return &Object{}
	case self.errhandler.Load() == nil:
		return &world.Object
	}
	return &self.Object
}

// abort ends the whole job.
func abort(code int, cause string) {
	libc.Flush()
	if users.Load() > 0 {
		process.job.Abort(code, cause)
	}
	fmt.Fprintln(os.Stderr, "covey:", cause)
	job.Exit(code)
}

// Abort is MPI_Abort.
func Abort(_ Handle, code int) { abort(code, fmt.Sprintf("MPI_Abort was called with code %d", code)) }

// Init is MPI_Init.
func Init(argc, argv Address) error {
	return InitThread(argc, argv, abi.MPI_THREAD_SINGLE, OutInt{})
}

// InitThread is MPI_Init_thread.
func InitThread(_, _ Address, required int, provided OptionalInt) error {
	switch {
	case shared.finalized.Load() != 0:
		return notRunning()
	case shared.initialized.Load() != 0:
		return errclass.Other.Errorf("MPI is initialised already")
	}
	if err := join(); err != nil {
		return err
	}
	for h, c := range map[Handle]*Comm{abi.MPI_COMM_WORLD: process.world, abi.MPI_COMM_SELF: process.self} {
		c.handle = h
		comms.define(h, c)
	}
	if launcher := process.job.PMI; launcher != nil {
		worldAttributes.appNum, worldAttributes.universeSize = int32(launcher.AppNum), int32(launcher.UniverseSize)
	}
	mainThread = libc.Thread()
	provided.Set(provideThreads(required))
	for i := range shared.typeSizes {
		if t := datatypes.find(abi.MPI_DATATYPE_NULL + Handle(i)); t != nil {
			shared.typeSizes[i] = uint8(t.layout.Size())
		}
	}
	shared.worldRank.Store(int32(process.world.core.Rank()))
	shared.worldSize.Store(int32(process.world.core.Size()))
	shared.initialized.Store(1)
	return nil
}

// levelFor returns the lowest level of thread support that meets required.
func levelFor(required int) int {
	level := abi.MPI_THREAD_MULTIPLE
	for _, lower := range []int{abi.MPI_THREAD_SERIALIZED, abi.MPI_THREAD_FUNNELED, abi.MPI_THREAD_SINGLE} {
		if required <= lower {
			level = lower
		}
	}
	return level
}

// provideThreads is levelFor, and also takes note of the level.
func provideThreads(required int) int {
	level := levelFor(required)
	process.mu.Lock()
	defer process.mu.Unlock()
	threadLevel.Store(max(threadLevel.Load(), int32(level)))
	return level
}

// callbacksAnywhere reports whether the program's callbacks may run on any thread.
func callbacksAnywhere() bool { return threadLevel.Load() == abi.MPI_THREAD_MULTIPLE }

// QueryThread is MPI_Query_thread.
func QueryThread(provided OutInt) { provided.Set(int(threadLevel.Load())) }

// IsThreadMain is MPI_Is_thread_main.
func IsThreadMain(flag OutInt) { flag.SetBool(libc.Thread() == mainThread) }

// Finalize is MPI_Finalize.
func Finalize() error {
	if comms.find(abi.MPI_COMM_WORLD) == nil {
		return notRunning()
	}
	for _, c := range []*Comm{process.self, process.world} {
		if err := c.deleteAttributes(); err != nil {
			return c.raise(err)
		}
	}
	if shared.leaveAtExit.Load() == 0 {
		if err := leave(); err != nil {
			return err
		}
	}
	shared.worldSize.Store(0)
	shared.finalized.Store(1)
	comms.define(abi.MPI_COMM_WORLD, nil)
	comms.define(abi.MPI_COMM_SELF, nil)
	users.Add(-1)
	return nil
}
