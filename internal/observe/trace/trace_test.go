package trace

import (
	"encoding/json"
	"sync"
	"testing"

	"github.com/covey-mpi/covey/internal/bootstrap/control"
	"github.com/covey-mpi/covey/internal/observe/place"
)

// A sink is a launcher that keeps what it is sent.
type sink struct {
	mu             sync.Mutex
	last           Batch
	events         []Event
	sites, longest int
	raw            []byte
}

func (s *sink) Send(_ control.Tag, data []byte) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last, err = Decode(data, s.sites, nil)
	s.events, s.sites = append(s.events, s.last.Events...), s.sites+len(s.last.Places)
	s.longest, s.raw = max(s.longest, len(data)), data
	return err
}

func (*sink) Call(control.Tag, []byte) ([]byte, error) { return json.Marshal(Pong{WantEvents: true}) }

type namer struct{}

func (namer) Current() (int, uintptr)           { return -1, 0 }
func (namer) Describe(int, uintptr) place.Place { return place.Place{Call: "Call"} }

var site = place.ForeignSite(0, 1)

func init() { place.Use(namer{}) }

func recording(t testing.TB) (*Recorder, *sink) {
	s := &sink{}
	r, err := New(s, 2)
	if err != nil {
		t.Fatal(err)
	}
	return r, s
}

func TestOnlyTheOutermostCallOfTheProgramCounts(t *testing.T) {
	r, s := recording(t)
	r.Span().Leave() // The library's own work.
	if !r.EnterAt(site) || r.Enter() {
		t.Fatal("the calls do not nest")
	}
	r.Span().Leave()
	r.Message(Sent, 1, 7, 100, 1)
	r.Leave()
	r.Close()
	if len(s.events) != 2 || s.events[1].Bytes != 100 || s.last.Inside != s.events[1].Duration || s.last.Traffic[PointToPoint].To[1] != 100 {
		t.Errorf("events %+v, summary %+v", s.events, s.last.Summary)
	}
}

func TestMemoryIsBoundedWhenNobodySendsInTheBackground(t *testing.T) {
	const calls = 150_000
	r, s := recording(t)
	for range calls {
		r.EnterAt(site)
		r.Leave()
	}
	r.Close()
	if len(s.events) != calls || s.longest > stallAt+4096 {
		t.Errorf("%d events, in batches of up to %d bytes", len(s.events), s.longest)
	}
}

func TestFutileTestsShareAnEvent(t *testing.T) {
	const calls = 1000
	r, s := recording(t)
	for range calls {
		r.EnterAt(site)
		r.Futile()
		r.Leave()
	}
	r.Close()
	counted := int64(0)
	for _, e := range s.events {
		counted += e.Count
	}
	if counted != calls || s.last.Totals[0].Calls != calls || len(s.events) > calls/2 {
		t.Errorf("%d events count %d calls", len(s.events), counted)
	}
}

func TestLaterGoroutinesShareLanes(t *testing.T) {
	r, _ := recording(t)
	left := make(chan struct{})
	for range 10 * ownLanes {
		go func() {
			r.EnterAt(site)
			r.Leave()
			left <- struct{}{}
			<-t.Context().Done()
		}()
		<-left
	}
	if len(r.allLanes) != ownLanes+1 || len(r.lanes) != ownLanes {
		t.Errorf("%d lanes, of which %d are held", len(r.allLanes), len(r.lanes))
	}
}

func FuzzDecode(f *testing.F) {
	r, s := recording(f)
	r.EnterAt(site)
	r.Message(Received, OtherJob, 0, 8, 1)
	r.Close()
	f.Add(s.raw)
	f.Add(s.raw[:len(s.raw)-1])
	f.Fuzz(func(t *testing.T, data []byte) {
		if b, err := Decode(data, 0, nil); err == nil {
			for _, e := range append(b.Events, b.Open...) {
				if e.Site < 0 || e.Site >= int64(len(b.Places)) {
					t.Errorf("%+v has no place", e)
				}
			}
		}
	})
}
