/* What a call from Fortran, or through another MPI's ABI, costs beyond the same call from C, in nanoseconds.
 * It runs on one or two ranks. One alone takes the general path, through cgo, for most calls. Two take the fast
 * paths, but add their latency. The bindings take turns in short batches, and the differences are the medians
 * of those in each turn. calls_loop.c and calls.F90 have the loops. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "calls.h"

enum { REPEATS = 200, TURNS = 3001, MAX_BINDINGS = 9 };

_Alignas(64) double sent_[4], received_[4];

loop loop_mpi, loop_f08;

static loop *loops[MAX_BINDINGS];
static const char *names[MAX_BINDINGS];
static int bindings;

static void add(const char *name, loop *function) { names[bindings] = name, loops[bindings++] = function; }

/* Each ABI has the same names, so a library must prefer the one that it was linked with. */
static void load(const char *name, const char *path, const char *function) {
    if (access(path, F_OK)) return; /* The vendor's Fortran modules are not installed. */
    void *library = dlopen(path, RTLD_NOW | RTLD_DEEPBIND);
    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    add(name, (loop *)dlsym(library, function));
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
    load("C", "./calls-standard.so", "loop_c");
    add("mpi", loop_mpi);
    add("mpi_f08", loop_f08);
    load("MPICH", "./calls-mpich.so", "loop_c");
    load("mpi", "./calls-mpich-fortran.so", "loop_mpi");
    load("mpi_f08", "./calls-mpich-fortran.so", "loop_f08");
    load("Open MPI", "./calls-openmpi.so", "loop_c");
    load("mpi", "./calls-openmpi-fortran.so", "loop_mpi");
    load("mpi_f08", "./calls-openmpi-fortran.so", "loop_f08");
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int peer = size - 1 - rank;
    MPI_Win_allocate(32, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    MPI_Win_lock_all(0, window);
    if (rank == 0) {
        printf("%-24s", "ns per call");
        for (int i = 0; i < bindings; i++) printf("%9s", names[i]);
        puts("");
    }
    for (int row = 0; row < ROWS; row++) {
        static double times[MAX_BINDINGS][TURNS];
        MPI_Barrier(MPI_COMM_WORLD);
        for (int turn = 0; turn < TURNS; turn++) {
            /* The depth of the stack changes a call's time by more than is measured, so each turn has another. */
            volatile char deeper[1 + turn % 256 * 16];
            deeper[0] = 0;
            (void)deeper;
            for (int place = 0; place < bindings; place++) {
                int i = (turn + place) % bindings;
                double start = MPI_Wtime();
                loops[i](row, REPEATS, peer, MPI_Win_c2f(window));
                times[i][turn] = (MPI_Wtime() - start) * 1e9 / REPEATS / rows[row].calls;
            }
            for (int i = 1; i < bindings; i++) times[i][turn] -= times[0][turn];
        }
        if (rank != 0) continue;
        printf("%-24s%9.1f", rows[row].name, median(times[0]));
        for (int i = 1; i < bindings; i++) printf("%+9.1f", median(times[i]));
        puts("");
    }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    return MPI_Finalize();
}
