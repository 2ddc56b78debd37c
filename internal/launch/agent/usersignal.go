package agent

import (
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/covey-mpi/covey/internal/launch/child"
)

// mergeWindow is how long the copies of one signal may take to arrive.
const mergeWindow = 500 * time.Millisecond

// A route is a way by which a signal for the job reaches a host.
type route int

const (
	viaLauncher route = iota
	viaAgent          // this one, or that of a step which listens for this host
	direct            // to every process, the ranks included
	routes
)

// A signalRelay gives a host's ranks each SIGUSR1 and SIGUSR2 once. Depending on its
// setup, a batch system signals the launcher, the agents, both, or every process.
type signalRelay struct {
	deliver func(syscall.Signal)

	mu      sync.Mutex
	pending []*pendingSignal
}

// A pendingSignal is one signal, and the routes by which it has come so far.
type pendingSignal struct {
	signal syscall.Signal
	seen   [routes]bool
}

func isUserSignal(sig syscall.Signal) bool { return sig == syscall.SIGUSR1 || sig == syscall.SIGUSR2 }

func (r *signalRelay) receive(sig syscall.Signal, by route) {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.pending, func(a *pendingSignal) bool { return a.signal == sig && !a.seen[by] })
	if i < 0 {
		i, r.pending = len(r.pending), append(r.pending, &pendingSignal{signal: sig})
		time.AfterFunc(mergeWindow, r.deliverOldest)
	}
	r.pending[i].seen[by] = true
}

func (r *signalRelay) deliverOldest() {
	r.mu.Lock()
	a := r.pending[0]
	r.pending = r.pending[1:]
	r.mu.Unlock()
	if !a.seen[direct] {
		r.deliver(a.signal)
	}
}

// watchDirect detects signals that reach the ranks directly: it keeps an idle child, started
// like a rank, which they kill. The child ends with this process.
func (r *signalRelay) watchDirect() {
	for {
		sentinel := exec.Command("/bin/sh", "-c", "read line")
		sentinel.SysProcAttr = child.Attributes(0)
		if _, err := sentinel.StdinPipe(); err != nil || sentinel.Start() != nil {
			return
		}
		_ = sentinel.Wait() // its status says more
		status := sentinel.ProcessState.Sys().(syscall.WaitStatus)
		if !status.Signaled() {
			return
		}
		if isUserSignal(status.Signal()) {
			r.receive(status.Signal(), direct)
		}
	}
}
