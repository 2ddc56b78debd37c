package protocol_test

import (
	"testing"
	"time"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
)

// played hands f the ranks of a job, so that it knows which of them are away.
func played(t *testing.T, size int, s settings.Settings, f func(ranks []rank)) {
	for _, fabric := range []jobtest.Fabric{jobtest.InProcess, jobtest.Shared} {
		t.Run(fabric.Name, func(t *testing.T) {
			var ranks []rank
			for i, j := range fabric.Start(t, size, s) {
				defer j.Engine.Close()
				ranks = append(ranks, rank{j.Engine.NewContext(i, group.Range(0, size), protocol.WorldID, nil), t})
			}
			f(ranks)
		})
	}
}

// doomed returns a send to rank 1 whose cancel that rank has yet to judge.
func (r rank) doomed() progress.Request {
	request := r.Isend(&protocol.Outgoing{Data: datatype.Bytes(nil), Dest: 1, Mode: protocol.Synchronous})
	r.must(request.Cancel())
	return request
}

// rounds of a pause each give a woken goroutine time enough on any machine.
const (
	rounds = 1000
	pause  = 10 * time.Millisecond
)

func TestOccasionalTestsWakeAPeerThatIsAway(t *testing.T) {
	played(t, 2, settings.Default(), func(ranks []rank) {
		r := ranks[0]
		request := r.doomed()
		for range rounds {
			if complete, err := request.Test(nil); complete {
				r.wants(err, errclass.Cancelled)
				return
			}
			time.Sleep(pause)
		}
		r.t.Fatal("the verdict never came")
	})
}

func TestASendMovesWhileBothRanksAreAway(t *testing.T) {
	for _, persistent := range []bool{false, true} {
		played(t, 2, settings.Default(), func(ranks []rank) {
			r, m := ranks[1], out([]byte{7}, 1, 0)
			receive := r.Irecv(in(make([]byte, 1), 0, 0))
			if m.Mode = protocol.Synchronous; persistent {
				r.must(ranks[0].SendInit(m).Start())
			} else {
				ranks[0].Isend(m)
			}
			complete := false
			for i := 0; i < rounds && !complete; i++ {
				time.Sleep(pause)
				r.Engine().Do(func(l progress.Locked) { complete, _ = l.Test(receive, nil) }) // It does not poll.
			}
			if !complete {
				r.t.Error("the message never came")
			}
		})
	}
}

// A bustle is a task that always has something to do, until its deadline.
type bustle struct{ deadline time.Time }

func (b *bustle) Advance(progress.Locked) (moved, done bool, err error) {
	return true, time.Now().After(b.deadline), nil
}

func TestAWaitAmidOtherWorkWakesAPeerThatIsAway(t *testing.T) {
	played(t, 2, settings.Default(), func(ranks []rank) {
		r := ranks[0]
		work := r.Launch(&bustle{time.Now().Add(rounds * pause)})
		r.wants(r.doomed().Wait(nil), errclass.Cancelled)
		if complete, _ := work.Test(nil); complete {
			r.t.Error("the verdict came only once the other work was over")
		}
	})
}

func TestASenderThatNeverPollsIsThrottled(t *testing.T) {
	s := settings.Default()
	s.EagerBudget = 1 << 10
	played(t, 2, s, func(ranks []rank) {
		sender, receiver := ranks[0], ranks[1]
		send := sender.SendInit(out(pattern(s.EagerBudget, 0), 1, 0))
		for range rounds {
			sender.must(send.Start())
			complete, err := send.Test(nil)
			if sender.must(err); !complete {
				return
			}
			_, err = receiver.Iprobe(0, 1, nil)
			receiver.must(err)
			time.Sleep(pause)
		}
		sender.t.Fatalf("the receiver holds %d times its budget", rounds)
	})
}

func TestASenderHearsThatItsReceiverHasCaughtUp(t *testing.T) {
	s := settings.Default()
	s.EagerBudget = 1 << 10
	played(t, 2, s, func(ranks []rank) {
		sender, receiver := ranks[0], ranks[1]
		sender.must(sender.Send(out(pattern(s.EagerBudget, 0), 1, 0)))
		receiver.must(receiver.Probe(0, 0, nil))
		receiver.must(receiver.Send(out(nil, 0, 0))) // It follows the order to send only envelopes.
		sender.must(sender.Recv(in(nil, 1, 0), nil))
		time.Sleep(pause) // The sender's background goroutine goes back to sleep.
		receiver.must(receiver.Recv(in(make([]byte, s.EagerBudget), 0, 0), nil))
		if complete, _ := sender.Isend(out(nil, 1, 1)).Test(nil); !complete {
			sender.t.Error("a small send waits for its receive")
		}
	})
}
