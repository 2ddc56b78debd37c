/* One-sided access, by the fast paths and through cgo. ranks: 3 */
#include <limits.h>
#include <math.h>

#include "check.h"

enum { ROUNDS = 2000 };

static int next;

/* The fast paths must keep all the rules. */
static void fast_paths_keep_the_rules(MPI_Win win, long *local)
{
    long one = 1, two[2] = {5, 6}, old = -1, last = -1;
    local[0] = local[1] = 0;
    MPI_Barrier(WORLD);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, win);
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Fetch_and_op(&one, &old, MPI_LONG, 0, 0, MPI_SUM, win);
        MPI_Accumulate(&one, 1, MPI_LONG, 0, 0, 1, MPI_LONG, MPI_SUM, win);
        MPI_Win_flush(0, win);
        CHECK(old > last);
        last = old + 1;
    }
    for (int i = 0; i < 2; i++) {
        MPI_Put(&two[i], 1, MPI_LONG, next, 1, 1, MPI_LONG, win);
        MPI_Win_flush(next, win);
        MPI_Get(&old, 1, MPI_LONG, next, 1, 1, MPI_LONG, win);
        MPI_Win_flush_local(next, win);
        CHECK(old == two[i]);
    }
    for (int i = 0; i < 2; i++) { /* The first swap succeeds, and the second fails. */
        MPI_Compare_and_swap(i ? &one : &two[0], &two[1], &old, MPI_LONG, next, 1, win);
        MPI_Win_flush(next, win);
        CHECK(old == two[1 - i]);
    }
    CHECK(MPI_Compare_and_swap(NULL, NULL, NULL, MPI_LONG, MPI_PROC_NULL, 0, win) == MPI_SUCCESS);
    MPI_Accumulate(&one, 1, MPI_LONG, next, 1, 1, MPI_LONG, MPI_SUM, win);
    FAILS(MPI_ERR_RMA_RANGE, MPI_Put(two, 2, MPI_LONG, next, 1, 2, MPI_LONG, win));
    FAILS(MPI_ERR_RMA_RANGE, MPI_Get(two, 1, MPI_LONG, next, -1, 1, MPI_LONG, win));
    FAILS(MPI_ERR_RMA_RANGE, MPI_Fetch_and_op(&one, &old, MPI_LONG, next, 2, MPI_SUM, win));
    FAILS(MPI_ERR_RANK, MPI_Put(two, 1, MPI_LONG, size, 0, 1, MPI_LONG, win));
    FAILS(MPI_ERR_BUFFER, MPI_Put(NULL, 1, MPI_LONG, next, 0, 1, MPI_LONG, win));
    MPI_Win_unlock_all(win);
    FAILS(MPI_ERR_RMA_SYNC, MPI_Put(two, 1, MPI_LONG, next, 1, 1, MPI_LONG, win));
    FAILS(MPI_ERR_RMA_SYNC, MPI_Win_flush(next, win));
    MPI_Barrier(WORLD);
    CHECK(local[0] == (rank == 0 ? 2L * ROUNDS * size : 0) && local[1] == 6);

    MPI_Win stale = win;
    MPI_Win_free(&win);
    FAILS(MPI_ERR_WIN, MPI_Win_sync(stale));
}

/* The fast path takes a lock that is free, and the other calls know of its epoch. */
static void locks_exclude(MPI_Win win, long *local)
{
    long count, again;
    local[0] = 0;
    MPI_Barrier(WORLD);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
        MPI_Get(&count, 1, MPI_LONG, 0, 0, 1, MPI_LONG, win);
        MPI_Win_flush(0, win);
        if (i % 16 == 0)
            FAILS(MPI_ERR_RMA_SYNC, MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win));
        if (i % 16 == 1)
            FAILS(MPI_ERR_RMA_SYNC, MPI_Win_free(&win));
        if (i % 16 == 2)
            FAILS(MPI_ERR_RMA_SYNC, MPI_Win_unlock(1, win));
        count++;
        MPI_Put(&count, 1, MPI_LONG, 0, 0, 1, MPI_LONG, win);
        CHECK(MPI_Win_unlock(0, win) == MPI_SUCCESS);
        if (i % 16 == 3)
            FAILS(MPI_ERR_RMA_SYNC, MPI_Put(&count, 1, MPI_LONG, 0, 0, 1, MPI_LONG, win));
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
        MPI_Get(&count, 1, MPI_LONG, 0, 0, 1, MPI_LONG, win);
        MPI_Get(&again, 1, MPI_LONG, 0, 0, 1, MPI_LONG, win);
        CHECK(MPI_Win_unlock(0, win) == MPI_SUCCESS && count == again);
    }
    MPI_Win_fence(0, win);
    CHECK(local[0] == (rank == 0 ? ROUNDS * size : 0));
    MPI_Get(&count, 1, MPI_LONG, 0, 0, 1, MPI_LONG, win);
    FAILS(MPI_ERR_RMA_SYNC, MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win));
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
}

/* Accumulates have the bits of reductions, for all pairs of awkward values. */
#define UPDATES_AGREE(T, type, ...)                                            \
    for (size_t n = sizeof (T[]){__VA_ARGS__} / sizeof(T), i = 0; i < 3 * n * n; i++) { \
        T values[] = {__VA_ARGS__}, a = values[i % n], b = values[i / n % n], old, now; \
        MPI_Op op = (MPI_Op[]){MPI_SUM, MPI_MAX, MPI_MIN}[i / n / n];          \
        MPI_Accumulate(&a, 1, type, next, 0, 1, type, MPI_REPLACE, win);       \
        MPI_Fetch_and_op(&b, &old, type, next, 0, op, win);                    \
        MPI_Fetch_and_op(NULL, &now, type, next, 0, MPI_NO_OP, win);           \
        MPI_Win_flush(next, win);                                              \
        MPI_Reduce_local(&a, &b, 1, type, op);                                 \
        CHECK(!memcmp(&old, &a, sizeof a) && (!memcmp(&now, &b, sizeof b) || isnan(1.0 * now) + isnan(1.0 * b) == 2)); \
    }

static void updates_agree(MPI_Win win)
{
    MPI_Win_lock_all(0, win);
    UPDATES_AGREE(int, MPI_INT, INT_MIN, -1, 2, INT_MAX)
    UPDATES_AGREE(unsigned, MPI_UNSIGNED, 0, 2, UINT_MAX)
    UPDATES_AGREE(long, MPI_LONG, LONG_MIN, -1, LONG_MAX - 1, LONG_MAX)
    UPDATES_AGREE(unsigned long, MPI_UNSIGNED_LONG, 0, 2, ULONG_MAX)
    UPDATES_AGREE(float, MPI_FLOAT, NAN, -0.0, 0.0, -1.5, INFINITY)
    UPDATES_AGREE(double, MPI_DOUBLE, NAN, -0.0, 0.0, -1.5, INFINITY)
    FAILS(MPI_ERR_OP, MPI_Accumulate(&next, 1, MPI_INT, next, 0, 1, MPI_INT, MPI_NO_OP, win));
    MPI_Win_unlock_all(win);
    MPI_Barrier(WORLD);
}

static void one_access_reaches_two_attachments(void)
{
    static int first;
    int second = 0, values[] = {7, 8};
    MPI_Aint mine[2], all[size][2];
    MPI_Datatype both;
    MPI_Win win;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_attach(win, &first, sizeof first);
    MPI_Win_attach(win, &second, sizeof second);
    FAILS(MPI_ERR_RMA_ATTACH, MPI_Win_attach(win, &first, 1));
    MPI_Get_address(&first, &mine[0]);
    MPI_Get_address(&second, &mine[1]);
    MPI_Allgather(mine, 2, MPI_AINT, all, 2, MPI_AINT, WORLD);
    MPI_Type_create_hindexed_block(2, 1, all[next], MPI_INT, &both);
    MPI_Type_commit(&both);

    MPI_Win_fence(0, win);
    MPI_Put(values, 2, MPI_INT, next, 0, 1, both, win);
    CHECK(MPI_Win_fence(0, win) == MPI_SUCCESS && first == 7 && second == 8);
    MPI_Win_detach(win, &second);
    MPI_Win_fence(0, win);
    MPI_Accumulate(values, 2, MPI_INT, next, 0, 1, both, MPI_SUM, win);
    FAILS(MPI_ERR_RMA_RANGE, MPI_Win_fence(MPI_MODE_NOSUCCEED, win));
    CHECK(first == 7 && second == 8);
    MPI_Type_free(&both);
    MPI_Win_free(&win);
}

int main(void)
{
    long *allocated, own[2];
    MPI_Win win;
    start(MPI_THREAD_SINGLE);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    next = (rank + 1) % size;
    MPI_Win_allocate(sizeof own, sizeof(long), MPI_INFO_NULL, WORLD, &allocated, &win);
    locks_exclude(win, allocated);
    updates_agree(win);
    fast_paths_keep_the_rules(win, allocated);
    MPI_Win_create(own, sizeof own, sizeof(long), MPI_INFO_NULL, WORLD, &win);
    locks_exclude(win, own);
    updates_agree(win);
    fast_paths_keep_the_rules(win, own);
    one_access_reaches_two_attachments();
    return MPI_Finalize();
}
