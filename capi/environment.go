package capi

import (
	"os"

	"github.com/covey-mpi/covey/capi/abi"
)

// GetProcessorName is MPI_Get_processor_name.
func GetProcessorName(name OutString, length OutInt) error {
	host, err := os.Hostname()
	length.Set(name.Set(host, abi.MPI_MAX_PROCESSOR_NAME))
	return err
}

// GetHwResourceInfo is MPI_Get_hw_resource_info. A process is always confined to
// one host, which is the only resource that Covey names.
func GetHwResourceInfo(out OutHandle) { out.Set(infos.add(newInfo("mpi_shared_memory", "true"))) }

// AbiGetInfo is MPI_Abi_get_info.
func AbiGetInfo(out OutHandle) {
	out.Set(infos.add(newInfo("mpi_aint_size", "8", "mpi_count_size", "8", "mpi_offset_size", "8")))
}
