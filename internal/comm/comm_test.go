package comm

import (
	"slices"
	"testing"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
)

// checkPeers checks that a collective on c meets the processes of want, in order.
func checkPeers(t *testing.T, c *Comm, err error, want *group.Group) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	parts, err := RunRagged(c, coll.Allgatherv, 0, nil, [][]group.Proc{{c.Engine().Self()}}, nil)
	if got := group.Of(slices.Concat(parts...)...); err != nil || got.Compare(want) != group.Identical {
		t.Errorf("the peers are %v, %v", parts, err)
	}
}

func TestCreationWithNoParent(t *testing.T) {
	jobtest.Each(t, []int{2, 3, 7}, func(t *testing.T, e *protocol.Engine) {
		world := World(e)
		for range e.Self() {
			e.ReserveID() // so that the members' ids differ
		}
		own := world.Group().Filter(func(p group.Proc) bool { return p%2 == e.Self()%2 })
		others := world.Group().Difference(own)

		half, err := world.FromGroup(own, "the same label in both halves")
		checkPeers(t, half, err, own)
		inter, err := world.IntercommFromGroups(own, own.Size()-1, others, others.Size()-1, "bridge")
		checkPeers(t, inter, err, others)
		host, err := world.SplitAmong(0, 0, world.SharesHost)
		checkPeers(t, host, err, world.Group().Filter(func(p group.Proc) bool { return e.Node(p) == e.Node(e.Self()) }))
	})
}

func BenchmarkCreateAndFree(b *testing.B) {
	for name, create := range map[string]func(*Comm) (*Comm, error){
		"Dup":   (*Comm).Dup,
		"Split": func(c *Comm) (*Comm, error) { return c.Split(0, -c.Rank()) },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			jobtest.Run(b, jobtest.Shared.Start(b, 2, settings.Default()), func(e *protocol.Engine) {
				world := World(e)
				for range b.N {
					c, err := create(world)
					if err != nil || c.Free() != nil {
						b.Error(err)
						return
					}
				}
			})
		})
	}
}
