package agent

import (
	"strconv"
	"sync"
	"time"

	"github.com/covey-mpi/covey/internal/bootstrap/control"
	"github.com/covey-mpi/covey/internal/bootstrap/pmi1"
	"github.com/covey-mpi/covey/internal/launch/oob"
)

// A Host is what a [Proxy] acts on. No method may block, or call the proxy before it returns.
type Host interface {
	// Send sends a message to the launcher.
	Send(oob.Message)
	// Deliver writes a message's data to the processes that it names.
	Deliver(oob.Message)
	// After calls f when d has passed.
	After(d time.Duration, f func())
}

// A Proxy is the part of an agent that stands between its ranks and the launcher. It answers
// what they ask while they join, and sums up their reports. It does no I/O, and is safe from
// many goroutines.
type Proxy struct {
	host Host

	mu      sync.Mutex
	reports reports
	jobs    map[string]*localJob
	ranks   map[int32]localRank
	asked   map[int32]bool // the ranks that owe the launcher a reply
	inMPI   map[int32]bool // the ranks that have joined and not finalised, whose exit is a failure
}

// A localJob is a job's part on this host.
type localJob struct {
	name                  string
	pmi                   *pmi1.Proxy
	hello                 []byte
	unstarted, unfinished int
}

type localRank struct {
	job  *localJob
	rank int
}

// NewProxy returns the proxy of a host.
func NewProxy(host Host) *Proxy {
	p := &Proxy{host: host, jobs: map[string]*localJob{}, ranks: map[int32]localRank{}, asked: map[int32]bool{}, inMPI: map[int32]bool{}}
	p.reports = reports{up: host.Send, flushLater: func() { host.After(holdTime, p.flush) }}
	return p
}

func (p *Proxy) flush() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reports.flush()
}

// Expect prepares for the ranks of a request.
func (p *Proxy) Expect(request *StartRequest) {
	p.mu.Lock()
	defer p.mu.Unlock()
	j := &localJob{name: request.PMI.Name, hello: request.Hello, unstarted: len(request.Ranks), unfinished: len(request.Ranks)}
	appNums, procs := map[int]int{}, map[int]int32{}
	for _, r := range request.Ranks {
		appNums[r.Rank], procs[r.Rank], p.ranks[r.Proc] = request.Programs[r.Program].AppNum, r.Proc, localRank{j, r.Rank}
	}
	j.pmi = pmi1.NewProxy(request.PMI, appNums,
		func(data []byte) { p.reports.send(oob.PMI, oob.AllProcs, data) },
		func(rank int, line string) {
			p.host.Deliver(oob.Message{Tag: oob.PMI, Proc: procs[rank], Data: []byte(line)})
		})
	p.jobs[j.name] = j
}

// Report tells the launcher something, and keeps data. A step that every rank takes waits a
// moment for the host's other ranks. A failure never waits.
func (p *Proxy) Report(tag oob.Tag, proc int32, data []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	j := p.ranks[proc].job
	switch {
	case tag == oob.Started:
		p.reports.hold(tag, proc, data)
		if j.unstarted--; j.unstarted == 0 {
			p.reports.flush()
		}
	case tag == oob.Exited && data[0] == 0 && !p.inMPI[proc]:
		p.reports.hold(tag, proc, data)
	case tag == oob.Drained:
		p.reports.hold(tag, proc, data)
		p.forget(proc)
	case tag == oob.Refused:
		p.reports.send(tag, proc, data)
		p.forget(proc)
	default:
		p.reports.send(tag, proc, data)
	}
}

func (p *Proxy) forget(proc int32) {
	j := p.ranks[proc].job
	delete(p.ranks, proc)
	delete(p.asked, proc)
	delete(p.inMPI, proc)
	if j.unfinished--; j.unfinished == 0 {
		delete(p.jobs, j.name)
		p.reports.flush()
	}
}

// ServePMI handles a line from a rank.
func (p *Proxy) ServePMI(proc int32, line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	r := p.ranks[proc]
	switch event, code, err := r.job.pmi.Handle(r.rank, line); {
	case err != nil:
		p.reports.send(oob.Garbled, proc, []byte(err.Error()))
	case event == pmi1.Aborted:
		p.reports.send(oob.Aborted, proc, strconv.AppendInt(nil, int64(code), 10))
	case event == pmi1.Foreign:
		p.reports.send(oob.Foreign, proc, nil)
	case event == pmi1.Joined:
		p.inMPI[proc] = true
		p.reports.hold(oob.Joined, proc, nil)
	case event == pmi1.Finalized:
		delete(p.inMPI, proc)
		p.reports.hold(oob.Finalized, proc, nil)
	}
}

// ServeControl handles a control message from a rank.
func (p *Proxy) ServeControl(proc int32, m control.Message) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch m.Tag {
	case control.TagHello:
		p.host.Deliver(oob.Message{Tag: oob.Control, Proc: proc, Data: m.Reply(p.ranks[proc].job.hello, nil).Encode()})
		p.reports.hold(oob.Control, proc, control.Message{Tag: m.Tag}.Encode())
	case control.TagReply, control.TagRefusal:
		p.reports.hold(oob.Control, proc, m.Encode())
		if delete(p.asked, proc); len(p.asked) == 0 {
			p.reports.flush()
		}
	default:
		p.reports.send(oob.Control, proc, m.Encode())
	}
}

// Receive handles a PMI message from the launcher, or a batch of its requests to ranks.
func (p *Proxy) Receive(m oob.Message) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var err error
	if m.Tag == oob.Batch {
		err = p.ask(m)
	} else if j := p.jobs[pmi1.JobOf(m.Data)]; j != nil {
		err = j.pmi.Receive(m.Data)
	}
	if err != nil {
		p.reports.send(oob.Lost, oob.AllProcs, []byte(err.Error()))
	}
}

func (p *Proxy) ask(batch oob.Message) error {
	requests, err := oob.Unbatch(batch)
	for _, m := range requests {
		if _, here := p.ranks[m.Proc]; here {
			p.asked[m.Proc] = true
			p.host.Deliver(m)
		}
	}
	return err
}
