/* Passes values round a ring and sums them. The Go program in ring/ does the same. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    static char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int rank, size, count;
    double out, in = -1, sum = -1;
    MPI_Status status;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    out = rank + 0.5;
    MPI_Sendrecv(&out, 1, MPI_DOUBLE, (rank + 1) % size, 7, &in, 1, MPI_DOUBLE, MPI_ANY_SOURCE, 7, MPI_COMM_WORLD, &status);
    MPI_Allreduce(&in, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Get_library_version(library, &count);
    MPI_Get_count(&status, MPI_DOUBLE, &count);
    printf("%.5s: rank %d got %d from %d, sum %g\n", library, rank, count, status.MPI_SOURCE, sum);
    return MPI_Finalize();
}
