/* A split by hardware stays within shared memory. ranks: 3 */
#include "check.h"

static int members(int type, MPI_Info info)
{
    int n;
    MPI_Comm comm;
    MPI_Comm_split_type(WORLD, type, 0, info, &comm);
    MPI_Comm_size(comm, &n);
    MPI_Comm_free(&comm);
    return n;
}

int main(void)
{
    MPI_Info info;
    setenv("COVEY_TCP", "1", 1);
    start(MPI_THREAD_SINGLE);
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_hw_resource_type", "machine");
    CHECK(members(MPI_COMM_TYPE_SHARED, MPI_INFO_NULL) == 1);
    CHECK(members(MPI_COMM_TYPE_HW_GUIDED, info) == 1 && members(MPI_COMM_TYPE_RESOURCE_GUIDED, info) == 1);
    MPI_Info_free(&info);
    return MPI_Finalize();
}
