package coll

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/settings"
)

func worldContext(e *engine.Engine) *engine.Context {
	return e.NewContext(int(e.Self()), group.Range(0, e.Size()), engine.WorldID, nil)
}

func worldTeam(e *engine.Engine) *Team { return NewTeam(worldContext(e).Plane(1)) }

func seatIn(team *Team) seat { return seat{rank: team.rank, size: team.size, peers: team.peers} }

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

func try(t *testing.T, team *Team, s seat, tr trial, form int) {
	t.Helper()
	c, verify := tr.prepare(s)
	if err := perform(team, c, form); err != nil {
		t.Fatalf("rank %d: %v: %v", s.rank, tr, err)
	}
	if err := verify(); err != nil {
		t.Fatal(err)
	}
}

// dice makes trials. All ranks roll the same, except where they may differ.
type dice struct {
	common, own *rand.Rand
	e           *engine.Engine
}

func newDice(e *engine.Engine, seed int) dice {
	return dice{rand.New(rand.NewPCG(uint64(seed), uint64(e.Size()))), rand.New(rand.NewPCG(uint64(seed), 99+uint64(e.Self()))), e}
}

func (d dice) trial(kind Kind, length, roots int) trial {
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

// force has the team use a for its kinds, wherever it can. It reports the uses.
func force(team *Team, a algorithm) (uses *int) {
	uses, emit := new(int), a.emit
	a.pays, a.emit = nil, func(p *planner) { *uses++; emit(p) }
	team.algorithms = append([]algorithm{a}, intraAlgorithms...)
	clear(team.recent[:])
	return uses
}

// longLength makes collectives take several chunks, without the test taking long.
func longLength(kind Kind, size int) int {
	if (1<<Bcast | 1<<Reduce | 1<<Allreduce | scans).has(kind) {
		return 40000/size + 1
	}
	return 20000/size/size + 1
}

func TestEveryAlgorithmEqualsTheModel(t *testing.T) {
	sizes := []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 16, 33}
	if raceDetector { // It makes each rank ten times slower, and races do not depend on the size.
		sizes = []int{2, 5}
	}
	jobtest.Each(t, sizes, func(t *testing.T, e *engine.Engine) {
		team, size := worldTeam(e), e.Size()
		// Odd teams are dealt round three hosts, and the others fill hosts in order.
		hosts := place(size, func(rank int) int { return []int{rank / 4, rank % 3}[size%2] })
		team.placement = func() *placement { return hosts }
		for i, a := range intraAlgorithms {
			d, uses := newDice(e, i), force(team, a)
			for kind := range NeighborAllgather {
				if !a.kinds.has(kind) {
					continue
				}
				for _, length := range []int{0, 1, 7, longLength(kind, size)} {
					if crowded := d.common.IntN(2) == 0; team.main.board != nil {
						team.main.board.crowded = crowded
					}
					try(t, team, seatIn(team), d.trial(kind, length, size), d.own.IntN(2))
				}
			}
			if *uses == 0 && a.kinds != neighborly && size == 16 {
				t.Errorf("algorithm %d (%s) was never used", i, a.name)
			}
		}
	})
}

func TestLongDataTakesManyRoundsOnTheBoard(t *testing.T) {
	jobtest.Each(t, []int{2, 3}, func(t *testing.T, e *engine.Engine) {
		team, d := worldTeam(e), newDice(e, 1)
		if team.main.board == nil {
			return // The ranks are on several hosts.
		}
		team.main.board.stock(plotSize)
		for _, team.main.board.crowded = range []bool{false, true} {
			clear(team.recent[:])
			for kind := range NeighborAllgather {
				try(t, team, seatIn(team), d.trial(kind, 30011, e.Size()), int(kind))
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
					jobtest.Run(t, fabric.Start(t, size, s), func(e *engine.Engine) {
						team, d := worldTeam(e), newDice(e, 2)
						for range 120 {
							kind, length := Kind(d.common.IntN(int(NeighborAllgather))), d.common.IntN(1<<d.common.IntN(11))
							try(t, team, seatIn(team), d.trial(kind, length, size), d.common.IntN(3))
						}
					})
				})
			}
		}
	}
}

func TestIntercommunicators(t *testing.T) {
	jobtest.Each(t, []int{2, 3, 6}, func(t *testing.T, e *engine.Engine) {
		lower := max(e.Size()*3/8, 1)
		s := seat{rank: int(e.Self()), size: lower, peers: e.Size() - lower, firstPeer: lower}
		if s.rank >= lower {
			s = seat{rank: s.rank - lower, size: s.peers, first: lower, peers: lower}
		}
		local := NewTeam(e.NewContext(s.rank, group.Range(group.Proc(s.first), s.size), e.ReserveID(), nil))
		team := NewInterTeam(local, e.NewContext(s.rank, group.Range(group.Proc(s.firstPeer), s.peers), e.ReserveID(), nil))
		d := newDice(e, 3)
		for _, team.checking = range []bool{false, true} {
			clear(team.recent[:])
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
