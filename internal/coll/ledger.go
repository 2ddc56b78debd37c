package coll

import (
	"errors"
	"math/bits"
	"slices"

	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/ulfm"
)

// Ranks compare their calls when data arrives. If each only sends, as when all name themselves
// root, none can tell. So each team also keeps a tally of its calls. Its rank 0 counts that
// against the others', and if all teams agree, the job's ledgers add up to zero.

// A tally has the number of a team's calls of each kind, and a hash of their roots.
type tally [plan.NumKinds]struct{ calls, roots uint64 }

func (t *tally) add(c *Call) {
	if c.Kind < plan.NumKinds {
		if t[c.Kind].calls++; c.Root != 0 {
			t[c.Kind].roots += scramble(uint64(c.Root))
		}
	}
}

// scramble keeps zero, so a team that was never used counts for nothing.
func scramble(x uint64) uint64 {
	high, low := bits.Mul64(x*0x9e3779b97f4a7c15, x^0xc2b2ae3d27d4eb4f)
	return high ^ low
}

// Sums are a rank's ledger as numbers, to be added up over its job.
type Sums struct {
	// Unsure counts the ranks on which a collective has failed, is pending or may have been skipped. The program
	// knows of those, and the ranks may differ in what followed.
	Unsure        uint64
	World, Others tally
}

// A ledger has the tallies of one rank's teams. The engine's lock guards it.
type ledger struct {
	freed Sums
	live  map[*Team]bool
}

func ledgerOf(_ progress.Locked, e *protocol.Engine) *ledger {
	if e.Collectives == nil {
		e.Collectives = &ledger{live: map[*Team]bool{}}
	}
	return e.Collectives.(*ledger)
}

func (l *ledger) noteFailure() { l.freed.Unsure = 1 }

// remove keeps the tally of a team that is freed.
func (l *ledger) remove(t *Team) {
	if l.live[t] {
		delete(l.live, t)
		l.freed.add(t)
	}
}

func (s *Sums) add(t *Team) {
	if t.remote != nil || t.local.Engine().SpansJobs(t.local.Peers()) {
		return
	}
	sums, weight := &s.Others, uint64(1)
	if t.local.ID().Base() == protocol.WorldID {
		sums = &s.World
	}
	if t.ranks.Rank == 0 {
		weight -= uint64(t.ranks.Size)
	}
	for kind, own := range &t.tally {
		if sums[kind].calls += weight * scramble(own.calls); plan.Rooted.Has(Kind(kind)) {
			sums[kind].roots += weight * scramble(own.roots)
		}
	}
}

// SumsOf returns the ledger of a rank whose program has finished.
func SumsOf(e *protocol.Engine) (s Sums) {
	e.Do(func(l progress.Locked) {
		own := ledgerOf(l, e)
		if s = own.freed; len(l.PendingTasks()) > 0 || ulfm.Disrupted(l, e) {
			s.Unsure = 1
		}
		for t := range own.live {
			s.add(t)
		}
	})
	return s
}

// Add adds the sums of other ranks.
func (s *Sums) Add(other *Sums) {
	s.Unsure += other.Unsure
	s.World.addAll(&other.World)
	s.Others.addAll(&other.Others)
}

func (t *tally) addAll(other *tally) {
	for kind := range t {
		t[kind].calls += other[kind].calls
		t[kind].roots += other[kind].roots
	}
}

// Disagreement returns an error if the sums of a whole job show that its ranks disagreed.
func (s *Sums) Disagreement() error {
	if s.Unsure != 0 {
		return nil
	}
	return errors.Join(slices.Concat(s.World.disagreements("MPI_COMM_WORLD"), s.Others.disagreements("a communicator other than the world"))...)
}

func (t *tally) disagreements(where string) (errs []error) {
	for kind, sum := range t {
		what := "with different roots"
		if sum.calls != 0 {
			what = "a different number of times"
		} else if sum.roots == 0 {
			continue
		}
		errs = append(errs, errclass.NotSame.Errorf("the ranks disagreed: they called %v %s on %s (--check names the call)", Kind(kind), what, where))
	}
	return errs
}
