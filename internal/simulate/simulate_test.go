package simulate

import (
	"testing"

	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/simulate/collective"
	"github.com/covey-mpi/covey/internal/simulate/startup"
)

func TestTheFirstCollectivesOfTenThousandRanks(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes some seconds")
	}
	const ranks, hosts = 10_000, 79
	cluster := collective.Consecutive(ranks, collective.EPYC)
	for _, c := range []struct {
		call                              collective.Call
		descriptors, handshakes, requests int
	}{
		{collective.Call{Kind: plan.Allreduce, Bytes: 8}, 20, 2 * hosts, 2 * hosts},
		{collective.Call{Kind: plan.Alltoall, Bytes: 1 << 10}, 24, 13_000, 10 * hosts},
	} {
		r, err := startup.Run(startup.Job{Ranks: ranks, PerHost: collective.EPYC.Cores(), Costs: startup.DefaultCosts, Pairs: cluster.Pairs(c.call)})
		if err != nil {
			t.Fatal(err)
		}
		t.Logf("%+v", r)
		if got := r.Connect; got.Handshakes < hosts-1 || got.Handshakes > c.handshakes || got.LauncherRequests > c.requests || r.Descriptors.Rank > c.descriptors {
			t.Errorf("%v: %+v", c.call.Kind, r)
		}
	}
}
