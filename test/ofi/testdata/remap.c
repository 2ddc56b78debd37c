/* Sends from buffers whose pages change under the same address: by munmap, by madvise, and around a fork. */
#define _GNU_SOURCE
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BYTES = 1 << 20 };

static int rank, size, next, previous;

static void require(int ok, const char *what) {
    if (!ok) {
        fprintf(stderr, "rank %d: wrong %s\n", rank, what);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static char *map(char *at) {
    char *pages = mmap(at, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);
    require(pages != MAP_FAILED, "mmap");
    return pages;
}

static int holds(const char *pages, int fill) { return pages[0] == fill && !memcmp(pages, pages + 1, BYTES - 1); }

static void shift(char *out, char *in, int round, const char *after) {
    memset(out, round + rank, BYTES);
    MPI_Sendrecv(out, BYTES, MPI_BYTE, next, 0, in, BYTES, MPI_BYTE, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    require(holds(in, round + previous), after);
}

/* The parent writes to a window while a child shares its pages, and then a peer puts into it. */
static void fork_beside_window(char *out, char *in) {
    MPI_Win window;
    int gate[2], status;
    MPI_Win_create(in, BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    require(!pipe(gate), "pipe");
    pid_t child = fork();
    if (!child) {
        close(gate[1]);
        _exit(read(gate[0], &status, 1));
    }
    memset(in, 0, BYTES);
    memset(out, 40 + rank, BYTES);
    MPI_Win_fence(0, window);
    MPI_Put(out, BYTES, MPI_BYTE, next, 0, BYTES, MPI_BYTE, window);
    MPI_Win_fence(0, window);
    require(holds(in, 40 + previous), "window after a fork");
    MPI_Win_free(&window);
    shift(out, in, 50, "data after a fork");
    close(gate[1]);
    require(waitpid(child, &status, 0) == child && status == 0, "status of the child");
}

static void on_signal(int number) { (void)number; }

int main(int argc, char **argv) {
    signal(SIGTERM, on_signal);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    next = (rank + 1) % size, previous = (rank + size - 1) % size;
    require(signal(SIGTERM, SIG_DFL) == on_signal, "handler");
    require(!getenv("FI_UNIVERSE_SIZE") && !strcmp(getenv("FI_MR_CACHE_MAX_COUNT"), "1024"), "environment");

    char *out = map(NULL), *in = map(NULL);
    shift(out, in, 10, "data");
    require(!munmap(out, BYTES) && map(out) && map(in), "munmap");
    shift(out, in, 20, "data after munmap");
    require(!syscall(SYS_madvise, out, BYTES, MADV_DONTNEED) && !syscall(SYS_madvise, in, BYTES, MADV_DONTNEED), "madvise");
    shift(out, in, 30, "data after madvise");
    fork_beside_window(out, in);

    require(!mprotect(out, BYTES, PROT_READ), "mprotect");
    memset(in, 0, BYTES);
    MPI_Sendrecv(out, BYTES, MPI_BYTE, next, 0, in, BYTES, MPI_BYTE, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    require(holds(in, 50 + previous), "data from read-only pages");
    MPI_Finalize();
}
