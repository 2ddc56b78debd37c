/* MPI calls from a signal handler that has interrupted the engine.
 *
 * Go cannot be entered twice on one thread, so a new thread makes the call while
 * the handler waits. The interrupted code may hold a lock that the call needs,
 * so the wait has a limit. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "shell.h"

enum { ABORT_SECONDS = 1, CALL_SECONDS = 10 };

static void *serve(void *frame)
{
    covey_fpu_set(COVEY_FPU_DEFAULT);
    covey_state = COVEY_IN_ENGINE;
    covey_current = frame;
    covey_engine.enter(frame);
    return NULL;
}

static bool served_within(struct covey_frame *frame, int seconds)
{
    pthread_t thread;
    struct timespec deadline;

    frame->fpu = covey_fpu_get();
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += seconds;
    return !pthread_create(&thread, NULL, serve, frame) && !pthread_timedjoin_np(thread, NULL, &deadline);
}

static void abort_without_engine(int code)
{
    int status = code && !(code & 0xff) ? 1 : code & 0xff;
    int launcher = __atomic_load_n(&covey_shared.abort_fd, __ATOMIC_ACQUIRE);

    fflush(stdout);
    fprintf(stderr, "covey: MPI_Abort was called with code %d\n", code);
    if (launcher && dprintf(launcher, covey_shared.abort_format, status) > 0)
        usleep(200000); /* so that it reads the request before it sees the exit */
    _exit(status);
}

void covey_reenter(struct covey_frame *frame)
{
    const char *name = covey_name(frame->procedure);
    bool aborts = !strcmp(name, "MPI_Abort");
    sigset_t mask = covey_block_signals();

    __atomic_add_fetch(&covey_shared.interrupted, 1, __ATOMIC_RELAXED);
    if (served_within(frame, aborts ? ABORT_SECONDS : CALL_SECONDS)) {
        __atomic_sub_fetch(&covey_shared.interrupted, 1, __ATOMIC_RELAXED);
        pthread_sigmask(SIG_SETMASK, &mask, NULL);
        return;
    }
    if (!aborts)
        covey_die(name, "called from a signal handler, and cannot finish while the call that the signal interrupted is suspended");
    abort_without_engine(frame->arguments[1]);
}
