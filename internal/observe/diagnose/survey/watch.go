package survey

import (
	"slices"
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/observe/diagnose"
	"github.com/covey-mpi/covey/internal/settings"
)

// Watch looks for a deadlock, until it has called end or the member is closed. It is for rank 0.
func (m *Member) Watch(s *settings.Settings, notice, end func(text string)) {
	diagnose.NewWatcher(watched{m, notice, end}, s).Run(m.ctx.Done())
}

// watched is a [diagnose.Job] that the first of its ranks watches.
type watched struct {
	*Member
	notice, end func(text string)
}

func (w watched) Ask(_, rank int) diagnose.Status {
	if rank == w.config.Rank {
		return w.config.Status(diagnose.Brief)
	}
	return w.ask(&w.single, question{Ranks: span{rank, rank + 1}, Depth: diagnose.Brief})[0]
}

func (w watched) AskAll(depth diagnose.Depth) []diagnose.Status {
	return w.snapshot(span{0, w.config.Size}, depth)
}

func (w watched) Ended(uint64) bool  { return false }
func (w watched) Notice(text string) { w.notice(text) }
func (w watched) End(text string)    { w.end(text) }

func active(s diagnose.Status) bool { return !s.Stuck }

// snapshot returns the statuses of this rank's subtree, up to the first that is not stuck. So a
// rank that computes asks nobody. It waits for a stopped rank as long as that takes.
func (m *Member) snapshot(ranks span, depth diagnose.Depth) []diagnose.Status {
	// Its own comes first, or the census would see the threads that ask the children.
	all := []diagnose.Status{m.config.Status(depth)}
	if active(all[0]) {
		return all
	}
	all = append(all, ranks.gather(func(child int, subtree span) []diagnose.Status {
		return m.ask(&m.children[child], question{Ranks: subtree, Depth: depth})
	})...)
	if i := slices.IndexFunc(all, active); i >= 0 {
		return all[:i+1]
	}
	return all
}

// ask asks for a snapshot, over the connection in idle if that is to the right rank, and leaves
// the connection there.
func (m *Member) ask(idle *atomic.Pointer[link], q question) []diagnose.Status {
	rank := q.Ranks.First
	l := idle.Swap(nil)
	if l == nil || l.rank != rank {
		l.close()
		if l = m.dial(m.ctx, rank); l == nil {
			return noAnswer(rank)
		}
	}
	if l.send(q) == nil {
		if all, err := readAnswer(l.conn, q); err == nil {
			idle.Swap(l).close()
			return all
		}
	}
	l.close()
	return noAnswer(rank)
}
