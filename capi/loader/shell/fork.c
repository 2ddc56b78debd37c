/* Giving a forked child its own copy of the shared heap.
 *
 * Memory from MPI_Alloc_mem and MPI_Win_allocate is a shared mapping of the host's
 * file, which fork would leave shared. So the child maps private memory over it, and
 * reads in the pages that the file has. The parent waits for that, as it may write
 * or free them next. The copy needs no more address space, and does not stop the
 * engine: the child has the table of arenas as it was at the fork.
 *
 * vfork and posix_spawn run no handlers, and so system and popen copy nothing. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/shm.h>
#include <unistd.h>

#include "shell.h"

/* internal/memory/shmem/fork_linux.go publishes these. */
struct covey_fork_arena {
    char *address;
    int64_t length, offset;
};

struct covey_fork_table {
    int64_t fd, count;
    const struct covey_fork_arena *arenas; /* by offset */
};

/* Whether this thread is in a fork that copies the heap. Such forks run one at a time. */
static COVEY_THREAD_LOCAL bool copying;

static struct {
    pthread_mutex_t lock;
    sigset_t mask;
    int cancel_state;
    /* The child holds the pipe while it copies or, if no descriptors are left, the segment.
     * Either tells the parent also of a child that has died, or was never made. */
    int pipe[2], segment;
    void *attached;
} forking = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void open_channel(void)
{
    forking.attached = NULL;
    if (!pipe2(forking.pipe, O_CLOEXEC))
        return;
    forking.pipe[0] = -1;
    forking.segment = shmget(IPC_PRIVATE, 1, 0600);
    void *attached = shmat(forking.segment, NULL, SHM_RDONLY);
    if (attached != (void *)-1)
        forking.attached = attached;
    shmctl(forking.segment, IPC_RMID, NULL);
}

static void await_child(void)
{
    char done;
    struct shmid_ds segment;
    if (forking.pipe[0] >= 0) {
        close(forking.pipe[1]);
        while (read(forking.pipe[0], &done, 1) < 0 && errno == EINTR)
            continue;
        close(forking.pipe[0]);
    } else if (forking.attached) {
        while (!shmctl(forking.segment, IPC_STAT, &segment) && segment.shm_nattch > 1)
            usleep(100);
        shmdt(forking.attached);
    }
}

static void release_parent(void)
{
    if (forking.pipe[0] >= 0) {
        /* Another thread's child may hold the pipe too, so closing it is not enough. */
        while (write(forking.pipe[1], "", 1) < 0 && errno == EINTR)
            continue;
        close(forking.pipe[0]);
        close(forking.pipe[1]);
    } else if (forking.attached) {
        shmdt(forking.attached);
    }
}

/* A run of the file that has pages. It may span arenas, and is looked for only once. */
struct run {
    off_t start, end;
};

/* next_run returns the first run that ends after from. A kernel that cannot tell has only data. */
static struct run next_run(int fd, off_t from)
{
    off_t start = lseek(fd, from, SEEK_DATA);
    if (start < 0)
        return (struct run){errno == ENXIO ? INT64_MAX : from, INT64_MAX};
    off_t end = lseek(fd, start, SEEK_HOLE);
    return (struct run){start, end < 0 ? INT64_MAX : end};
}

static void read_range(int fd, char *to, off_t from, off_t end)
{
    while (from < end) {
        ssize_t n = pread(fd, to, end - from, from);
        if (n > 0)
            to += n, from += n;
        else if (n == 0 || errno != EINTR)
            return;
    }
}

static void make_private(int fd, const struct covey_fork_arena *arena, struct run *run)
{
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE;
    if (mmap(arena->address, arena->length, PROT_READ | PROT_WRITE, flags, -1, 0) == MAP_FAILED) {
        mprotect(arena->address, arena->length, PROT_READ); /* The child can still exec. */
        return;
    }
    for (off_t from = arena->offset, end = from + arena->length; from < end; from = run->end) {
        if (run->end <= from)
            *run = next_run(fd, from);
        if ((from = MAX(from, run->start)) < end)
            read_range(fd, arena->address + (from - arena->offset), from, MIN(run->end, end));
    }
}

/* No signal handler may store before the copy is made, and fork is no cancellation point. */
static void before_fork(void)
{
    int saved = errno;
    if (!__atomic_load_n(&covey_shared.fork_table, __ATOMIC_ACQUIRE))
        return;
    sigset_t mask = covey_block_signals();
    pthread_mutex_lock(&forking.lock);
    forking.mask = mask;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &forking.cancel_state);
    open_channel();
    copying = true;
    errno = saved;
}

static void end_fork(void (*use_channel)(void))
{
    if (!copying)
        return;
    copying = false;
    sigset_t mask = forking.mask;
    use_channel();
    pthread_setcancelstate(forking.cancel_state, NULL);
    pthread_mutex_unlock(&forking.lock);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static void in_parent(void)
{
    int saved = errno;
    end_fork(await_child);
    errno = saved;
}

static void in_child(void)
{
    int saved = errno;
    const struct covey_fork_table *table = covey_shared.fork_table;
    struct run run = {0, 0};
    covey_shared.fork_table = NULL;
    for (int64_t i = 0; table && i < table->count; i++)
        make_private(table->fd, &table->arenas[i], &run);
    end_fork(release_parent);
    errno = saved;
}

/* Handlers that are registered later run outside these, and so see the memory as they would malloc's. */
__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(before_fork, in_parent, in_child); }
