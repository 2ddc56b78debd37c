/* Times what the yardstick leaves out. The second column is in bytes, but for
 * "unexpected" and the datatypes, where it counts messages and elements. */
#include <stddef.h>

#include "timing.h"

enum { CAPACITY = 32 << 20, MAX_RANKS = 64 };
static const double LEAST = 0.002;

static char *out, *in;
static int counts[MAX_RANKS], places[MAX_RANKS];
static MPI_Datatype layout;
static MPI_Comm ring;
static MPI_Op user_sum;
static MPI_Request prepared;

static void exchange(char *from, char *to, int count, MPI_Datatype type, int wild) {
    int peer = rank ^ 1, source = wild ? MPI_ANY_SOURCE : peer, tag = wild ? MPI_ANY_TAG : 0;
    if (rank == 0) MPI_Send(from, count, type, peer, 0, WORLD);
    if (rank < 2) MPI_Recv(to, count, type, source, tag, WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Send(from, count, type, peer, 0, WORLD);
}

static void sized(int n) { exchange(out, in, n, MPI_BYTE, 0); }
static void unaligned(int n) { exchange(out + 3, in + 17, n, MPI_BYTE, 0); }
static void wildcard(int n) { exchange(out, in, n, MPI_BYTE, 1); }
static void typed(int n) { (void)n; exchange(out, in, 1, layout, 0); }

static void shift(int n) {
    MPI_Sendrecv(out, n, MPI_BYTE, (rank + 1) % size, 0, in, n, MPI_BYTE, (rank + size - 1) % size, 0, WORLD, MPI_STATUS_IGNORE);
}

static void halo(int n) {
    MPI_Request requests[4];
    for (int side = 0; side < 2; side++)
        MPI_Irecv(in + side * n, n, MPI_BYTE, (rank + (side ? 1 : size - 1)) % size, side, WORLD, &requests[side]);
    for (int side = 0; side < 2; side++)
        MPI_Isend(out + side * n, n, MPI_BYTE, (rank + (side ? size - 1 : 1)) % size, side, WORLD, &requests[2 + side]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

/* n messages arrive before their receives, which come in the opposite order. */
static void unexpected(int n) {
    MPI_Request *requests = malloc(n * sizeof *requests);
    for (int i = 0; i < n && rank == 0; i++) MPI_Isend(out, 8, MPI_BYTE, 1, i, WORLD, &requests[i]);
    if (rank == 0) MPI_Waitall(n, requests, MPI_STATUSES_IGNORE);
    for (int i = n - 1; i >= 0 && rank == 1; i--) MPI_Recv(in, 8, MPI_BYTE, 0, i, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    free(requests);
}

/* The rooted collectives take each root in turn, so that no rank can run ahead. */
#define EACH_ROOT for (int root = 0; root < size; root++)
static void reduce(int n) { EACH_ROOT MPI_Reduce(out, in, n / 8, MPI_DOUBLE, MPI_SUM, root, WORLD); }
static void gather(int n) { EACH_ROOT MPI_Gather(out, n, MPI_BYTE, in, n, MPI_BYTE, root, WORLD); }
static void scatter(int n) { EACH_ROOT MPI_Scatter(out, n, MPI_BYTE, in, n, MPI_BYTE, root, WORLD); }
static void gatherv(int n) { EACH_ROOT MPI_Gatherv(out, n, MPI_BYTE, in, counts, places, MPI_BYTE, root, WORLD); }
static void scan(int n) { MPI_Scan(out, in, n / 8, MPI_DOUBLE, MPI_SUM, WORLD); MPI_Barrier(WORLD); }
static void reduce_scatter(int n) { MPI_Reduce_scatter_block(out, in, n / 8, MPI_DOUBLE, MPI_SUM, WORLD); }
static void allgatherv(int n) { MPI_Allgatherv(out, n, MPI_BYTE, in, counts, places, MPI_BYTE, WORLD); }
static void alltoallv(int n) { (void)n; MPI_Alltoallv(out, counts, places, MPI_BYTE, in, counts, places, MPI_BYTE, WORLD); }
static void neighbor(int n) { MPI_Neighbor_alltoall(out, n, MPI_BYTE, in, n, MPI_BYTE, ring); }
static void user_op(int n) { MPI_Allreduce(out, in, n / 8, MPI_DOUBLE, user_sum, WORLD); }

static void nonblocking(int n) {
    MPI_Request request;
    MPI_Iallreduce(out, in, n / 8, MPI_DOUBLE, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void persistent(int n) {
    (void)n;
    MPI_Start(&prepared);
    MPI_Wait(&prepared, MPI_STATUS_IGNORE);
}

static void add(void *from, void *to, int *count, MPI_Datatype *type) {
    (void)type;
    for (int i = 0; i < *count; i++) ((double *)to)[i] += ((double *)from)[i];
}

static void create(int splits) {
    MPI_Comm comm;
    if (splits) MPI_Comm_split(WORLD, rank % 2, -rank, &comm);
    else MPI_Comm_dup(WORLD, &comm);
    MPI_Barrier(comm);
    MPI_Comm_free(&comm);
}

static void typed_row(const char *name, int n) {
    MPI_Type_commit(&layout);
    row(name, typed, n, 2, LEAST);
    MPI_Type_free(&layout);
}

static void datatype_rows(int edge) {
    struct particle { double position[3]; int id; char kind; };
    int whole[] = {edge, edge, edge}, face[] = {edge, 2, edge - 2}, corner[] = {0, 1, 1}, lengths[] = {3, 1, 1};
    MPI_Aint offsets[] = {0, offsetof(struct particle, id), offsetof(struct particle, kind)};
    MPI_Datatype fields[] = {MPI_DOUBLE, MPI_INT, MPI_CHAR}, one;
    MPI_Type_create_subarray(3, whole, face, corner, MPI_ORDER_C, MPI_DOUBLE, &layout);
    typed_row("subarray", edge * 2 * (edge - 2));
    MPI_Type_create_struct(3, lengths, offsets, fields, &one);
    MPI_Type_contiguous(edge * edge, one, &layout);
    MPI_Type_free(&one);
    typed_row("struct", edge * edge);
}

static void collective_rows(int n) {
    for (int i = 0; i < size; i++) counts[i] = n, places[i] = i * n;
    row("reduce", reduce, n, size, LEAST);
    row("gather", gather, n, size, LEAST);
    row("gatherv", gatherv, n, size, LEAST);
    row("scatter", scatter, n, size, LEAST);
    row("scan", scan, n, 1, LEAST);
    row("reduce-scatter", reduce_scatter, n, 1, LEAST);
    row("allgatherv", allgatherv, n, 1, LEAST);
    row("alltoallv", alltoallv, n, 1, LEAST);
    row("neighbor", neighbor, n, 1, LEAST);
    row("user-op", user_op, n, 1, LEAST);
    row("nonblocking", nonblocking, n, 1, LEAST);
    MPI_Allreduce_init(out, in, n / 8, MPI_DOUBLE, MPI_SUM, WORLD, MPI_INFO_NULL, &prepared);
    row("persistent", persistent, n, 1, LEAST);
    MPI_Request_free(&prepared);
}

int main(int argc, char **argv) {
    static const int switches[] = {32, 2048, 4096, 16384, 32768, 65536, 262144, 8388608}, sizes[] = {8, 4000, 500000};
    int periodic = 1;
    begin(argc, argv);
    require(size >= 2 && size <= MAX_RANKS, "the number of ranks");
    out = memset(aligned_alloc(4096, CAPACITY), 0, CAPACITY), in = memset(aligned_alloc(4096, CAPACITY), 1, CAPACITY);
    MPI_Cart_create(WORLD, 1, &size, &periodic, 0, &ring);
    MPI_Op_create(add, 1, &user_sum);
    for (int i = 0; i < 8; i++)
        for (int step = -1; step <= 1; step += 2) row("sized", sized, switches[i] + step, 2, LEAST);
    for (int i = 0; i < 3; i++) {
        row("unaligned", unaligned, sizes[i], 2, LEAST);
        row("wildcard", wildcard, sizes[i], 2, LEAST);
        row("shift", shift, sizes[i], 1, LEAST);
        row("halo", halo, sizes[i], 1, LEAST);
        collective_rows(sizes[i]);
    }
    row("unexpected", unexpected, 2000, 2000, LEAST);
    datatype_rows(16), datatype_rows(128);
    row("comm-dup", create, 0, 1, LEAST);
    row("comm-split", create, 1, 1, LEAST);
    MPI_Finalize();
    return 0;
}
