/* The simplest one-sided accesses, along the routes that capi/marshal/win_shortcut.go opens.
 * Each function returns false, having done nothing, if the engine must decide. */
#include <math.h>
#include <sched.h>
#include <string.h>

#include "shell.h"

enum { FIRST_WINDOW_INDEX = 1024, SHORTCUT_WINDOWS = 64, FENCES_PER_YIELD = 1024 };

/* The engine's SIMD loops make up for the crossing above these numbers of bytes. */
enum { LONGEST_UPDATE = 512, LONGEST_TRANSFER = 256 << 10 };

/* What the elements of a datatype are. */
enum { NO_NUMBER, INT32, UINT32, INT64, UINT64, FLOAT32, FLOAT64 };

/* The parts of a lock, and what holds it, as in internal/rma/control.go. */
enum { QUEUED = 1, EXCLUSIVE = 2, CONCURRENT = 4 };

struct covey_control {
    uint32_t guard;
    _Alignas(64) uint64_t lock;
};

struct covey_route {
    uint64_t epoch;
    char *base;
    struct covey_control *control;
    uint64_t size, unit;
};

struct covey_window {
    MPI_Win handle;
    struct covey_route *routes;
    uint64_t epoch;
    uint32_t ranks;
    uint32_t holder;
    bool crowded;
    bool may_lock;
    uint8_t held_mode;
    int32_t held_rank;
};

struct covey_shortcuts {
    struct covey_window windows[SHORTCUT_WINDOWS];
    uint8_t sizes[256], numbers[256];
};

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)

static inline struct covey_window *find_window(MPI_Win win)
{
    struct covey_shortcuts *all = LOAD(covey_shared.shortcuts);
    if (!all || !win)
        return NULL;
    struct covey_window *w = &all->windows[((uintptr_t)win - FIRST_WINDOW_INDEX) % SHORTCUT_WINDOWS];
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
    return __atomic_compare_exchange_n(&r->control->guard, &vacant, w->holder, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

static inline void leave_guard(const struct covey_route *r) { __atomic_store_n(&r->control->guard, 0, __ATOMIC_RELEASE); }

/* As in the engine, a NaN wins, and -0 is less than +0. */
#define LESS(a, b) ((a) < (b) || ((a) == (b) && signbit((double)(a)) && !signbit((double)(b))))

/* Sums are of type U, which cannot overflow. */
#define COMBINE(T, U)                                                                          \
    for (size_t at = 0; at < bytes; at += sizeof(T)) {                                         \
        T old, value;                                                                          \
        memcpy(&old, target + at, sizeof(T));                                                  \
        memcpy(&value, origin + at, sizeof(T));                                                \
        if (op == MPI_SUM)                                                                     \
            value = (U)value + (U)old;                                                         \
        else if (op != MPI_REPLACE &&                                                          \
                 (isnan((double)old) || (op == MPI_MAX ? LESS(value, old) : LESS(old, value)))) \
            value = old;                                                                       \
        memcpy(target + at, &value, sizeof(T));                                                \
        if (result)                                                                            \
            memcpy(result + at, &old, sizeof(T));                                              \
    }

/* update combines origin into the target, and fetches its old values unless result is null. */
static inline bool update(MPI_Op op, const char *origin, char *result, int count, MPI_Datatype type, int rank,
                          MPI_Aint disp, MPI_Win win)
{
    const struct covey_window *w = find_window(win);
    const struct covey_route *r = find_route(w, rank);
    bool reads = op == MPI_NO_OP && result, writes = op == MPI_SUM || op == MPI_MAX || op == MPI_MIN || op == MPI_REPLACE;
    if (!r || count < 0 || !(reads || (writes && is_real(origin))))
        return false;
    size_t bytes = count * look_up(covey_shared.shortcuts->sizes, type), number = look_up(covey_shared.shortcuts->numbers, type);
    char *target = reach(r, disp, bytes);
    bool other_modes = (number == FLOAT32 || number == FLOAT64) && covey_fpu_modes(covey_fpu_get()) != COVEY_FPU_DEFAULT;
    if (!target || number == NO_NUMBER || other_modes || bytes > LONGEST_UPDATE || !enter_guard(w, r))
        return false;
    switch (reads ? NO_NUMBER : number) {
    case NO_NUMBER: memcpy(result, target, bytes); break;
    case INT32: COMBINE(int32_t, uint32_t) break;
    case UINT32: COMBINE(uint32_t, uint32_t) break;
    case INT64: COMBINE(int64_t, uint64_t) break;
    case UINT64: COMBINE(uint64_t, uint64_t) break;
    case FLOAT32: COMBINE(float, float) break;
    case FLOAT64: COMBINE(double, double) break;
    }
    leave_guard(r);
    return true;
}

static bool local_MPI_Accumulate(const void *origin, int count, MPI_Datatype type, int rank, MPI_Aint disp,
                                 int target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win win)
{
    return count == target_count && type == target_type && update(op, origin, NULL, count, type, rank, disp, win);
}

static bool local_MPI_Fetch_and_op(const void *origin, void *result, MPI_Datatype type, int rank, MPI_Aint disp,
                                   MPI_Op op, MPI_Win win)
{
    return is_real(result) && update(op, origin, result, 1, type, rank, disp, win);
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
    size_t number = look_up(covey_shared.shortcuts->numbers, type), bytes = look_up(covey_shared.shortcuts->sizes, type);
    char *target = reach(r, disp, bytes);
    if (!target || number == NO_NUMBER || number >= FLOAT32 || !enter_guard(w, r))
        return false;
    if (bytes == 4)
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

static inline bool change_lock(const struct covey_route *r, uint64_t from, uint64_t to)
{
    return __atomic_compare_exchange_n(&r->control->lock, &from, to, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
}

static bool local_MPI_Win_lock(int type, int rank, int assertion, MPI_Win win)
{
    struct covey_window *w = find_window(win);
    if (!w || !w->may_lock || (uint32_t)rank >= w->ranks || !w->routes[rank].size || assertion ||
        (type != MPI_LOCK_EXCLUSIVE && type != MPI_LOCK_SHARED))
        return false;
    struct covey_route *r = &w->routes[rank];
    uint64_t mode = type == MPI_LOCK_SHARED ? CONCURRENT : EXCLUSIVE;
    uint64_t state = mode == CONCURRENT ? LOAD(r->control->lock) & ~(uint64_t)(QUEUED | EXCLUSIVE) : 0;
    if (!change_lock(r, state, state + mode))
        return false;
    w->may_lock = false, w->held_mode = mode, w->held_rank = rank, r->epoch = w->epoch;
    return true;
}

/* The engine hands the lock on, if others have queued for it. */
static bool local_MPI_Win_unlock(int rank, MPI_Win win)
{
    struct covey_window *w = find_window(win);
    if (!w || !w->held_mode || w->held_rank != rank)
        return false;
    uint64_t state = LOAD(w->routes[rank].control->lock) & ~(uint64_t)QUEUED;
    if (!change_lock(&w->routes[rank], state, state - w->held_mode))
        return false;
    w->may_lock = true, w->held_mode = 0, w->epoch++;
    return fence(w);
}

static bool local_MPI_Win_sync(MPI_Win win)
{
    const struct covey_window *w = find_window(win);
    return w && fence(w);
}
