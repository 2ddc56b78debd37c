#include <mpi.h>

int main(int argc, char **argv)
{
    int n = 0;
    MPI_Init(&argc, &argv);
    MPI_Bcast(&n, 1, MPI_INT, 5, MPI_COMM_WORLD);
    return MPI_Finalize();
}
