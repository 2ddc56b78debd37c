/* What libfabric's fi_pingpong does, over MPI: it passes one untouched buffer back and forth, and prints
 * the microseconds for one way.
 *
 *     mpiexec -n 2 ./pingpong BYTES ITERATIONS */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc != 3)
        MPI_Abort(MPI_COMM_WORLD, 2);
    int bytes = atoi(argv[1]), iterations = atoi(argv[2]);
    char *out = calloc(bytes, 1), *in = calloc(bytes, 1);
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (int i = 0; i < iterations; i++) {
        if (rank == 0)
            MPI_Send(out, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
        MPI_Recv(in, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank == 1)
            MPI_Send(out, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("%.2f\n", (MPI_Wtime() - start) * 1e6 / 2 / iterations);
    return MPI_Finalize();
}
