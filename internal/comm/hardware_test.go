package comm

import (
	"fmt"
	"strings"
	"testing"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
	hardware "github.com/covey-mpi/covey/internal/topology"
	"github.com/covey-mpi/covey/internal/topology/topologytest"
)

var (
	epyc           = hardware.New(topologytest.EPYC.Sys())
	sapphireRapids = hardware.New(topologytest.SapphireRapids.Sys())
)

// bound runs a rank for each of the lists of CPUs in masks.
func bound(t *testing.T, fabric jobtest.Fabric, h *hardware.Host, masks string, f func(world *Comm, at hardware.Position)) {
	lists := strings.Fields(masks)
	jobtest.Run(t, fabric.Start(t, len(lists), settings.Default()), func(e *protocol.Engine) {
		f(World(e), h.Position(topologytest.Set(lists[e.Self()])))
	})
}

// digits returns the members of c as one digit each, or "-" for nil. It fails unless they communicate.
func digits(t *testing.T, c *Comm, err error) (text string) {
	if c == nil && err == nil {
		return "-"
	}
	checkPeers(t, c, err, c.Group())
	for _, proc := range c.Group().All() {
		text += fmt.Sprint(proc)
	}
	return text
}

func TestSplitGuided(t *testing.T) {
	const masks = "0 128 3 4-15 16-31 64-127 0-255"
	for _, test := range []struct {
		fabric jobtest.Fabric
		level  hardware.Level
		want   string // by rank
	}{
		{jobtest.Shared, hardware.Socket, "43210 43210 43210 43210 43210 5 -"},
		{jobtest.Shared, hardware.NUMA, "3210 3210 3210 3210 4 - -"},
		{jobtest.Shared, hardware.L3, "210 210 210 - - - -"},
		{jobtest.Shared, hardware.Core, "10 10 2 - - - -"},
		{jobtest.Shared, hardware.Thread, "0 1 2 - - - -"},
		{jobtest.Hosts, hardware.Machine, "210 210 210 43 43 65 65"},
		{jobtest.Hosts, hardware.Socket, "210 210 210 43 43 5 -"},
		{jobtest.TCP, hardware.Machine, "0 1 2 3 4 5 6"},
	} {
		bound(t, test.fabric, epyc, masks, func(world *Comm, at hardware.Position) {
			part, err := world.SplitGuided(test.level, at[test.level], -world.Rank())
			if got, want := digits(t, part, err), strings.Fields(test.want)[world.Rank()]; got != want {
				t.Errorf("%v over %s: rank %d got %s, want %s", test.level, test.fabric.Name, world.Rank(), got, want)
			}
		})
	}
}

func TestSplitUnguidedWalksDownTheHardware(t *testing.T) {
	for name, test := range map[string]struct {
		fabric jobtest.Fabric
		host   *hardware.Host
		masks  string
		want   map[int]string // by rank
	}{
		"nodes hold caches": {jobtest.Shared, epyc, "0 128 1 4 16 64 0-255", map[int]string{
			0: "Package:01234 NUMANode:0123 L3Cache:012 L2Cache:01 PU:0", 4: "Package:01234 NUMANode:4", 5: "Package:5", 6: "",
		}},
		"caches hold nodes": {jobtest.Shared, sapphireRapids, "0-13 0-13 14-27 0-55 56", map[int]string{
			0: "Package:0123 NUMANode:01", 2: "Package:0123 NUMANode:2", 3: "Package:0123",
		}},
		"nobody is bound": {jobtest.Shared, epyc, "0-255 0-255", map[int]string{0: "", 1: ""}},
		"hosts come first": {jobtest.Hosts, epyc, "0 64 0 1 0-255", map[int]string{
			1: "Machine:01 Package:1", 2: "Machine:23 L2Cache:2", 4: "Machine:4",
		}},
	} {
		bound(t, test.fabric, test.host, test.masks, func(world *Comm, at hardware.Position) {
			var steps []string
			for c := world; ; {
				part, level, err := c.SplitUnguided(at, 0)
				members := digits(t, part, err)
				if c = part; c == nil {
					break
				}
				steps = append(steps, strings.TrimPrefix(level.String(), "hwloc://")+":"+members)
			}
			if want, ok := test.want[world.Rank()]; ok && strings.Join(steps, " ") != want {
				t.Errorf("%s: rank %d got %q, want %q", name, world.Rank(), steps, want)
			}
		})
	}
}

func TestSplitUnguidedLetsRanksStayOut(t *testing.T) {
	bound(t, jobtest.Shared, epyc, "0 64 1", func(world *Comm, at hardware.Position) {
		if world.Rank() == 2 {
			if part, err := world.Split(group.Undefined, 0); part != nil || err != nil {
				t.Errorf("got %v, %v", part, err)
			}
			return
		}
		part, level, err := world.SplitUnguided(at, 0)
		if got := digits(t, part, err); got != "01" || level != hardware.Machine {
			t.Errorf("got %s at %v", got, level)
		}
	})
}

func TestSplitOfAnIntercommunicatorByHardware(t *testing.T) {
	bound(t, jobtest.Shared, epyc, "0 1 64 65 2 3", func(world *Comm, at hardware.Position) {
		self := world.Engine().Self()
		own := world.Group().Filter(func(p group.Proc) bool { return p%2 == self%2 })
		others := world.Group().Difference(own)
		inter, err := world.IntercommFromGroups(own, 0, others, 0, "bridge")
		checkPeers(t, inter, err, others)
		part, _, err := inter.SplitUnguided(at, 0)
		checkPeers(t, part, err, others.Filter(func(p group.Proc) bool { return (p/2 == 1) == (self/2 == 1) }))
	})
}
