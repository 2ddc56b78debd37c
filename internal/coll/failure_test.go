package coll

import (
	"errors"
	"testing"

	"github.com/covey-mpi/covey/internal/coll/shm"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/internal/ulfm"
)

func TestAFailedTeamGivesBackItsRegions(t *testing.T) {
	const absent = 2 // It joins none of the collectives that fail.
	s := settings.Default()
	s.Survive = true
	for name, fail := range map[string]func(*Team){
		"revoked": func(team *Team) { ulfm.Revoke(team.local) },
		"concurrent calls": func(team *Team) {
			team.local.Engine().Do(func(l progress.Locked) {
				team.ReportConcurrentCalls(l, 0)
				ulfm.Abandon(l, team.local, ConcurrentCallsError(0))
			})
		},
		"killed": func(team *Team) { ulfm.MarkFailed(team.local.Engine(), absent, errors.New("killed")) },
	} {
		t.Run(name, func(t *testing.T) {
			jobtest.Run(t, jobtest.InProcess.Start(t, 3, s), func(e *protocol.Engine) {
				team, signals := anotherTeam(e), e.NewContext(int(e.Self()), group.Range(0, 3), e.ReserveID(), nil)
				ulfm.Register(team.local, 1, 0)
				for range firstSetup + 2 {
					try(t, team, memberOf(team), trial{kind: Barrier}, 0)
				}
				if team.main.segment == nil {
					t.Error("the team has no segment")
				}
				ranks := 3
				if meet(t, signals, ranks); name == "killed" {
					ranks--
				}
				switch {
				case team.ranks.Rank != absent:
					failPending(t, team, fail)
				case name == "killed":
					return
				default:
					team.Free()
				}
				if meet(t, signals, ranks); regionInUse(e, shm.WorldRegion+1) {
					t.Errorf("the region of rank %d is still held", team.ranks.Rank)
				}
			})
		})
	}
}

// failPending fails and frees a team with one collective on the segment, and others behind it.
func failPending(t *testing.T, team *Team, fail func(*Team)) {
	pending := []progress.Request{team.Start(&Call{Kind: Barrier}), team.Start(&Call{Kind: Barrier})}
	team.Decline(errclass.Arg.Errorf("a bad argument"))
	fail(team)
	pending = append(pending, team.Start(&Call{Kind: Barrier}))
	team.Free()
	for _, r := range pending {
		if r.Wait(nil) == nil {
			t.Error("a barrier succeeded without one rank")
		}
	}
}

// meet is a barrier of the first n ranks of c, by messages.
func meet(t *testing.T, c *protocol.Context, n int) {
	for rank := range n {
		if err := c.Sendrecv(&protocol.Outgoing{Dest: (c.Rank() + rank) % n}, &protocol.Incoming{Source: (c.Rank() + n - rank) % n}, new(progress.Status)); err != nil {
			t.Error(err)
		}
	}
}
