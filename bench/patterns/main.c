/* The patterns benchmark, for any MPI. internal/bench is its twin in Go, and describes the method.
 *
 *     mpiexec -n 2 ./patterns [ROW-PREFIX...]
 *
 * PATTERNS_SEED, PATTERNS_ALLOC and PATTERNS_MAX_BYTES stand for the options of "covey bench". */
#include "../timing.h"
#include "row.h"

#include "collectives.h"
#include "messages.h"
#include "windows.h"

typedef void step_function(void);

#ifdef PATTERNS_FORTRAN
#include "fortran.h"
#else
static step_function *chosen_step(step_function *in_c) { return in_c; }
#endif

static const struct pattern {
    const char *name;
    void (*step)(void);
    int bands;  /* how many of the bands of sizes it takes */
    int blocks; /* in each buffer, or EACH_RANK */
    void (*begin)(void), (*end)(void);
} patterns[] = {
    {"pingpong", pingpong, 5, 1},
    {"stream", stream, 4, IN_FLIGHT},
    {"shift", shift, 5, 1},
    {"halo", halo, 5, 2},
    {"persistent", persistent, 4, 2, begin_persistent, end_persistent},
    {"probe", probe, 4, 1},
    {"polling", polling, 4, 1},
    {"unexpected", unexpected, 2, DEPTH},
    {"datatype", datatype, 4, STRIDE},
    {"overlap-halo", overlap_halo, 5, 2},
    {"threads", threads, 2, THREADS * IN_FLIGHT},
    {"barrier", barrier, 1, 1},
    {"allreduce", allreduce, 5, 1},
    {"allgather", allgather, 5, EACH_RANK},
    {"alltoall", alltoall, 5, EACH_RANK},
    {"scan", scan, 4, 1},
    {"bcast", bcast, 5, 1},
    {"reduce", reduce, 5, 1},
    {"gather", gather, 4, EACH_RANK},
    {"scatter", scatter, 4, EACH_RANK},
    {"ragged-allgather", ragged_allgather, 4, EACH_RANK},
    {"ragged-alltoall", ragged_alltoall, 4, EACH_RANK},
    {"ragged-gather", ragged_gather, 4, EACH_RANK},
    {"overlap-allreduce", overlap_allreduce, 5, 1},
    {"uneven", uneven, 4, 1},
    {"communicator", communicator, 1, 1},
    {"put-fence", put_fence, 4, 1, begin_window, end_window},
    {"put-post", put_post, 4, 1, begin_window, end_window},
    {"get-lock", get_lock, 4, 1, begin_window, end_window},
    {"accumulate", accumulate, 4, 1, begin_window, end_window},
    {"fetch-add", fetch_add, 1, 1, begin_locked, end_locked},
};

static const int bands[][2] = {{1, 0}, {2, 4}, {32, 5}, {1024, 5}, {32768, 4}}; /* the least elements, and how many doublings */
enum { LONGEST_BUFFER = 1 << 20, SHIFTS = 512 };

static uint64_t state;

static int draw(int limit) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 33) % limit;
}

static long setting(const char *name, long otherwise) { return getenv(name) ? atol(getenv(name)) : otherwise; }

static step_function *current;

static void one_step(int unused) {
    step++;
    out = outs[step % BUFFERS], in = ins[step % BUFFERS];
    current();
}

static void measure(const struct pattern *p, int band) {
    if (!(current = chosen_step(p->step))) return;
    state = setting("PATTERNS_SEED", 1) * 8 + band;
    for (const char *c = p->name; *c; c++) state = state * 31 + *c;
    n = bands[band][0];
    if (band > 0) n <<= draw(bands[band][1]), n += draw(n);
    long length = (long)n * (p->blocks == EACH_RANK ? size : p->blocks), shared = setting("PATTERNS_ALLOC", 0);
    if (length > LONGEST_BUFFER || 8L * n > setting("PATTERNS_MAX_BYTES", 8L * n)) return;

    double *memory[2 * BUFFERS];
    size_t bytes = (length + SHIFTS) * sizeof(double);
    for (int i = 0; i < 2 * BUFFERS; i++) {
        if (shared) MPI_Alloc_mem(bytes, MPI_INFO_NULL, &memory[i]);
        else memory[i] = malloc(bytes);
        memset(memory[i], 0, bytes);
        (i % 2 ? ins : outs)[i / 2] = memory[i] + draw(SHIFTS);
    }
    row_name = p->name, step = 0;
    if (p->begin) p->begin();
    row(p->name, one_step, 8 * n, 1, 0.002);
    if (p->end) p->end();
    for (int i = 0; i < 2 * BUFFERS; i++) {
        if (shared) MPI_Free_mem(memory[i]);
        else free(memory[i]);
    }
}

int main(int argc, char **argv) {
    /* Other libraries slow down under MPI_THREAD_MULTIPLE, so threads run only when named. */
    prefix_count = argc - 1, prefixes = argv + 1;
    int threaded = prefix_count && wanted("threads");
    begin(argc, argv, threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
    require(size > 1, "the number of ranks");
    left = (rank + size - 1) % size, right = (rank + 1) % size;
    counts = malloc(3 * size * sizeof(int)), their_counts = counts + size, places = their_counts + size;
    for (const struct pattern *p = patterns; p < patterns + sizeof patterns / sizeof *p; p++)
        for (int band = 0; band < p->bands && wanted(p->name) && (threaded || p->step != threads); band++) measure(p, band);
    return MPI_Finalize();
}
