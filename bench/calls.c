/* What a call from Fortran costs beyond the same call from C, in nanoseconds. It runs on one rank.
 * The three take turns in short batches, and each is given its fastest. calls.F90 has Fortran's loops. */
#include <mpi.h>
#include <stdio.h>

enum { REPEATS = 2000, BATCHES = 300, LANGUAGES = 3 };
enum { RANK, BCAST, ALLREDUCE, BLOCKING, SENDRECV, NONBLOCKING, ROWS };

void loop_mpi(int row, int repeats), loop_f08(int row, int repeats);

static void loop_c(int row, int repeats) {
    double out[4] = {0}, in[4];
    MPI_Request requests[2];
    int rank;
#define REPEAT for (int i = 0; i < repeats; i++)
    switch (row) {
    case RANK: REPEAT MPI_Comm_rank(MPI_COMM_WORLD, &rank); break;
    case BCAST: REPEAT MPI_Bcast(out, 4, MPI_DOUBLE_PRECISION, 0, MPI_COMM_WORLD); break;
    case ALLREDUCE: REPEAT MPI_Allreduce(out, in, 4, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD); break;
    case BLOCKING:
        REPEAT {
            MPI_Send(out, 4, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD);
            MPI_Recv(in, 4, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
        break;
    case SENDRECV:
        REPEAT MPI_Sendrecv(out, 4, MPI_DOUBLE_PRECISION, 0, 0, in, 4, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        break;
    case NONBLOCKING:
        REPEAT {
            MPI_Irecv(in, 4, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, &requests[0]);
            MPI_Isend(out, 4, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, &requests[1]);
            MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        }
    }
}

int main(void) {
    static const struct { const char *name; int calls; } rows[ROWS] = {
        {"Comm_rank", 1}, {"Bcast", 1}, {"Allreduce", 1}, {"Send, Recv", 2}, {"Sendrecv", 1}, {"Irecv, Isend, Waitall", 3},
    };
    void (*loops[LANGUAGES])(int, int) = {loop_c, loop_mpi, loop_f08};
    MPI_Init(NULL, NULL);
    printf("%-24s%8s%8s%8s\n", "ns per call", "C", "mpi", "mpi_f08");
    for (int row = 0; row < ROWS; row++) {
        double best[LANGUAGES];
        for (int i = 0; i < BATCHES * LANGUAGES; i++) {
            double start = MPI_Wtime();
            loops[i % LANGUAGES](row, REPEATS);
            double each = (MPI_Wtime() - start) * 1e9 / REPEATS / rows[row].calls;
            if (i < LANGUAGES || each < best[i % LANGUAGES]) best[i % LANGUAGES] = each;
        }
        printf("%-24s%8.1f%+8.1f%+8.1f\n", rows[row].name, best[0], best[1] - best[0], best[2] - best[0]);
    }
    return MPI_Finalize();
}
