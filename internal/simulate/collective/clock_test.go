package collective

import (
	"strings"
	"testing"
	"time"

	"github.com/covey-mpi/covey/internal/coll/plan"
)

func TestCountsAndTimesOfSmallCasesByHand(t *testing.T) {
	c := Consecutive(4, alone)
	c.Costs = Costs{Latency: [4]float64{otherHost: 1000}, Message: [4]float64{otherHost: 100}, Byte: [4]float64{otherHost: 1}}
	// Rank 0 sends to rank 2 first, and that to rank 3. The two ends of a message copy at the same time.
	want := Prediction{
		Counts: Counts{Algorithm: "binomial bcast", NetworkBytes: 24, NetworkMessages: 3, Connections: 3, Descriptors: 2, LookUps: 6, LookUpsPerHost: 2, RankBytes: 16},
		Time:   2 * (100 + 1000 + 8 + 100) * time.Nanosecond, Rounds: 2,
	}
	if got := predict(t, c, Call{Kind: plan.Bcast, Bytes: 8}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}

	// Each of two ranks reads a cell and a slot of two lines from the other.
	c = Consecutive(2, Host{1, 1, 1, 2})
	c.Costs = Costs{Latency: [4]float64{otherNode: 200}, Overlap: 4}
	want = Prediction{Counts{Algorithm: "shm allreduce", NUMALines: 6, Flags: 1, RankBytes: 128}, 250 * time.Nanosecond, 1}
	if got := predict(t, c, Call{Kind: plan.Allreduce, Bytes: 128}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestEventsThatDoNotFitAreErrors(t *testing.T) {
	for want, events := range map[string][2][]event{
		"waits for rank 1 for ever": {{{receive, 1, 8}}, {{receive, 0, 8}}},
		"expects 8 bytes":           {{{receive, 1, 8}}, {{send, 0, 16}}},
		"never receives":            {nil, {{send, 0, 8}}},
		"about the readers":         {{{post, 0, 8}}, {{post, 0, 0}, {read, 0, 8}}},
	} {
		k := newClock(Consecutive(2, Small))
		k.load(0, events[0])
		k.load(1, events[1])
		if _, _, err := k.run(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
