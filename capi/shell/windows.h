/* The simplest one-sided accesses, along the routes that capi/win_shortcut.go opens.
 * Each function returns false, having done nothing, if the engine must decide. */
#include <sched.h>
#include <string.h>

#include "shell.h"

enum { FIRST_WINDOW_INDEX = 1024, SHORTCUT_WINDOWS = 64, FENCES_PER_YIELD = 1024 };

/* The engine's SIMD loops make up for the crossing above these numbers of bytes. */
enum { LONGEST_UPDATE = 512, LONGEST_TRANSFER = 256 << 10 };

/* How the elements of a datatype are added. */
enum { NO_SUM, SUM_32, SUM_64, SUM_FLOAT, SUM_DOUBLE };

struct covey_route {
    uint64_t epoch;
    char *base;
    uint32_t *guard;
    uint64_t size, unit;
};

struct covey_window {
    MPI_Win handle;
    const struct covey_route *routes;
    uint64_t epoch;
    uint32_t ranks;
    uint32_t holder;
    bool crowded;
};

struct covey_shortcuts {
    struct covey_window windows[SHORTCUT_WINDOWS];
    uint8_t sizes[256], sums[256];
};

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)

static inline const struct covey_window *find_window(MPI_Win win)
{
    const struct covey_shortcuts *all = LOAD(covey_shared.shortcuts);
    if (!all || !win)
        return NULL;
    const struct covey_window *w = &all->windows[((uintptr_t)win - FIRST_WINDOW_INDEX) % SHORTCUT_WINDOWS];
    return LOAD(w->handle) == win ? w : NULL;
}

static inline const struct covey_route *find_route(const struct covey_window *w, int rank)
{
    return w && (uint32_t)rank < w->ranks && LOAD(w->routes[rank].epoch) == LOAD(w->epoch) ? &w->routes[rank] : NULL;
}

static inline size_t look_up(const uint8_t table[256], MPI_Datatype type)
{
    uintptr_t index = (uintptr_t)type - (uintptr_t)MPI_DATATYPE_NULL;
    return index < 256 ? table[index] : 0;
}

/* reach returns the place of a non-empty access within the route's memory, or null. */
static inline char *reach(const struct covey_route *r, MPI_Aint disp, size_t bytes)
{
    uint64_t offset;
    if (!bytes || __builtin_mul_overflow(disp, r->unit, &offset) || offset > r->size || bytes > r->size - offset)
        return NULL;
    return r->base + offset;
}

static inline bool is_real(const void *address) { return (uintptr_t)address >= 4096; }

static inline bool transfer(bool put, void *origin, int count, MPI_Datatype type, int rank, MPI_Aint disp, MPI_Win win)
{
    const struct covey_route *r = find_route(find_window(win), rank);
    if (!r || count < 0 || !is_real(origin))
        return false;
    size_t bytes = count * look_up(covey_shared.shortcuts->sizes, type);
    char *target = reach(r, disp, bytes);
    if (!target || bytes > LONGEST_TRANSFER)
        return false;
    if (bytes == 8)
        memmove(put ? target : origin, put ? origin : target, 8);
    else
        memmove(put ? target : origin, put ? origin : target, bytes);
    return true;
}

static bool local_MPI_Put(const void *origin, int count, MPI_Datatype type, int rank, MPI_Aint disp,
                          int target_count, MPI_Datatype target_type, MPI_Win win)
{
    return count == target_count && type == target_type && transfer(true, (void *)origin, count, type, rank, disp, win);
}

static bool local_MPI_Get(void *origin, int count, MPI_Datatype type, int rank, MPI_Aint disp,
                          int target_count, MPI_Datatype target_type, MPI_Win win)
{
    return count == target_count && type == target_type && transfer(false, origin, count, type, rank, disp, win);
}

static inline bool enter_guard(const struct covey_window *w, const struct covey_route *r)
{
    uint32_t vacant = 0;
    return __atomic_compare_exchange_n(r->guard, &vacant, w->holder, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

static inline void leave_guard(const struct covey_route *r) { __atomic_store_n(r->guard, 0, __ATOMIC_RELEASE); }

#define ADD_ELEMENTS(T)                                \
    for (size_t at = 0; at < bytes; at += sizeof(T)) { \
        T old, value;                                  \
        memcpy(&old, target + at, sizeof(T));          \
        memcpy(&value, origin + at, sizeof(T));        \
        value += old;                                  \
        memcpy(target + at, &value, sizeof(T));        \
        if (result)                                    \
            memcpy(result + at, &old, sizeof(T));      \
    }

/* add sums into the target, and fetches its old values unless result is null. */
static inline bool add(const char *origin, char *result, int count, MPI_Datatype type, int rank, MPI_Aint disp, MPI_Win win)
{
    const struct covey_window *w = find_window(win);
    const struct covey_route *r = find_route(w, rank);
    if (!r || count < 0 || !is_real(origin))
        return false;
    size_t bytes = count * look_up(covey_shared.shortcuts->sizes, type), sum = look_up(covey_shared.shortcuts->sums, type);
    char *target = reach(r, disp, bytes);
    if (!target || sum == NO_SUM || bytes > LONGEST_UPDATE || !enter_guard(w, r))
        return false;
    switch (sum) {
    case SUM_32: ADD_ELEMENTS(uint32_t) break;
    case SUM_64: ADD_ELEMENTS(uint64_t) break;
    case SUM_FLOAT: ADD_ELEMENTS(float) break;
    case SUM_DOUBLE: ADD_ELEMENTS(double) break;
    }
    leave_guard(r);
    return true;
}

static bool local_MPI_Accumulate(const void *origin, int count, MPI_Datatype type, int rank, MPI_Aint disp,
                                 int target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win win)
{
    return op == MPI_SUM && count == target_count && type == target_type && add(origin, NULL, count, type, rank, disp, win);
}

static bool local_MPI_Fetch_and_op(const void *origin, void *result, MPI_Datatype type, int rank, MPI_Aint disp,
                                   MPI_Op op, MPI_Win win)
{
    return op == MPI_SUM && is_real(result) && add(origin, result, 1, type, rank, disp, win);
}

static inline void swap_if_equal(const void *origin, const void *compare, void *result, char *target, size_t bytes)
{
    uint64_t old;
    memcpy(&old, target, bytes);
    if (!memcmp(&old, compare, bytes))
        memcpy(target, origin, bytes);
    memcpy(result, &old, bytes);
}

static bool local_MPI_Compare_and_swap(const void *origin, const void *compare, void *result, MPI_Datatype type,
                                       int rank, MPI_Aint disp, MPI_Win win)
{
    const struct covey_window *w = find_window(win);
    const struct covey_route *r = find_route(w, rank);
    if (!r || !is_real(origin) || !is_real(compare) || !is_real(result))
        return false;
    size_t integer = look_up(covey_shared.shortcuts->sums, type);
    char *target = reach(r, disp, integer == SUM_32 ? 4 : integer == SUM_64 ? 8 : 0);
    if (!target || !enter_guard(w, r))
        return false;
    if (integer == SUM_32)
        swap_if_equal(origin, compare, result, target, 4);
    else
        swap_if_equal(origin, compare, result, target, 8);
    leave_guard(r);
    return true;
}

/* A rank that polls a window on a crowded host lets the others run now and then. */
static inline bool fence(const struct covey_window *w)
{
    static COVEY_THREAD_LOCAL unsigned fences;
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (w->crowded && ++fences % FENCES_PER_YIELD == 0)
        sched_yield();
    return true;
}

static bool local_MPI_Win_flush(int rank, MPI_Win win)
{
    const struct covey_window *w = find_window(win);
    return find_route(w, rank) && fence(w);
}

static bool local_MPI_Win_flush_local(int rank, MPI_Win win) { return local_MPI_Win_flush(rank, win); }

static bool local_MPI_Win_sync(MPI_Win win)
{
    const struct covey_window *w = find_window(win);
    return w && fence(w);
}
