/* The program's threads, from their first call of the engine to their end. */
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shell.h"

static int attached; /* threads that have called the engine, and are alive */
static pthread_key_t detach_key;
bool covey_forked;

/* Counts the threads that C libraries run for the engine. internal/cpu/thread.go has their prefix. */
static int library_threads(void)
{
    static const char prefix[] = "covey:";
    int count = 0;
    glob_t names = {0};

    glob("/proc/self/task/*/comm", GLOB_NOSORT, NULL, &names);
    for (size_t i = 0; i < names.gl_pathc; i++) {
        char name[sizeof prefix] = "";
        int fd = open(names.gl_pathv[i], O_RDONLY | O_CLOEXEC);
        count += read(fd, name, sizeof name - 1) > 0 && !strcmp(name, prefix);
        close(fd);
    }
    globfree(&names);
    return count;
}

/* The engine's threads and the watcher are all that is left once the main thread
 * is a zombie, which still counts. */
static bool program_has_ended(void)
{
    char text[1024] = "", state = 0;
    int threads = 0, before = covey_engine.runtime_threads();
    int fd = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
    const char *fields = read(fd, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;

    close(fd);
    if (fields)
        sscanf(fields, ") %c %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %d", &state, &threads);
    /* An attached thread bears a library's name while it starts that library's threads. */
    return state == 'Z' && threads == before + library_threads() + 2 && before == covey_engine.runtime_threads() &&
           !__atomic_load_n(&attached, __ATOMIC_RELAXED);
}

/* A process exits with its last thread, but Go's threads never end. */
static void *exit_with_program(void *unused)
{
    while (!program_has_ended())
        usleep(20000);
    exit(0);
    return unused;
}

static void watch_for_last_thread(void)
{
    pthread_t watcher;
    sigset_t mask = covey_block_signals();
    pthread_create(&watcher, NULL, exit_with_program, NULL);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static void detach(void *unused)
{
    static pthread_once_t watching = PTHREAD_ONCE_INIT;
    (void)unused;
    covey_state = COVEY_DETACHED;
    if (!covey_forked && !__atomic_sub_fetch(&attached, 1, __ATOMIC_RELAXED))
        pthread_once(&watching, watch_for_last_thread);
}

/* Go's threads are missing in a child, so a call into it would hang. */
static void after_fork(void)
{
    covey_forked = true;
    covey_state = COVEY_DETACHED;
    covey_shared.leave_at_exit = 0;
}

static void start(void)
{
    pthread_key_create(&detach_key, detach);
    pthread_atfork(NULL, NULL, after_fork);
    covey_load();
}

bool covey_attach_thread(int procedure)
{
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    bool (*on_runtime_thread)(void) = __atomic_load_n(&covey_engine.on_runtime_thread, __ATOMIC_ACQUIRE);

    if (covey_forked)
        covey_die(covey_name(procedure), "called in a child that was forked after MPI had started");
    if (covey_state >= COVEY_IN_ENGINE || (on_runtime_thread && on_runtime_thread()))
        return false;

    /* Go's threads inherit the mask and the floating-point modes. */
    sigset_t mask = covey_block_signals();
    uint32_t fpu = covey_fpu_get();
    covey_fpu_set(COVEY_FPU_DEFAULT);
    stack_t signal_stack;
    sigaltstack(NULL, &signal_stack);

    pthread_once(&started, start);
    pthread_setspecific(detach_key, &attached);
    const int64_t words[2] = {__atomic_add_fetch(&attached, 1, __ATOMIC_RELAXED)};
    covey_engine.enter(&(struct covey_frame){.arguments = words, .procedure = COVEY_NEW_THREAD});
    covey_state = COVEY_IN_PROGRAM;

    /* In that first call Go has unblocked some signals, and installed a small signal stack. */
    if (signal_stack.ss_flags & SS_DISABLE)
        sigaltstack(&signal_stack, NULL);
    covey_fpu_set(fpu);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return true;
}
