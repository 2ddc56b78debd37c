// A C++ program that uses the C interface, and imports only what the header makes it.
#include <cstdio>
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, sum;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    std::printf("the ranks sum to %d\n", sum);
    return MPI_Finalize();
}
