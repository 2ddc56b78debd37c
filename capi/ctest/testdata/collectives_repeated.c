/* ranks: 2 */
/* A short collective that is repeated takes the fast path, which must give the same results and errors. */
#include "check.h"

enum { N = 20, REPEATS = 200 };

static void moves(int turn)
{
    int root = turn & 1, in_place = turn & 2, other = 1 - rank;
    int own[N], all[2][N], out[2][N];
    for (int i = 0; i < N; i++)
        own[i] = out[other][i] = 1000 * rank + turn + i;
#define HAS(block, from) CHECK(block[0] == 1000 * (from) + turn && block[N - 1] == 1000 * (from) + turn + N - 1)
#define RESET() (memset(all, 0, sizeof all), in_place ? memcpy(all[rank], own, sizeof own) : NULL)
    memcpy(out[rank], own, sizeof own);

    memcpy(all[0], own, sizeof own);
    MPI_Bcast(all[0], N, MPI_INT, root, WORLD);
    HAS(all[0], root);

    RESET();
    MPI_Allgather(in_place ? MPI_IN_PLACE : own, N, MPI_INT, all, N, MPI_INT, WORLD);
    HAS(all[0], 0);
    HAS(all[1], 1);

    RESET();
    if (rank == root) {
        MPI_Gather(in_place ? MPI_IN_PLACE : own, N, MPI_INT, all, N, MPI_INT, root, WORLD);
        HAS(all[0], 0);
        HAS(all[1], 1);
        MPI_Scatter(all, N, MPI_INT, in_place ? MPI_IN_PLACE : out[rank], N, MPI_INT, root, WORLD);
    } else {
        MPI_Gather(own, N, MPI_INT, NULL, -1, MPI_DATATYPE_NULL, root, WORLD);
        memset(out[rank], 0, sizeof own);
        MPI_Scatter(NULL, -1, MPI_DATATYPE_NULL, out[rank], N, MPI_INT, root, WORLD);
    }
    HAS(out[rank], rank);

    memcpy(all, out, sizeof all);
    MPI_Alltoall(in_place ? MPI_IN_PLACE : out, N, MPI_INT, all, N, MPI_INT, WORLD);
    HAS(all[0], 0);
    HAS(all[1], 1);
}

static void reductions(int turn)
{
    int root = turn & 1, in_place = turn & 2;
    double own[N], got[N];
    for (int i = 0; i < N; i++)
        own[i] = turn + i + 0.5 * rank;
    void *send = in_place ? MPI_IN_PLACE : own;

    memcpy(got, own, sizeof own);
    MPI_Allreduce(send, got, N, MPI_DOUBLE, MPI_SUM, WORLD);
    CHECK(got[0] == 2 * turn + 0.5 && got[N - 1] == 2 * (turn + N - 1) + 0.5);

    memcpy(got, own, sizeof own);
    MPI_Reduce(rank == root ? send : own, rank == root ? got : NULL, N, MPI_DOUBLE, MPI_MIN, root, WORLD);
    CHECK(rank != root || got[N - 1] == turn + N - 1);

    memcpy(got, own, sizeof own);
    MPI_Scan(send, got, N, MPI_DOUBLE, MPI_SUM, WORLD);
    CHECK(got[0] == (rank ? 2 * turn + 0.5 : turn));

    memcpy(got, own, sizeof own);
    MPI_Exscan(send, rank || in_place ? got : NULL, N, MPI_DOUBLE, MPI_SUM, WORLD);
    CHECK(got[0] == turn);
}

/* Each differs in one argument from a call that has been repeated. */
static void mistakes(void)
{
    unsigned char own = rank, got[2];
    MPI_Datatype uncommitted;
    MPI_Type_contiguous(1, MPI_UNSIGNED_CHAR, &uncommitted);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int turn = 0; turn < REPEATS; turn++) {
        CHECK(MPI_Allreduce(&own, got, 1, MPI_UNSIGNED_CHAR, MPI_MAX, WORLD) == MPI_SUCCESS && got[0] == 1);
        FAILS(MPI_ERR_OP, MPI_Allreduce(&own, got, 1, MPI_BYTE, MPI_MAX, WORLD));
        FAILS(MPI_ERR_TYPE, MPI_Allreduce(&own, got, 1, uncommitted, MPI_MAX, WORLD));
        FAILS(MPI_ERR_BUFFER, MPI_Allreduce(got, got, 1, MPI_UNSIGNED_CHAR, MPI_MAX, WORLD));
        FAILS(MPI_ERR_BUFFER, MPI_Allreduce(&own, NULL, 1, MPI_UNSIGNED_CHAR, MPI_MAX, WORLD));
        FAILS(MPI_ERR_BUFFER, MPI_Allreduce(&own, MPI_IN_PLACE, 1, MPI_UNSIGNED_CHAR, MPI_MAX, WORLD));
        CHECK(MPI_Allgather(&own, 1, MPI_BYTE, got, 1, MPI_BYTE, WORLD) == MPI_SUCCESS && got[0] == 0 && got[1] == 1);
        FAILS(MPI_ERR_BUFFER, MPI_Allgather(&got[rank], 1, MPI_BYTE, got, 1, MPI_BYTE, WORLD));
    }
    MPI_Type_free(&uncommitted);
}

int main(void)
{
    start(MPI_THREAD_SINGLE);
    /* Each variant runs many times in a row, so that its schedules stay cached. */
    for (int variant = 0; variant < 4; variant++)
        for (int turn = variant; turn < 4 * REPEATS; turn += 4) {
            moves(turn);
            reductions(turn);
            MPI_Barrier(WORLD);
        }
    mistakes();
    return MPI_Finalize();
}
