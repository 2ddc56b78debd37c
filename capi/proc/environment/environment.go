// Package environment holds the C procedures for
// starting and ending MPI, memory, and queries of the environment.
package environment

import (
	"os"
	"strconv"

	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/topology"
)

// GetProcessorName is MPI_Get_processor_name.
func GetProcessorName(name marshal.OutString, length marshal.OutInt) error {
	host, err := os.Hostname()
	length.Set(name.Set(host, abi.MPI_MAX_PROCESSOR_NAME))
	return err
}

// GetHwResourceInfo is MPI_Get_hw_resource_info.
func GetHwResourceInfo(out marshal.OutHandle) {
	info := marshal.NewInfo("mpi_shared_memory", "true")
	for level, confined := range topology.Confinement {
		info.Set(level.String(), strconv.FormatBool(confined))
	}
	out.Set(marshal.Infos.Add(info))
}

// AbiGetInfo is MPI_Abi_get_info.
func AbiGetInfo(out marshal.OutHandle) {
	out.Set(marshal.Infos.Add(marshal.NewInfo("mpi_aint_size", "8", "mpi_count_size", "8", "mpi_offset_size", "8")))
}
