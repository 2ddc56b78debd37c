package shm

import (
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport"
)

// A failure is a peer whose pair with this rank could not be mapped.
type failure struct {
	peer  group.Proc
	cause error
}

func (t *Transport) reportFailures() {
	for len(t.failures) > 0 {
		f := t.failures[0]
		t.failures = t.failures[1:]
		t.receiver.Lost(f.peer, f.cause)
	}
}

// unmapped is the link to such a peer. It never has room, so its sender polls, and hears the cause.
type unmapped struct{}

func (unmapped) Limits() transport.Limits             { return (*link)(nil).Limits() }
func (unmapped) Send(*transport.Header, []byte) bool  { return false }
func (unmapped) Reserve(int) []byte                   { return nil }
func (unmapped) Commit(*transport.Header)             {}
func (unmapped) Stream(*transport.Header, []byte) int { return 0 }
func (unmapped) Flush() bool                          { return true }
func (unmapped) Counts() (sent, delivered uint32)     { return 0, 0 }
