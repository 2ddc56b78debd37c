package launch

import (
	"os"
	"slices"
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/launch/oob"
	"github.com/covey-mpi/covey/internal/launch/plan"
	"github.com/covey-mpi/covey/internal/launch/tree"
)

// Slurm signals a job's steps, but not its batch script. The ranks on the launcher's host are
// children of that script, and would miss the signals. So one step reports them: the first
// remote host's or, if there is none, a signalStep.

// A signalStep is an agent without ranks, in a step on the launcher's host. The job
// does not wait for it, and runs on if it fails.
type signalStep struct {
	router *tree.Router
	up     atomic.Bool
}

// signalReporter returns the host whose step reports for this one, or nil.
func (l *launcher) signalReporter() *plan.Host {
	for _, h := range l.cluster.Hosts {
		if h.State == plan.Running && !l.isLocal(h.Name) {
			return h
		}
	}
	return nil
}

// startSignalStep starts one if the launcher's host needs it.
func (l *launcher) startSignalStep() {
	config := l.router.Config
	inScript := l.spec.Self != "" && os.Getenv("SLURM_JOB_ID") != "" && !tree.InStep() && os.Getenv("COVEY_RANK") == ""
	if !config.UsesSrun() || !inScript || l.signalStep != nil || l.signalReporter() != nil {
		return
	}
	config.Ship, config.Settings.OOB = nil, "stream"
	s := &signalStep{router: tree.Root(config)}
	l.signalStep = s
	s.router.StartAgents([]tree.Target{{Node: 1, Name: l.spec.Self}})
	go func() {
		for range s.router.Inbox.Ready() {
			m := s.router.Inbox.Take()
			s.up.Store(m.Tag != oob.Lost)
			l.post(func() { l.receiveFromSignalStep(m) })
		}
	}()
}

func (l *launcher) receiveFromSignalStep(m oob.Message) {
	if l.spec.Settings.Verbose {
		l.note("listener -> launcher: %v, %d bytes", m.Tag, len(m.Data))
	}
	for _, h := range l.ownHosts() {
		switch m.Tag {
		case oob.Signalled:
			l.send(nodeOf(h), oob.Signalled, oob.AllProcs, m.Data)
		case oob.Interrupted:
			l.hostInterrupted(h, string(m.Data))
		}
	}
}

// stepSignalled takes an agent's report of a signal, which it passes to its own ranks.
func (l *launcher) stepSignalled(from *plan.Host, name []byte) {
	if l.router.Config.UsesSrun() && l.signalStep == nil && from == l.signalReporter() {
		for _, h := range l.ownHosts() {
			l.send(nodeOf(h), oob.Signalled, oob.AllProcs, name)
		}
	}
}

// ownHosts returns the hosts whose agents are inside the launcher.
func (l *launcher) ownHosts() []*plan.Host {
	return slices.DeleteFunc(slices.Clone(l.cluster.Hosts), func(h *plan.Host) bool { return !l.isLocal(h.Name) })
}

// close lets a step that runs end in order. One that Slurm has yet to start ends with the launcher.
func (s *signalStep) close() {
	if s != nil && s.up.Load() {
		s.router.Close()
	}
}
