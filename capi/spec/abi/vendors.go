package abi

// This file has what only the other ABIs name. The values are Covey's own, and mpi.h leaves them out.

// Datatypes of other ABIs.
//
//abi:cast MPI_Datatype
const (
	MPI_LB                       = 0x2f8
	MPI_UB                       = 0x2f9
	MPI_2COMPLEX                 = 0x2fa
	MPI_2DOUBLE_COMPLEX          = 0x2fb
	MPIX_C_FLOAT16               = 0x2fc
	MPIX_BFLOAT16                = 0x2fd
	MPIX_C_SHORT_FLOAT_COMPLEX   = 0x2fe
	MPIX_CXX_SHORT_FLOAT_COMPLEX = 0x2ff
)

// Ways to split: MPICH's by a directory, and Open MPI's by one level of the hardware.
const (
	MPIX_COMM_TYPE_NEIGHBORHOOD = 290

	OMPI_COMM_TYPE_HWTHREAD = 291
	OMPI_COMM_TYPE_CORE     = 292
	OMPI_COMM_TYPE_L1CACHE  = 293
	OMPI_COMM_TYPE_L2CACHE  = 294
	OMPI_COMM_TYPE_L3CACHE  = 295
	OMPI_COMM_TYPE_SOCKET   = 296
	OMPI_COMM_TYPE_NUMA     = 297
	OMPI_COMM_TYPE_BOARD    = 298
	OMPI_COMM_TYPE_HOST     = 299
)

// The standard's MPI_DISTRIBUTE_DFLT_DARG is a valid block length in the other ABIs. This stands for that length.
const (
	COVEY_LITERAL_DARG = -0x7ffffff0
)
