package communicators

import (
	"fmt"
	"hash/crc32"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/proc/sessions"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/topology"
)

const (
	resourceKey  = "mpi_hw_resource_type"
	sharedMemory = "mpi_shared_memory"
)

// openMPIResources has the resource that each of Open MPI's own split types stands for.
var openMPIResources = map[int]string{
	abi.OMPI_COMM_TYPE_HWTHREAD: "hwthread", abi.OMPI_COMM_TYPE_CORE: "core",
	abi.OMPI_COMM_TYPE_L1CACHE: "l1cache", abi.OMPI_COMM_TYPE_L2CACHE: "l2cache", abi.OMPI_COMM_TYPE_L3CACHE: "l3cache",
	abi.OMPI_COMM_TYPE_SOCKET: "socket", abi.OMPI_COMM_TYPE_NUMA: "numa",
	abi.OMPI_COMM_TYPE_BOARD: sharedMemory, abi.OMPI_COMM_TYPE_HOST: sharedMemory,
}

// CommSplitType is MPI_Comm_split_type.
func CommSplitType(c *marshal.Comm, splitType, key int, info *marshal.Info, out marshal.OutComm) error {
	child := out.Of(c, info)
	resource, _ := info.Get(resourceKey)
	switch splitType {
	case abi.MPI_UNDEFINED:
		resource = ""
	case abi.MPI_COMM_TYPE_SHARED:
		resource = sharedMemory
	case abi.MPI_COMM_TYPE_HW_UNGUIDED:
		return splitUnguided(child, key)
	case abi.MPI_COMM_TYPE_RESOURCE_GUIDED:
		if name, ok := info.Get("mpi_pset_name"); ok {
			if set, err := sessions.ProcessSet(name); err == nil {
				return child.Set(c.Core.SplitAmong(0, key, set.Has))
			}
		}
	case abi.MPIX_COMM_TYPE_NEIGHBORHOOD:
		directory, _ := info.Get("nbhd_common_dirname")
		return splitByDirectory(child, directory, key)
	case abi.MPI_COMM_TYPE_HW_GUIDED:
	default:
		var known bool
		if resource, known = openMPIResources[splitType]; !known {
			return errclass.Arg.Errorf("%d is not a split type", splitType)
		}
	}
	if strings.EqualFold(resource, sharedMemory) {
		return child.Set(c.Core.SplitAmong(1, key, c.Core.SharesMemory))
	}
	if level, ok := topology.ParseLevel(resource); ok {
		return child.Set(c.Core.SplitGuided(level, topology.OwnPart(level), key))
	}
	return child.Set(c.Core.Split(group.Undefined, key))
}

// splitByDirectory groups the ranks of a host that name the same directory.
func splitByDirectory(h marshal.NewComm, directory string, key int) error {
	c := h.Parent.Core
	var stat unix.Stat_t
	if unix.Stat(directory, &stat) != nil {
		return h.Set(c.Split(group.Undefined, key))
	}
	color := crc32.ChecksumIEEE(fmt.Append(nil, stat.Dev, stat.Ino)) >> 1
	return h.Set(c.SplitAmong(int(color), key, c.SharesMemory))
}

// splitUnguided also names the resource, in the caller's info and in the new communicator's.
func splitUnguided(h marshal.NewComm, key int) error {
	core, level, err := h.Parent.Core.SplitUnguided(topology.OwnPosition(), key)
	if core == nil {
		return err
	}
	resource := level.String()
	if level == topology.Machine {
		resource = "host" // as in Open MPI
	}
	c := h.Register(core)
	c.Hints.Set(resourceKey, resource)
	if h.Info != nil {
		h.Info.Set(resourceKey, resource)
	}
	h.Out.Handle.Set(c.Handle)
	return nil
}
