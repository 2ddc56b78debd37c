/* Loading the engine. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shell.h"

static void find_frame(struct covey_frame **frame) { *frame = covey_current; }

struct covey_shared covey_shared = {.find_frame = find_frame};

static char engine_path[PATH_MAX + 32];
static bool forked;
static covey_entry *entry;
static void (*call_back)(void (*)(void));

static void die(const char *what, const char *why)
{
    fprintf(stderr, "covey: %s: %s\n", what, why);
    fflush(stdout);
    _exit(1);
}

/* The engine lies beside this library. The path is settled now, because it may
 * be relative to a directory that the program will leave. */
__attribute__((constructor)) static void find_engine(void)
{
    Dl_info self;
    if (engine_path[0] || !dladdr(engine_path, &self) || !realpath(self.dli_fname, engine_path))
        return;
    strcpy(strrchr(engine_path, '/'), "/libcovey_engine.so");
}

__attribute__((destructor)) static void leave_job(void)
{
    const int64_t none[2] = {0};
    if (covey_shared.leave_at_exit && !covey_current)
        covey_call(COVEY_EXITING, none, 0);
}

static void load(void)
{
    find_engine();
    covey_save_signals();
    void *engine = dlopen(engine_path, RTLD_NOW | RTLD_LOCAL);
    if (!engine)
        die("cannot load the engine", dlerror());
    void (*start)(struct covey_shared *) = dlsym(engine, "covey_start");
    entry = dlsym(engine, "covey_enter");
    call_back = dlsym(engine, "covey_call_back");
    if (!start || !entry || !call_back)
        die(engine_path, "not Covey's engine");
    start(&covey_shared);
    covey_restore_signals(entry);
}

static jmp_buf way_out;

static void jump_out(void) { _longjmp(way_out, 1); }

/* Go takes a lock on each call from C, to see that its packages are initialised,
 * unless the thread is within a call from Go to C. So the main thread enters one
 * and never returns from it, which makes every later crossing a third cheaper.
 * Go would need the abandoned C frames only to return to them. Other threads
 * come and go, and Go must be able to reuse what it keeps for them. */
static void stay_within_call(void)
{
    if (!_setjmp(way_out))
        call_back(jump_out);
}

/* Signal handlers run here, as they cannot on a goroutine's stack. Go's own
 * alternate stack is too small for a program's handlers. */
#define SIGNAL_STACK (1 << 20)
static pthread_key_t signal_stack;

static void free_signal_stack(void *memory)
{
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    munmap(memory, SIGNAL_STACK);
}

static void provide_signal_stack(void)
{
    stack_t stack;
    if (sigaltstack(NULL, &stack) || !(stack.ss_flags & SS_DISABLE))
        return;
    void *memory = mmap(NULL, SIGNAL_STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED)
        die("cannot map a signal stack", strerror(errno));
    sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = SIGNAL_STACK}, NULL);
    pthread_setspecific(signal_stack, memory);
}

/* The threads that have called the engine, and are alive. */
static int threads;
static pthread_key_t counted;

static void uncount(void *unused)
{
    (void)unused;
    __atomic_sub_fetch(&threads, 1, __ATOMIC_RELAXED);
}

static void count_thread(void)
{
    const int64_t words[2] = {__atomic_add_fetch(&threads, 1, __ATOMIC_RELAXED)};
    pthread_setspecific(counted, &threads);
    entry(&(struct covey_frame){.arguments = words, .procedure = COVEY_THREADS});
}

static void refuse(struct covey_frame *frame)
{
    die(frame->procedure < 0 ? "MPI" : covey_names[frame->procedure],
        "called in a child that was forked after MPI had started");
}

/* Go's threads are missing in a child, so a call into it would hang. */
static void after_fork(void)
{
    forked = true;
    covey_enter = refuse;
    covey_shared.leave_at_exit = 0;
}

static void prepare(void)
{
    pthread_key_create(&signal_stack, free_signal_stack);
    pthread_key_create(&counted, uncount);
    pthread_atfork(NULL, NULL, after_fork);
    /* The launcher reads a pipe, and lines should show as they do on a terminal. */
    struct stat output;
    bool unbuffered = __fbufsize(stdout) == 1;
    if (getenv("PMI_RANK") && !unbuffered && !fstat(STDOUT_FILENO, &output) && !S_ISREG(output.st_mode))
        setlinebuf(stdout);
}

covey_entry *covey_load(void)
{
    static pthread_once_t prepared = PTHREAD_ONCE_INIT, loaded = PTHREAD_ONCE_INIT;
    sigset_t all, mask;

    if (forked)
        return refuse;

    /* Go's threads inherit this mask, and so leave signals to the program's. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    pthread_once(&prepared, prepare);
    provide_signal_stack();
    pthread_once(&loaded, load);
    count_thread(); /* Go unblocks some signals in this first call; the mask below undoes that. */
    if (syscall(SYS_gettid) == getpid())
        stay_within_call();
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return entry;
}
