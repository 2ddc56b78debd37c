/* Prints the bits of some reductions, then sends 4 MiB to the next rank. */
#include <mpi.h>
#include <stdio.h>

enum { COUNT = 1 << 19 };
static double out[COUNT], in[COUNT];

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int i = 0; i < COUNT; i++) out[i] = (1 << (rank * 7 + i) % 30) / (3.0 + rank);

    for (int count = 1; count <= 10000; count *= 100) {
        MPI_Allreduce(out, in, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        if (rank == 0) printf("allreduce of %d on %d ranks: %a\n", count, size, in[count - 1]);
    }

    int previous = (rank + size - 1) % size;
    MPI_Sendrecv(out, COUNT, MPI_DOUBLE, (rank + 1) % size, 0, in, COUNT, MPI_DOUBLE, previous, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    if (in[COUNT - 1] != (1 << (previous * 7 + COUNT - 1) % 30) / (3.0 + previous)) MPI_Abort(MPI_COMM_WORLD, 3);
    return MPI_Finalize();
}
