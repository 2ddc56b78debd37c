package agent

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/covey-mpi/covey/internal/bootstrap/control"
	"github.com/covey-mpi/covey/internal/launch/oob"
)

// A recorder is a host whose timers go off when the test says so.
type recorder struct {
	sent      []string
	delivered int
	timers    []func()
}

func (r *recorder) Deliver(oob.Message)             { r.delivered++ }
func (r *recorder) After(_ time.Duration, f func()) { r.timers = append(r.timers, f) }

func (r *recorder) Send(m oob.Message) {
	messages := []oob.Message{m}
	if m.Tag == oob.Batch || m.Tag == oob.BulkBatch {
		messages, _ = oob.Unbatch(m)
	}
	var text string
	for _, m := range messages {
		text += fmt.Sprintf("[%v %d]", m.Tag, m.Proc)
	}
	r.sent = append(r.sent, text)
}

func (r *recorder) expect(t *testing.T, want ...string) {
	t.Helper()
	if !slices.Equal(r.sent, want) {
		t.Errorf("the launcher got %q, not %q", r.sent, want)
	}
	r.sent = nil
}

func twoRanks() (*Proxy, *recorder) {
	host := &recorder{}
	p := NewProxy(host)
	p.Expect(&StartRequest{Programs: []Program{{}}, Ranks: []Rank{{Proc: 0}, {Proc: 1, Rank: 1}}})
	return p, host
}

func TestReportsWaitForTheHostsOtherRanks(t *testing.T) {
	p, host := twoRanks()
	p.Report(oob.Started, 0, nil)
	p.ServeControl(0, control.Message{Tag: control.TagHello, ID: 1})
	p.ServePMI(0, "cmd=init pmi_version=1")
	if host.expect(t); host.delivered != 2 {
		t.Errorf("the rank got %d answers", host.delivered)
	}
	p.Report(oob.Started, 1, nil)
	host.expect(t, "[started 0][control 0][joined 0][started 1]")
	p.ServePMI(0, "cmd=finalize")
	for proc := range int32(2) {
		p.Report(oob.Exited, proc, []byte{0})
		p.Report(oob.Drained, proc, nil)
	}
	host.expect(t, "[finalized 0][exited 0][exited 1]", "[drained 0][drained 1]")
	if len(p.jobs)+len(p.ranks) > 0 {
		t.Error("the job is not forgotten")
	}
}

func TestReportsAreNeitherOvertakenNorKeptForEver(t *testing.T) {
	p, host := twoRanks()
	p.Report(oob.Started, 0, nil)
	p.Report(oob.Stdout, 0, nil)
	host.expect(t, "[started 0]", "[stdout 0]")
	p.ServePMI(0, "cmd=finalize")
	host.timers[len(host.timers)-1]()
	host.expect(t, "[finalized 0]")
	p.Report(oob.Exited, 0, []byte{1})
	host.expect(t, "[exited 0]")
}

func TestASurveyIsAnsweredInOneMessage(t *testing.T) {
	p, host := twoRanks()
	p.Receive(oob.NewBatch([]oob.Message{{Tag: oob.Control, Proc: 0}, {Tag: oob.Control, Proc: 1}, {Tag: oob.Control, Proc: 2}}))
	for proc := range int32(host.delivered) {
		p.ServeControl(proc, control.Message{Tag: control.TagReply, ID: 1})
	}
	host.expect(t, "[control 0][control 1]")
}

// On another host, a peer that has lost the rank would otherwise be first to fail.
func TestAnExitWithoutFinalisingIsReportedAtOnce(t *testing.T) {
	p, host := twoRanks()
	p.ServePMI(0, "cmd=init pmi_version=1")
	p.Report(oob.Exited, 0, []byte{0})
	host.expect(t, "[joined 0]", "[exited 0]")
	p.ServePMI(1, "cmd=init pmi_version=1")
	p.ServePMI(1, "cmd=finalize")
	p.Report(oob.Exited, 1, []byte{0})
	host.expect(t)
}
