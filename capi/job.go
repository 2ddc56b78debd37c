package capi

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/bootstrap"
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

// users counts the open sessions, and the world between MPI_Init and MPI_Finalize.
var users atomic.Int32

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
		if launcher, ok := j.Launcher.(bootstrap.RawAborter); ok {
			fd, format := launcher.AbortRequest()
			copy(shared.abortFormat[:], format)
			shared.abortFD.Store(int32(fd))
		}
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
	defer shared.abortFD.Store(0)
	if shared.interrupted.Load() > 0 {
		return process.job.FinalizeInterrupted()
	}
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

func notRunning() error {
	if shared.finalized.Load() != 0 {
		return errclass.Other.Errorf("called after MPI_Finalize")
	}
	return errclass.Other.Errorf("called before MPI_Init")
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
