package launch

import (
	"errors"
	"fmt"
	"os"

	"github.com/covey-mpi/covey/internal/launch/console"
	"github.com/covey-mpi/covey/internal/launch/oob"
	"github.com/covey-mpi/covey/internal/launch/tree"
)

// A Machine is a launcher without its loop, signals and timers, for a caller that provides the
// agents and brings their messages. It is for one goroutine.
type Machine struct{ l *launcher }

// NewMachine submits the job of a spec, none of whose hosts may be this one.
func NewMachine(spec *Spec, agents Agents) (Machine, error) {
	l := newLauncher(spec)
	first, err := l.cluster.Map(spec.Programs)
	if err != nil {
		return Machine{}, err
	}
	l.router, l.agents = tree.Root(spec.TreeConfig()), agents
	l.console = console.New(console.Options{Stdout: os.Stdout, Stderr: os.Stderr, Failed: func(error) {}})
	l.submit(&job{Job: first})
	return Machine{l}, nil
}

// Receive handles a message from an agent.
func (m Machine) Receive(message oob.Message) { m.l.receive(message) }

// Close returns an error unless every rank has ended well.
func (m Machine) Close() error {
	<-m.l.console.Close("")
	if m.l.abortCause != nil {
		return errors.New(m.l.abortCause.cause)
	}
	if len(m.l.ranks) > 0 {
		return fmt.Errorf("%d ranks have not ended", len(m.l.ranks))
	}
	return nil
}
