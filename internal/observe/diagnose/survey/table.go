package survey

import (
	"context"
	"time"

	"github.com/covey-mpi/covey/internal/observe/diagnose"
)

// Table returns the status of each rank, within seconds. It goes round those that do not
// answer, so any rank can call it while others are stopped. It keeps no connection.
func (m *Member) Table(depth diagnose.Depth) []diagnose.Status {
	ctx, cancel := context.WithTimeout(m.ctx, tableTime)
	defer cancel()
	return m.delegate(ctx, span{0, m.config.Size}, depth)
}

// table returns the rows of this rank's subtree.
func (m *Member) table(q question) []diagnose.Status {
	ctx, cancel := context.WithTimeout(m.ctx, q.Limit)
	defer cancel()
	// Naming a call site can be slow, and must not cost the other rows.
	own := make(chan []diagnose.Status, 2)
	go func() { own <- []diagnose.Status{m.config.Status(q.Depth)} }()
	defer context.AfterFunc(ctx, func() { own <- noAnswer(q.Ranks.First) })()
	others := m.delegateSubtrees(ctx, q.Ranks, q.Depth)
	return append(<-own, others...)
}

func (m *Member) delegateSubtrees(ctx context.Context, ranks span, depth diagnose.Depth) []diagnose.Status {
	return ranks.gather(func(_ int, subtree span) []diagnose.Status { return m.delegate(ctx, subtree, depth) })
}

// delegate has the first of some ranks collect their rows, or else does that in its place.
func (m *Member) delegate(ctx context.Context, ranks span, depth diagnose.Depth) (rows []diagnose.Status) {
	deadline, _ := ctx.Deadline()
	if time.Until(deadline) <= relayTime || ctx.Err() != nil {
		for rank := ranks.First; rank < ranks.End; rank++ {
			rows = append(rows, noAnswer(rank)...)
		}
		return rows
	}
	if l, q := m.beginTable(ctx, ranks, depth); l != nil {
		_ = l.conn.SetDeadline(deadline) // The read tells of a closed socket.
		rows, err := readAnswer(l.conn, q)
		if l.close(); err == nil {
			return rows
		}
	}
	return append(noAnswer(ranks.First), m.delegateSubtrees(ctx, ranks, depth)...)
}

// beginTable asks the first of some ranks for their rows. The link is nil unless that has
// acknowledged the question in time.
func (m *Member) beginTable(ctx context.Context, ranks span, depth diagnose.Depth) (*link, question) {
	select {
	case m.silent <- struct{}{}:
		defer func() { <-m.silent }()
	case <-ctx.Done():
		return nil, question{}
	}
	deadline, _ := ctx.Deadline()
	ctx, cancel := context.WithTimeout(ctx, diagnose.ReplyTimeout)
	defer cancel()
	l := m.dial(ctx, ranks.First)
	if l == nil {
		return nil, question{}
	}
	q := question{Ranks: ranks, Depth: depth, Limit: max(time.Until(deadline)-relayTime, 1)}
	replyBy, _ := ctx.Deadline()
	if l.conn.SetDeadline(replyBy) != nil || l.send(q) != nil {
		l.close()
		return nil, question{}
	}
	return l, q
}
