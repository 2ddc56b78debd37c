/* Prints one line: for each rank, the lowest rank of its part in a guided split by argv[1], or - */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, size, lowest = -1, all[64];
    MPI_Comm part;
    MPI_Info info;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_hw_resource_type", argv[1]);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_HW_GUIDED, 0, info, &part);
    if (part != MPI_COMM_NULL)
        MPI_Allreduce(&rank, &lowest, 1, MPI_INT, MPI_MIN, part);
    MPI_Gather(&lowest, 1, MPI_INT, all, 1, MPI_INT, 0, MPI_COMM_WORLD);
    for (int i = 0; rank == 0 && i < size; i++)
        putchar(all[i] < 0 ? '-' : '0' + all[i]);
    return MPI_Finalize();
}
