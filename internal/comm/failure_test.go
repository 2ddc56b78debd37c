package comm

import (
	"errors"
	"testing"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/ulfm"
)

func wantClass(t *testing.T, what string, err error, class errclass.Class) {
	t.Helper()
	if errclass.Of(err) != class {
		t.Errorf("%s: got %v, want %q", what, err, class)
	}
}

func TestRevokingEndsWhatWaitsAndWhatFollows(t *testing.T) {
	jobtest.Each(t, []int{2, 5}, func(t *testing.T, e *protocol.Engine) {
		c, barrier := World(e), &coll.Call{Kind: coll.Barrier}
		next := (c.Rank() + 1) % c.Size()
		pending := []progress.Request{
			c.P2P.Irecv(&protocol.Incoming{Source: protocol.AnySource, Tag: 1}),
			c.P2P.Isend(&protocol.Outgoing{Dest: next, Mode: protocol.Synchronous}),
			c.P2P.Isend(&protocol.Outgoing{Dest: next, Data: datatype.Bytes(make([]byte, 2<<20))}),
		}
		if c.Rank() == 1 {
			wantClass(t, "revoke", c.Revoke(), errclass.Success)
		}
		wantClass(t, "barrier", c.Team.Run(barrier), errclass.Revoked)
		for _, r := range pending {
			wantClass(t, "pending", r.Wait(nil), errclass.Revoked)
		}
		wantClass(t, "send", c.P2P.Send(&protocol.Outgoing{Dest: next}), errclass.Revoked)
		wantClass(t, "probe", c.P2P.Probe(next, 0, nil), errclass.Revoked)
		wantClass(t, "second barrier", c.Team.Run(barrier), errclass.Revoked)
		if flags, err := c.Agree(^(1 << c.Rank())); err != nil || ^flags != 1<<c.Size()-1 || !ulfm.Revoked(c.P2P) {
			t.Errorf("agreed on %b: %v", flags, err)
		}
		again, err := c.Shrink()
		if err != nil || again.Size() != c.Size() {
			t.Fatal(again, err)
		}
		wantClass(t, "barrier after shrinking", again.Team.Run(barrier), errclass.Success)
	})
}

func TestAnIntercommunicatorAgreesAndShrinks(t *testing.T) {
	const dead = 7
	jobtest.Each(t, []int{8}, func(t *testing.T, e *protocol.Engine) {
		world := World(e)
		color := world.Rank() % 2
		side, err := world.Split(color, 0)
		if err != nil {
			t.Fatal(err)
		}
		for range world.Rank() {
			e.ReserveID() // With ids that all differ, a proposal takes several frames.
		}
		c, err := side.Intercomm(0, world, 1-color, 0)
		if err != nil {
			t.Fatal(err)
		}
		if flags, err := c.Agree(1 << color); err != nil || flags != 2>>color {
			t.Errorf("agreed on %b: %v", flags, err)
		}
		if world.Rank() == dead {
			return
		}
		ulfm.MarkFailed(e, dead, errors.New("killed"))
		wantClass(t, "barrier", c.Team.Run(&coll.Call{Kind: coll.Barrier}), errclass.ProcFailed)
		shrunk, err := c.Shrink()
		if err != nil || shrunk.Size() != 4-color || shrunk.Remote().Size() != 3+color {
			t.Fatal(shrunk, err)
		}
		wantClass(t, "barrier after shrinking", shrunk.Team.Run(&coll.Call{Kind: coll.Barrier}), errclass.Success)
	})
}
