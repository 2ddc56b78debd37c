/* What both ABIs have beyond the table. */
#include "translate.h"

__attribute__((constructor)) static void attach(void) { covey_attach_front("the library of another MPI's ABI", numbering); }

/* MPI 3 removed these. */

EXTENSION(MPI_Address, const void *location, MPI_Aint *address) { return PMPI_Get_address(location, address); }
EXTENSION(MPI_Errhandler_create, MPI_Comm_errhandler_function *function, MPI_Errhandler *errhandler) { return PMPI_Comm_create_errhandler(function, errhandler); }
EXTENSION(MPI_Errhandler_get, MPI_Comm comm, MPI_Errhandler *errhandler) { return PMPI_Comm_get_errhandler(comm, errhandler); }
EXTENSION(MPI_Errhandler_set, MPI_Comm comm, MPI_Errhandler errhandler) { return PMPI_Comm_set_errhandler(comm, errhandler); }

EXTENSION(MPI_Type_hindexed, int count, const int lengths[], const MPI_Aint displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return PMPI_Type_create_hindexed(count, lengths, displacements, oldtype, newtype);
}

EXTENSION(MPI_Type_hvector, int count, int length, MPI_Aint stride, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return PMPI_Type_create_hvector(count, length, stride, oldtype, newtype);
}

EXTENSION(MPI_Type_struct, int count, const int lengths[], const MPI_Aint displacements[], const MPI_Datatype types[], MPI_Datatype *newtype)
{
    return PMPI_Type_create_struct(count, lengths, displacements, types, newtype);
}

EXTENSION(MPI_Type_extent, MPI_Datatype datatype, MPI_Aint *extent) { return PMPI_Type_get_extent(datatype, &(MPI_Aint){0}, extent); }
EXTENSION(MPI_Type_lb, MPI_Datatype datatype, MPI_Aint *displacement) { return PMPI_Type_get_extent(datatype, displacement, &(MPI_Aint){0}); }

EXTENSION(MPI_Type_ub, MPI_Datatype datatype, MPI_Aint *displacement)
{
    MPI_Aint extent;
    int code = PMPI_Type_get_extent(datatype, displacement, &extent);
    if (code == MPI_SUCCESS)
        *displacement += extent;
    return code;
}

/* The result is whether buffers may be in a GPU's memory. */
EXTENSION(MPIX_Query_cuda_support, void) { return false; }
