package observe

import (
	"cmp"
	"fmt"

	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
)

// Forgotten returns an error if the program has started an operation and never finished it.
// A send counts as finished once it is received, which can be told only if allFinished says
// that the job's other ranks will receive no more. Check mode has a stricter rule, in [Faults].
func Forgotten(e *protocol.Engine, allFinished bool) error {
	if e.Settings().Check {
		return nil
	}
	var forgotten, sends []forgottenRequest
	e.Do(func(l progress.Locked) {
		for _, r := range l.Forgotten() {
			op := l.Current(r)
			f := forgottenRequest{r, op.Kind, op.Status, protocol.ContextOf(op.Context())}
			if t := e.Locked(l).Transfer(op); op.Kind != core.Sending {
				forgotten = append(forgotten, f)
			} else if allFinished && t.Peer != nil && int(t.Peer.Proc) < e.Size() && l.Cancel(r) == nil {
				sends = append(sends, f)
			}
		}
	})
	for _, f := range sends {
		if errclass.Of(f.Wait(nil)) == errclass.Cancelled {
			forgotten = append(forgotten, f)
		}
	}
	if len(forgotten) == 0 {
		return nil
	}
	others := ""
	if len(forgotten) > 1 {
		others = fmt.Sprintf(", like %d more", len(forgotten)-1)
	}
	return errclass.Pending.Errorf("%v was started and never finished%s: wait for each request, cancel it or free it (--check names the call)", forgotten[0], others)
}

type forgottenRequest struct {
	progress.Request
	kind    core.Kind
	status  progress.Status
	context *protocol.Context
}

func (f forgottenRequest) String() string {
	text := "a send to"
	switch f.kind {
	case core.Running:
		return "a nonblocking collective"
	case core.Custom:
		return "an access to a file or window"
	case core.Receiving:
		text = "a receive from"
	}
	number := func(name string, n int) string {
		if n < 0 {
			return "any " + name
		}
		return fmt.Sprint(name, " ", n)
	}
	return fmt.Sprintf("%s %s with %s on %s", text, number("rank", f.status.Source), number("tag", f.status.Tag),
		cmp.Or(communicatorOf(f.context).Name, "an unnamed communicator"))
}
