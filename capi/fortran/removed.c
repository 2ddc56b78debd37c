/* The procedures that MPI 3 removed, whose addresses and extents are default INTEGERs. mpi.h has their C forms. */
#include "local.h"

/* Only the low half fits, which is enough for the difference of two. */
int local_MPI_Address(const void *location, int *address)
{
    *address = (intptr_t)location;
    return MPI_SUCCESS;
}

static int narrowed(int query(MPI_Datatype, MPI_Aint *), MPI_Datatype datatype, int *result)
{
    MPI_Aint wide = 0;
    int code = query(datatype, &wide);
    *result = wide == (int)wide ? wide : MPI_UNDEFINED;
    return code;
}

int local_MPI_Type_extent(MPI_Datatype datatype, int *extent) { return narrowed(MPI_Type_extent, datatype, extent); }
int local_MPI_Type_lb(MPI_Datatype datatype, int *displacement) { return narrowed(MPI_Type_lb, datatype, displacement); }
int local_MPI_Type_ub(MPI_Datatype datatype, int *displacement) { return narrowed(MPI_Type_ub, datatype, displacement); }

static MPI_Aint *widened(const int displacements[], int count)
{
    MPI_Aint *wide = allocate(count > 0 ? count : 1, sizeof *wide);
    for (int i = 0; i < count; i++)
        wide[i] = displacements[i];
    return wide;
}

int local_MPI_Type_hindexed(int count, const int lengths[], const int displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    MPI_Aint *wide = widened(displacements, count);
    int code = PMPI_Type_create_hindexed(count, lengths, wide, oldtype, newtype);
    free(wide);
    return code;
}

int local_MPI_Type_struct(int count, const int lengths[], const int displacements[], const MPI_Datatype types[], MPI_Datatype *newtype)
{
    MPI_Aint *wide = widened(displacements, count);
    int code = MPI_Type_struct(count, lengths, wide, types, newtype);
    free(wide);
    return code;
}
