package coll

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/covey-mpi/covey/internal/coll/algorithm"
	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/coll/shm"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
)

func worldContext(e *protocol.Engine) *protocol.Context {
	return e.NewContext(int(e.Self()), group.Range(0, e.Size()), protocol.WorldID, nil)
}

func worldTeam(e *protocol.Engine) *Team { return NewTeam(worldContext(e).Subcontext(1)) }

func memberOf(team *Team) member {
	return member{rank: team.ranks.Rank, size: team.ranks.Size, peers: team.ranks.Peers}
}

// perform does a call in the blocking, nonblocking or persistent form.
func perform(team *Team, c *Call, form int) error {
	switch form % 3 {
	case 0:
		return team.Run(c)
	case 1:
		return team.Start(c).Wait(nil)
	}
	r := team.Init(c)
	defer r.Free()
	if err := r.Start(); err != nil {
		return err
	}
	return r.Wait(nil)
}

func try(t *testing.T, team *Team, s member, tr trial, form int) {
	t.Helper()
	c, verify := tr.prepare(s)
	if err := perform(team, c, form); err != nil {
		t.Fatalf("rank %d: %v: %v", s.rank, tr, err)
	}
	if err := verify(); err != nil {
		t.Fatal(err)
	}
}

// A generator makes random trials. All ranks draw the same, except where they may differ.
type generator struct {
	common, own *rand.Rand
	e           *protocol.Engine
}

func newGenerator(e *protocol.Engine, seed int) generator {
	return generator{rand.New(rand.NewPCG(uint64(seed), uint64(e.Size()))), rand.New(rand.NewPCG(uint64(seed), 99+uint64(e.Self()))), e}
}

func (d generator) trial(kind Kind, length, roots int) trial {
	tr := trial{
		kind: kind, length: length, root: d.common.IntN(roots), wide: d.common.IntN(3) == 0, salt: d.common.IntN(256),
		inPlace: d.own.IntN(3) == 0, strided: d.own.IntN(4) == 0,
	}
	if tr.wide && length > 100 {
		tr.length /= 3
	}
	if length > 100 && d.own.IntN(2) == 0 {
		tr.heap = d.e.Host()
	}
	return tr
}

// forgetPlans makes a change to the team's settings take effect.
func forgetPlans(team *Team) {
	clear(team.recent[:])
	team.local.Engine().Do(func(progress.Locked) { team.fast.Clear() })
}

// lastPlan returns the plan of the only blocking call since forgetPlans, or nil.
func lastPlan(team *Team) *plan.Plan {
	for _, o := range team.recent {
		if o != nil {
			return &o.plan
		}
	}
	return nil
}

// longLength makes collectives take several chunks, without the test taking long.
func longLength(kind Kind, size int) int {
	if (1<<Bcast | 1<<Reduce | 1<<Allreduce | plan.Scans).Has(kind) {
		return 40000/size + 1
	}
	return 20000/size/size + 1
}

func TestEveryAlgorithmEqualsTheModel(t *testing.T) {
	sizes := []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 16, 33}
	if raceDetector { // It makes each rank ten times slower, and races do not depend on the size.
		sizes = []int{2, 5}
	}
	jobtest.Each(t, sizes, func(t *testing.T, e *protocol.Engine) { tryAlgorithms(t, worldTeam(e)) })
}

// tryAlgorithms forces each in turn. Sixteen ranks share a host, where all of them apply.
func tryAlgorithms(t *testing.T, team *Team) {
	size := team.ranks.Size
	for i, a := range algorithm.Intra {
		d, used := newGenerator(team.local.Engine(), i), false
		team.ranks.Forced = &a
		for kind := range NeighborAllgather {
			if !a.Kinds.Has(kind) {
				continue
			}
			for _, length := range []int{0, 1, 7, longLength(kind, size)} {
				if oversubscribed := d.common.IntN(2) == 0; team.main.segment != nil {
					team.main.segment.Oversubscribed = oversubscribed
				}
				forgetPlans(team)
				form := d.own.IntN(2) * min(length, 1) // Only a blocking call leaves its plan to look at.
				try(t, team, memberOf(team), d.trial(kind, length, size), form)
				used = used || form == 0 && lastPlan(team).Algorithm == a.Name
			}
		}
		if !used && a.Kinds != plan.Neighborhood && size == 16 {
			t.Errorf("algorithm %d (%s) was never used", i, a.Name)
		}
	}
}

func TestLongDataTakesManyRoundsInTheSegment(t *testing.T) {
	jobtest.Each(t, []int{2, 3}, func(t *testing.T, e *protocol.Engine) {
		team, d := worldTeam(e), newGenerator(e, 1)
		if team.main.segment == nil {
			return // The rank is alone on its host.
		}
		team.main.segment.Layout = shm.LayoutOf(shm.WorldRegion+1, team.main.segment.Ranks, false)
		for _, team.main.segment.Oversubscribed = range []bool{false, true} {
			forgetPlans(team)
			for kind := range NeighborAllgather {
				try(t, team, memberOf(team), d.trial(kind, 30011, e.Size()), int(kind))
			}
		}
	})
}

func TestRandomCallsInEveryForm(t *testing.T) {
	for _, check := range []bool{false, true} {
		for _, fabric := range jobtest.Fabrics {
			for _, size := range []int{2, 5} {
				t.Run(fmt.Sprintf("check=%v/%s/%d", check, fabric.Name, size), func(t *testing.T) {
					s := settings.Default()
					s.Check = check
					jobtest.Run(t, fabric.Start(t, size, s), func(e *protocol.Engine) {
						team, d := worldTeam(e), newGenerator(e, 2)
						for range 120 {
							kind, length := Kind(d.common.IntN(int(NeighborAllgather))), d.common.IntN(1<<d.common.IntN(11))
							try(t, team, memberOf(team), d.trial(kind, length, size), d.common.IntN(3))
						}
					})
				})
			}
		}
	}
}

func TestIntercommunicators(t *testing.T) {
	jobtest.Each(t, []int{2, 3, 6}, func(t *testing.T, e *protocol.Engine) {
		lower := max(e.Size()*3/8, 1)
		s := member{rank: int(e.Self()), size: lower, peers: e.Size() - lower, firstPeer: lower}
		if s.rank >= lower {
			s = member{rank: s.rank - lower, size: s.peers, first: lower, peers: lower}
		}
		local := NewTeam(e.NewContext(s.rank, group.Range(group.Proc(s.first), s.size), e.ReserveID(), nil))
		team := NewInterTeam(local, e.NewContext(s.rank, group.Range(group.Proc(s.firstPeer), s.peers), e.ReserveID(), nil))
		d := newGenerator(e, 3)
		for _, team.ranks.Checking = range []bool{false, true} {
			forgetPlans(team)
			for kind := range Scan {
				for i, length := range []int{0, 1, 7, 5, longLength(kind, e.Size())} {
					roots := []int{lower, e.Size() - lower}[i%2]
					s.inRootGroup = (s.first == 0) == (i%2 == 0)
					try(t, team, s, d.trial(kind, length, roots), i)
				}
			}
		}
	})
}
