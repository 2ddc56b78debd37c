/* Times the operations that MPI programs live on, through the MPI C API alone.
 *
 *   mpicc -O2 -pthread yardstick.c -o yardstick
 *   mpiexec -n 2 ./yardstick [ROW-PREFIX ...]
 *
 * Prints "row<TAB>bytes<TAB>microseconds per operation": the median of seven
 * batches, taken from the slowest rank. Rows that move data check its last value.
 * Rows ending in "-fresh" rewrite the payload before each send and read it
 * after each receive, as an application does; the others leave it in cache.
 * The "threads" row needs MPI_THREAD_MULTIPLE, so it runs only when named;
 * so do "put" and "get".
 * With YARDSTICK_ALLOC_MEM set, the buffers come from MPI_Alloc_mem.
 */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
enum { BATCHES = 7, WINDOW = 64, THREADS = 4, CAPACITY = 64 << 20 };

static int rank, size, peer, filterc;
static char **filterv;
static double *out, *in;
static volatile double sink;
static MPI_Datatype column;
static MPI_Win window;

static void require(int ok, const char *what) {
    if (ok) return;
    fprintf(stderr, "rank %d: wrong data in %s\n", rank, what);
    MPI_Abort(WORLD, 1);
}

static void exchange(int count, MPI_Datatype type) {
    if (rank == 0) {
        MPI_Send(out, count, type, peer, 0, WORLD);
        MPI_Recv(in, count, type, peer, 0, WORLD, MPI_STATUS_IGNORE);
    } else if (rank == 1) {
        MPI_Recv(in, count, type, peer, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Send(out, count, type, peer, 0, WORLD);
    }
}

static void pingpong(int n) { exchange(n, MPI_DOUBLE); }
static void strided(int n) { (void)n; exchange(1, column); }

static void pingpong_fresh(int n) {
    for (int turn = 0; turn < 2 && rank < 2; turn++) {
        if (rank == turn) {
            for (int i = 0; i < n; i++) out[i] = rank + 1;
            MPI_Send(out, n, MPI_DOUBLE, peer, 0, WORLD);
        } else {
            double sum = 0;
            MPI_Recv(in, n, MPI_DOUBLE, peer, 0, WORLD, MPI_STATUS_IGNORE);
            for (int i = 0; i < n; i += 8) sum += in[i];
            sink = sum;
        }
    }
}

static void stream_on(int n, int tag, double *dst) {
    MPI_Request requests[WINDOW];
    if (rank > 1) return;
    for (int i = 0; i < WINDOW; i++)
        if (rank == 0) MPI_Isend(out + i * n, n, MPI_DOUBLE, peer, tag, WORLD, &requests[i]);
        else MPI_Irecv(dst + i * n, n, MPI_DOUBLE, peer, tag, WORLD, &requests[i]);
    MPI_Waitall(WINDOW, requests, MPI_STATUSES_IGNORE);
    if (rank == 0) MPI_Recv(dst, 1, MPI_DOUBLE, peer, tag, WORLD, MPI_STATUS_IGNORE);
    else MPI_Send(out, 1, MPI_DOUBLE, peer, tag, WORLD);
}

static void stream(int n) { stream_on(n, 0, in); }

static void *stream_thread(void *id) {
    for (int i = 0; i < 32; i++) stream_on(1, (int)(long)id, in + (long)id * 1024);
    return NULL;
}

static void threads(int n) {
    pthread_t workers[THREADS];
    (void)n;
    for (long t = 0; t < THREADS; t++) pthread_create(&workers[t], NULL, stream_thread, (void *)t);
    for (int t = 0; t < THREADS; t++) pthread_join(workers[t], NULL);
}

/* n receives are posted, and the messages arrive in the opposite order. */
static void match(int n) {
    MPI_Request *requests = malloc(n * sizeof *requests);
    for (int i = 0; i < n && rank == 1; i++)
        MPI_Irecv(in + i, 1, MPI_DOUBLE, peer, i, WORLD, &requests[i]);
    MPI_Barrier(WORLD);
    for (int i = n - 1; i >= 0 && rank == 0; i--) MPI_Send(out, 1, MPI_DOUBLE, peer, i, WORLD);
    if (rank == 1) MPI_Waitall(n, requests, MPI_STATUSES_IGNORE);
    free(requests);
}

static void barrier(int n) { (void)n; MPI_Barrier(WORLD); }
static void allreduce(int n) { MPI_Allreduce(out, in, n, MPI_DOUBLE, MPI_SUM, WORLD); }
static void allgather(int n) { MPI_Allgather(out, n, MPI_DOUBLE, in, n, MPI_DOUBLE, WORLD); }
static void alltoall(int n) { MPI_Alltoall(out, n, MPI_DOUBLE, in, n, MPI_DOUBLE, WORLD); }

static void allreduce_fresh(int n) {
    double sum = 0;
    for (int i = 0; i < n; i++) out[i] = rank + 1;
    allreduce(n);
    for (int i = 0; i < n; i += 8) sum += in[i];
    sink = sum;
}

/* Every rank is the root once, so no rank can run ahead. */
static void bcast(int n) {
    for (int root = 0; root < size; root++)
        MPI_Bcast(rank == root ? out : in, n, MPI_DOUBLE, root, WORLD);
}

static void fetch_add(int n) {
    long one = 1, before;
    (void)n;
    MPI_Fetch_and_op(&one, &before, MPI_LONG, (rank + 1) % size, 0, MPI_SUM, window);
    MPI_Win_flush((rank + 1) % size, window);
}

static void put(int n) {
    MPI_Put(out, n, MPI_DOUBLE, (rank + 1) % size, 0, n, MPI_DOUBLE, window);
    MPI_Win_flush((rank + 1) % size, window);
}

static void get(int n) {
    MPI_Get(in, n, MPI_DOUBLE, (rank + 1) % size, 0, n, MPI_DOUBLE, window);
    MPI_Win_flush((rank + 1) % size, window);
}

static int wanted(const char *name) {
    for (int i = 0; i < filterc; i++)
        if (!strncmp(name, filterv[i], strlen(filterv[i]))) return 1;
    return filterc == 0;
}

static double batch(void (*op)(int), int n, int calls) {
    double took, slowest;
    MPI_Barrier(WORLD);
    took = MPI_Wtime();
    for (int i = 0; i < calls; i++) op(n);
    took = MPI_Wtime() - took;
    MPI_Allreduce(&took, &slowest, 1, MPI_DOUBLE, MPI_MAX, WORLD);
    return slowest;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* One call of op is `per` operations; afterwards in[last] must hold `expect`, unless that is 0. */
static void row(const char *name, void (*op)(int), int n, int per, long last, double expect) {
    double times[BATCHES];
    int calls = 1;
    if (!wanted(name)) return;
    MPI_Barrier(WORLD);
    in[last] = 0;
    batch(op, n, 2);
    while (batch(op, n, calls) < 0.01) calls *= 2;
    for (int i = 0; i < BATCHES; i++) times[i] = batch(op, n, calls) / calls / per;
    require(expect == 0 || in[last] == expect, name);
    qsort(times, BATCHES, sizeof *times, ascending);
    if (rank == 0) printf("%s\t%ld\t%.4f\n", name, 8L * n, times[BATCHES / 2] * 1e6);
    fflush(stdout);
}

/* Each rank reads, and then overwrites, the window of the next. */
static void access_rows(int n) {
    double *exposed;
    MPI_Win_allocate(8L * n, 8, MPI_INFO_NULL, WORLD, &exposed, &window);
    for (int i = 0; i < n; i++) exposed[i] = rank + 1;
    MPI_Win_lock_all(0, window);
    row("get", get, n, 1, n - 1, (rank + 1) % size + 1);
    row("put", put, n, 1, 0, 0);
    MPI_Win_unlock_all(window);
    MPI_Barrier(WORLD);
    require(!wanted("put") || exposed[n - 1] == (rank + size - 1) % size + 1, "put");
    MPI_Win_free(&window);
}

static double *buffer(void) {
    double *memory;
    if (!getenv("YARDSTICK_ALLOC_MEM")) return aligned_alloc(4096, CAPACITY);
    MPI_Alloc_mem(CAPACITY, MPI_INFO_NULL, &memory);
    return memory;
}

int main(int argc, char **argv) {
    static const int sizes[] = {1, 128, 1024, 8192, 131072, 2097152};
    int provided;
    filterc = argc - 1, filterv = argv + 1;
    int threaded = filterc > 0 && wanted("threads");
    MPI_Init_thread(&argc, &argv, threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    peer = rank ^ 1;
    out = buffer(), in = buffer();
    for (long i = 0; i < CAPACITY / 8; i++) out[i] = rank + 1, in[i] = 0;
    double from_peer = rank < 2 ? peer + 1 : 0, to_one = rank == 1, total = size * (size + 1) / 2;

    for (int s = 0; s < 6; s++) {
        int n = sizes[s], fits = 8L * n * size <= CAPACITY;
        long gathered = (long)n * size - 1;
        row("pingpong", pingpong, n, 2, n - 1, from_peer);
        if (n >= 1024) row("pingpong-fresh", pingpong_fresh, n, 2, n - 1, from_peer);
        if (8L * n * WINDOW <= CAPACITY) row("stream", stream, n, WINDOW, n * WINDOW - 1, to_one);
        row("allreduce", allreduce, n, 1, n - 1, total);
        if (n >= 1024) row("allreduce-fresh", allreduce_fresh, n, 1, n - 1, total);
        row("bcast", bcast, n, size, n - 1, rank == size - 1 ? size - 1 : size);
        if (fits) row("allgather", allgather, n, 1, gathered, size);
        if (fits) row("alltoall", alltoall, n, 1, gathered, size);
    }
    row("barrier", barrier, 0, 1, 0, 0);
    for (int n = 512; n <= 32768; n *= 64) {
        MPI_Type_vector(n, 1, 4, MPI_DOUBLE, &column);
        MPI_Type_commit(&column);
        row("strided", strided, n, 2, 4L * (n - 1), from_peer);
        MPI_Type_free(&column);
    }
    row("match", match, 8192, 8192, 8191, to_one);
    if (threaded) row("threads", threads, 1, THREADS * 32 * WINDOW, WINDOW - 1, to_one);
    if (wanted("fetch-add")) {
        long *counter;
        MPI_Win_allocate(sizeof(long), sizeof(long), MPI_INFO_NULL, WORLD, &counter, &window);
        *counter = 0;
        MPI_Barrier(WORLD);
        MPI_Win_lock_all(0, window);
        row("fetch-add", fetch_add, 1, 1, 0, 0);
        MPI_Win_unlock_all(window);
        MPI_Barrier(WORLD);
        require(*counter > 0, "fetch-add");
        MPI_Win_free(&window);
    }
    if (filterc > 0 && (wanted("put") || wanted("get"))) access_rows(1), access_rows(131072);
    MPI_Finalize();
    return 0;
}
