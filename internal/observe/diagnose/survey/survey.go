// Package survey lets the ranks of a job collect each other's statuses, where no launcher does.
//
// A question is about a range of ranks, and goes to the first of them. That one answers for
// itself, and divides the others among a few more. So the ranks form a tree, whose connections
// are made when a question first needs them. None of this passes through the engine.
package survey

import (
	"context"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/covey-mpi/covey/internal/observe/diagnose"
)

const (
	fanout = 8
	// tableTime bounds a [Member.Table]. Each level of the tree keeps relayTime of it, to pass
	// its answers up.
	tableTime, relayTime = 8 * time.Second, 250 * time.Millisecond
	// maxSilent bounds the connections that a table keeps open to ranks that may be stopped.
	maxSilent = 2 * fanout
)

// A Config describes a rank to its survey.
type Config struct {
	Rank, Size int
	// Status describes this rank.
	Status func(diagnose.Depth) diagnose.Status
	// Dial returns an authenticated connection, whose other end a rank gives to [Member.Serve].
	Dial func(ctx context.Context, rank int) (net.Conn, error)
}

// A Member is one rank's part in the survey. It does nothing until it is asked.
type Member struct {
	config Config
	ctx    context.Context // ends at Close
	cancel context.CancelFunc

	// The idle connections: to each child, and to the rank that was last asked alone.
	children [fanout]atomic.Pointer[link]
	single   atomic.Pointer[link]
	silent   chan struct{} // a semaphore of maxSilent
}

// New returns the member that config describes.
func New(config Config) *Member {
	m := &Member{config: config, silent: make(chan struct{}, maxSilent)}
	m.ctx, m.cancel = context.WithCancel(context.Background())
	return m
}

// Close closes the connections, and so ends all questions. It waits for nothing.
func (m *Member) Close() { m.cancel() }

// A span is the ranks from First up to End, without End.
type span struct{ First, End int }

func (s span) len() int { return s.End - s.First }

// subtrees divides all ranks but the first evenly.
func (s span) subtrees() []span {
	first, n := s.First+1, s.len()-1
	parts := make([]span, min(fanout, n))
	for i := range parts {
		parts[i] = span{first + i*n/len(parts), first + (i+1)*n/len(parts)}
	}
	return parts
}

// gather calls ask for all subtrees at once, and joins the results in order.
func (s span) gather(ask func(child int, subtree span) []diagnose.Status) []diagnose.Status {
	subtrees := s.subtrees()
	results := make([][]diagnose.Status, len(subtrees))
	var asking sync.WaitGroup
	for i, subtree := range subtrees {
		asking.Go(func() { results[i] = ask(i, subtree) })
	}
	asking.Wait()
	return slices.Concat(results...)
}

// noAnswer is a list of one rank that has not answered, and so is not stuck.
func noAnswer(rank int) []diagnose.Status {
	return []diagnose.Status{{Process: diagnose.Process{Rank: rank}, State: diagnose.NoAnswer}}
}
