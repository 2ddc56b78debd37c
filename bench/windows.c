/* Times one-sided accesses from rank 0 to rank 1, which waits in a barrier: to memory
 * from MPI_Win_allocate, and in the rows named "private" to memory from malloc. It also
 * times making datatypes. The second column is in bytes, or counts a datatype's blocks. */
#include "timing.h"

enum { CAPACITY = 1 << 20, BURST = 64, MAX_BLOCKS = 1000 };
static const double LEAST = 0.004;

static MPI_Win window;
static double *local;
static int lengths[MAX_BLOCKS], places[MAX_BLOCKS];

static void put_once(int n) { MPI_Put(local, n, MPI_BYTE, 1, 0, n, MPI_BYTE, window); }
static void put(int n) { if (rank == 0) put_once(n), MPI_Win_flush(1, window); }
static void get(int n) { if (rank == 0) MPI_Get(local, n, MPI_BYTE, 1, 0, n, MPI_BYTE, window), MPI_Win_flush(1, window); }

static void burst(int n) {
    if (rank != 0) return;
    for (int i = 0; i < BURST; i++) MPI_Put(local, n, MPI_BYTE, 1, i * n, n, MPI_BYTE, window);
    MPI_Win_flush(1, window);
}

static void update(int n, MPI_Op op) {
    if (rank == 0) MPI_Accumulate(local, n / 8, MPI_DOUBLE, 1, 0, n / 8, MPI_DOUBLE, op, window), MPI_Win_flush(1, window);
}

static void sum(int n) { update(n, MPI_SUM); }
static void maximum(int n) { update(n, MPI_MAX); }

static void fetch_add(int n) {
    long one = n / 8, old;
    if (rank == 0) MPI_Fetch_and_op(&one, &old, MPI_LONG, 1, 0, MPI_SUM, window), MPI_Win_flush(1, window);
}

static void locked(int n) {
    if (rank == 0) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window), put_once(n), MPI_Win_unlock(1, window);
}

static void fenced(int n) {
    if (rank == 0) put_once(n);
    MPI_Win_fence(0, window);
}

static void window_row(const char *memory, const char *what, void (*op)(int), int n, int per) {
    char name[64];
    snprintf(name, sizeof name, "%s%s", memory, what);
    row(name, op, n, per, LEAST);
}

static void window_rows(const char *memory) {
    static const int sizes[] = {8, 4096, CAPACITY};
    MPI_Win_lock_all(0, window);
    for (int i = 0; i < 3; i++) {
        window_row(memory, "put", put, sizes[i], 1);
        window_row(memory, "get", get, sizes[i], 1);
        window_row(memory, "sum", sum, sizes[i], 1);
    }
    window_row(memory, "max", maximum, 8, 1);
    window_row(memory, "burst", burst, 8, BURST);
    window_row(memory, "fetch-add", fetch_add, 8, 1);
    MPI_Win_unlock_all(window);
    MPI_Barrier(WORLD);
    window_row(memory, "locked", locked, 8, 1);
    MPI_Win_fence(0, window);
    window_row(memory, "fenced", fenced, 8, 1);
    MPI_Win_free(&window);
}

static void discard(MPI_Datatype *type) { MPI_Type_commit(type), MPI_Type_free(type); }

static void vector(int n) {
    MPI_Datatype type;
    MPI_Type_vector(n, 1, 4, MPI_DOUBLE, &type), discard(&type);
}

static void indexed(int n) {
    MPI_Datatype type;
    MPI_Type_indexed(n, lengths, places, MPI_DOUBLE, &type), discard(&type);
}

static void structure(int n) {
    MPI_Datatype type, fields[] = {MPI_DOUBLE, MPI_CHAR, MPI_INT};
    MPI_Type_create_struct(n, lengths, (MPI_Aint[]){0, 8, 12}, fields, &type), discard(&type);
}

static void subarray(int n) {
    MPI_Datatype type;
    MPI_Type_create_subarray(3, (int[]){64, 64, 64}, (int[]){n / 2, 2, 62}, (int[]){0, 1, 1}, MPI_ORDER_C, MPI_DOUBLE, &type);
    discard(&type);
}

int main(int argc, char **argv) {
    void *memory;
    begin(argc, argv);
    require(size >= 2, "the number of ranks");
    local = memset(aligned_alloc(4096, CAPACITY), 0, CAPACITY);
    MPI_Win_allocate(CAPACITY, 1, MPI_INFO_NULL, WORLD, &memory, &window);
    memset(memory, 0, CAPACITY);
    window_rows("");
    MPI_Win_create(memset(aligned_alloc(4096, CAPACITY), 0, CAPACITY), CAPACITY, 1, MPI_INFO_NULL, WORLD, &window);
    window_rows("private-");
    for (int i = 0; i < MAX_BLOCKS; i++) lengths[i] = 1 + i % 3, places[i] = 5 * i + i % 2;
    row("type-vector", vector, 100, 1, LEAST);
    row("type-indexed", indexed, MAX_BLOCKS, 1, LEAST);
    row("type-struct", structure, 3, 1, LEAST);
    row("type-subarray", subarray, 100, 1, LEAST);
    MPI_Finalize();
    return 0;
}
