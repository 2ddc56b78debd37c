package mpi

import (
	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/topology"
)

// A Resource is a kind of hardware that ranks may share, by its name in C's
// mpi_hw_resource_type.
type Resource string

// The resources. Only on Linux is there more than the Host.
const (
	Host     Resource = "hwloc://Machine"
	Socket   Resource = "hwloc://Package"
	NUMANode Resource = "hwloc://NUMANode"
	L3Cache  Resource = "hwloc://L3Cache"
	L2Cache  Resource = "hwloc://L2Cache"
	L1Cache  Resource = "hwloc://L1Cache"
	Core     Resource = "hwloc://Core"
	HWThread Resource = "hwloc://PU"
)

// Resources returns those of which this process may use only one, in the order of the
// constants. They are the ones for which [Comm.SplitByResource] gives it a communicator.
func Resources() (resources []Resource) {
	for level, confined := range topology.Confinement {
		if confined {
			resources = append(resources, Resource(level.String()))
		}
	}
	return resources
}

// SplitByHost returns the communicator of the ranks on this rank's host, in their
// order in c.
func (c *Comm) SplitByHost() (*Comm, error) { return c.splitGuided("SplitByHost", Host) }

// SplitByResource returns the communicator of the ranks that are bound within the same
// socket, NUMA node, cache or core as this one, in their order in c. All pass the same r.
//
// The result is nil on a rank that may run on several of them.
func (c *Comm) SplitByResource(r Resource) (*Comm, error) { return c.splitGuided("SplitByResource", r) }

func (c *Comm) splitGuided(name string, r Resource) (*Comm, error) {
	return c.construct(name, func(core *comm.Comm) (*comm.Comm, error) {
		level, ok := topology.ParseLevel(string(r))
		if !ok {
			return nil, errclass.Arg.Errorf("%q is not a hardware resource", r)
		}
		return core.SplitGuided(level, topology.OwnPart(level), 0)
	})
}

// SplitByHardware is [Comm.SplitByResource] for the largest resource that divides c, which
// it also returns. The result has fewer ranks than c, or else is nil, so calling it again
// on each result walks down the hardware's hierarchy.
func (c *Comm) SplitByHardware() (*Comm, Resource, error) {
	var level topology.Level
	part, err := c.construct("SplitByHardware", func(core *comm.Comm) (created *comm.Comm, err error) {
		created, level, err = core.SplitUnguided(topology.OwnPosition(), 0)
		return created, err
	})
	if part == nil {
		return nil, "", err
	}
	return part, Resource(level.String()), nil
}
