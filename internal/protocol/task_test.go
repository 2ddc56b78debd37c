package protocol_test

import (
	"testing"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
)

// awaiting is a task that ends with a request.
type awaiting struct {
	request  progress.Request
	advances *int
}

func (a awaiting) Advance(l progress.Locked) (moved, done bool, err error) {
	*a.advances++
	done, err = l.Test(a.request, nil)
	return done, done, err
}

func TestManyTasksAreNotAllAdvancedForEachMessage(t *testing.T) {
	const tasks = 2000
	jobtest.Run(t, jobtest.InProcess.Start(t, 1, settings.Default()), func(e *protocol.Engine) {
		r := rank{e.NewContext(0, group.Range(0, 1), protocol.WorldID, nil), t}
		requests, advances := []progress.Request{}, 0
		e.Do(func(l progress.Locked) {
			for tag := range tasks {
				requests = append(requests,
					l.Launch(r.Core(), awaiting{r.StartRecv(l, in(nil, 0, tag)), &advances}),
					r.StartSend(l, out(nil, 0, tag)))
			}
		})
		for _, request := range requests {
			r.must(request.Wait(nil))
		}
		if advances > tasks*tasks/20 {
			t.Errorf("%d tasks were advanced %d times", tasks, advances)
		}
	})
}

// following is an awaiting task that says so.
type following struct{ awaiting }

func (f following) Awaited() progress.Request { return f.request }

func TestManyTasksRestUntilTheirMessagesCome(t *testing.T) {
	const tasks = 1000
	jobtest.Run(t, jobtest.InProcess.Start(t, 1, settings.Default()), func(e *protocol.Engine) {
		r := rank{e.NewContext(0, group.Range(0, 1), protocol.WorldID, nil), t}
		requests, advances := make([]progress.Request, tasks), 0
		e.Do(func(l progress.Locked) {
			for tag := range requests {
				requests[tag] = l.Launch(r.Core(), following{awaiting{r.StartRecv(l, in(nil, 0, tag)), &advances}})
			}
		})
		for tag, request := range requests {
			r.must(r.Send(out(nil, 0, tag)))
			r.must(request.Wait(nil))
		}
		if advances > 3*tasks {
			t.Errorf("%d tasks were advanced %d times", tasks, advances)
		}
	})
}
