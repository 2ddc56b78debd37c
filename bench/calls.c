/* What a call from Fortran costs beyond the same call from C, in nanoseconds. It runs on one or two ranks.
 * One alone takes the general path, through cgo, for most calls. Two take the fast paths, but add their latency.
 * The three take turns in short batches, and the differences are the medians of those in each turn.
 * calls.F90 has Fortran's loops. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { REPEATS = 200, TURNS = 3001, LANGUAGES = 3 };
enum { RANK, IPROBE, PUT, BCAST, ALLREDUCE, BLOCKING, SENDRECV, NONBLOCKING, ROWS };

/* All use the same buffers, since where those lie matters as much as what is measured. */
_Alignas(64) double sent_[4], received_[4];
static double *const out = sent_, *const in = received_;

void loop_mpi(int row, int repeats, int peer, MPI_Fint window), loop_f08(int row, int repeats, int peer, MPI_Fint window);

static void loop_c(int row, int repeats, int peer, MPI_Fint window) {
    MPI_Request requests[2];
    int rank, found;
#define REPEAT for (int i = 0; i < repeats; i++)
    switch (row) {
    case RANK: REPEAT MPI_Comm_rank(MPI_COMM_WORLD, &rank); break;
    case IPROBE: REPEAT MPI_Iprobe(peer, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE); break;
    case PUT:
        REPEAT {
            MPI_Put(out, 4, MPI_DOUBLE_PRECISION, peer, 0, 4, MPI_DOUBLE_PRECISION, MPI_Win_f2c(window));
            MPI_Win_flush(peer, MPI_Win_f2c(window));
        }
        break;
    case BCAST: REPEAT MPI_Bcast(out, 4, MPI_DOUBLE_PRECISION, 0, MPI_COMM_WORLD); break;
    case ALLREDUCE: REPEAT MPI_Allreduce(out, in, 4, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD); break;
    case BLOCKING:
        REPEAT {
            MPI_Send(out, 4, MPI_DOUBLE_PRECISION, peer, 0, MPI_COMM_WORLD);
            MPI_Recv(in, 4, MPI_DOUBLE_PRECISION, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
        break;
    case SENDRECV:
        REPEAT MPI_Sendrecv(out, 4, MPI_DOUBLE_PRECISION, peer, 0, in, 4, MPI_DOUBLE_PRECISION, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        break;
    case NONBLOCKING:
        REPEAT {
            MPI_Irecv(in, 4, MPI_DOUBLE_PRECISION, peer, 0, MPI_COMM_WORLD, &requests[0]);
            MPI_Isend(out, 4, MPI_DOUBLE_PRECISION, peer, 0, MPI_COMM_WORLD, &requests[1]);
            MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        }
    }
}

static int ascending(const void *a, const void *b) { return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b); }

static double median(double *times) {
    qsort(times, TURNS, sizeof *times, ascending);
    return times[TURNS / 2];
}

int main(void) {
    static const struct { const char *name; int calls; } rows[ROWS] = {
        {"Comm_rank", 1}, {"Iprobe", 1}, {"Put, Win_flush", 2},
        {"Bcast", 1}, {"Allreduce", 1}, {"Send, Recv", 2}, {"Sendrecv", 1}, {"Irecv, Isend, Waitall", 3},
    };
    void (*loops[LANGUAGES])(int, int, int, MPI_Fint) = {loop_c, loop_mpi, loop_f08};
    MPI_Win window;
    double *memory;
    int rank, size;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int peer = size - 1 - rank;
    MPI_Win_allocate(32, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    MPI_Win_lock_all(0, window);
    if (rank == 0) printf("%-24s%8s%8s%8s\n", "ns per call", "C", "mpi", "mpi_f08");
    for (int row = 0; row < ROWS; row++) {
        static double times[LANGUAGES][TURNS];
        MPI_Barrier(MPI_COMM_WORLD);
        for (int turn = 0; turn < TURNS; turn++) {
            /* The depth of the stack changes a call's time by more than is measured, so each turn has another. */
            volatile char deeper[1 + turn % 256 * 16];
            deeper[0] = 0;
            (void)deeper;
            for (int place = 0; place < LANGUAGES; place++) {
                int i = (turn + place) % LANGUAGES;
                double start = MPI_Wtime();
                loops[i](row, REPEATS, peer, MPI_Win_c2f(window));
                times[i][turn] = (MPI_Wtime() - start) * 1e9 / REPEATS / rows[row].calls;
            }
            for (int i = 1; i < LANGUAGES; i++) times[i][turn] -= times[0][turn];
        }
        if (rank == 0) printf("%-24s%8.1f%+8.1f%+8.1f\n", rows[row].name, median(times[0]), median(times[1]), median(times[2]));
    }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    return MPI_Finalize();
}
