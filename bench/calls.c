/* What a call from Fortran, or through another MPI's ABI, costs beyond the same call from C, in nanoseconds.
 * It runs on one or two ranks. One alone takes the general path, through cgo, for most calls. Two take the fast
 * paths, but add their latency. The bindings take turns in short batches, and the differences are the medians
 * of those in each turn. calls_loop.c and calls.F90 have the loops. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "calls.h"

enum { REPEATS = 200, TURNS = 3001, BINDINGS = 5 };

_Alignas(64) double sent_[4], received_[4];

loop loop_mpi, loop_f08;

/* Each ABI has the same names, so a library must prefer the one that it was linked with. */
static loop *load(const char *path) {
    void *library = dlopen(path, RTLD_NOW | RTLD_DEEPBIND);
    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return (loop *)dlsym(library, "loop_c");
}

static int ascending(const void *a, const void *b) { return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b); }

static double median(double *times) {
    qsort(times, TURNS, sizeof *times, ascending);
    return times[TURNS / 2];
}

int main(void) {
    static const struct { const char *name; int calls; } rows[ROWS] = {
        {"Comm_rank", 1}, {"Iprobe", 1}, {"Put, Win_flush", 2},
        {"Bcast", 1}, {"Allreduce", 1}, {"Send, Recv", 2}, {"Sendrecv", 1}, {"Irecv, Isend, Waitall", 3}, {"the same with statuses", 3},
    };
    MPI_Win window;
    double *memory;
    int rank, size;
    MPI_Init(NULL, NULL);
    loop *loops[BINDINGS] = {load("./calls-standard.so"), loop_mpi, loop_f08, load("./calls-mpich.so"), load("./calls-openmpi.so")};
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int peer = size - 1 - rank;
    MPI_Win_allocate(32, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    MPI_Win_lock_all(0, window);
    if (rank == 0) printf("%-24s%8s%8s%8s%8s%10s\n", "ns per call", "C", "mpi", "mpi_f08", "MPICH", "Open MPI");
    for (int row = 0; row < ROWS; row++) {
        static double times[BINDINGS][TURNS];
        MPI_Barrier(MPI_COMM_WORLD);
        for (int turn = 0; turn < TURNS; turn++) {
            /* The depth of the stack changes a call's time by more than is measured, so each turn has another. */
            volatile char deeper[1 + turn % 256 * 16];
            deeper[0] = 0;
            (void)deeper;
            for (int place = 0; place < BINDINGS; place++) {
                int i = (turn + place) % BINDINGS;
                double start = MPI_Wtime();
                loops[i](row, REPEATS, peer, MPI_Win_c2f(window));
                times[i][turn] = (MPI_Wtime() - start) * 1e9 / REPEATS / rows[row].calls;
            }
            for (int i = 1; i < BINDINGS; i++) times[i][turn] -= times[0][turn];
        }
        if (rank == 0)
            printf("%-24s%8.1f%+8.1f%+8.1f%+8.1f%+10.1f\n", rows[row].name, median(times[0]), median(times[1]), median(times[2]), median(times[3]), median(times[4]));
    }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    return MPI_Finalize();
}
