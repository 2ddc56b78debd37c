/* The Go runtime must not disturb a program's signals. flags: -pthread */
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "check.h"

static volatile sig_atomic_t ticks, stop;
static sigjmp_buf recovery;

/* Fills more stack than a goroutine has, or Go's own alternate stack. */
static void tick(int number)
{
    volatile char scratch[100000];
    for (size_t i = 0; i < sizeof scratch; i += 64)
        scratch[i] = -1;
    ticks++;
}

static void recover(int number) { siglongjmp(recovery, 1); }

/* Makes garbage in the engine, so that its collector runs. */
static void churn(void)
{
    static char data[100000];
    MPI_Request request;
    MPI_Isendrecv_replace(data, sizeof data, MPI_BYTE, 0, 0, 0, 0, MPI_COMM_SELF, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void handlers_installed_after_init(void)
{
    struct itimerval often = {{0, 200}, {0, 200}}, never = {{0}};
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick}, NULL);
    setitimer(ITIMER_REAL, &often, NULL);
    while (ticks < 300)
        churn();
    signal(SIGALRM, tick);
    while (ticks < 600)
        churn();
    setitimer(ITIMER_REAL, &never, NULL);
}

static void *keep_churning(void *unused)
{
    while (!stop)
        churn();
    return NULL;
}

static void sleeps_are_whole(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, keep_churning, NULL);
    for (int i = 0; i < 15; i++) {
        churn();
        CHECK(nanosleep(&(struct timespec){0, 15000000}, NULL) == 0);
    }
    stop = 1;
    pthread_join(thread, NULL);
}

/* A signal that is blocked only after MPI_Init must not go to one of Go's threads. */
static void blocked_signals_stay_pending(void)
{
    const int numbers[] = {SIGUSR1, SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGURG, SIGPIPE, SIGCHLD, SIGPROF};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        sigset_t set;
        sigemptyset(&set);
        sigaddset(&set, numbers[i]);
        pthread_sigmask(SIG_BLOCK, &set, NULL);
        kill(getpid(), numbers[i]);
        usleep(5000);
        int got = sigtimedwait(&set, NULL, &(struct timespec){0});
        if (got != numbers[i])
            fprintf(stderr, "lost: %s\n", strsignal(numbers[i]));
        CHECK(got == numbers[i]);
    }
}

int main(void)
{
    signal(SIGSEGV, recover);
    start(MPI_THREAD_MULTIPLE);
    if (!sigsetjmp(recovery, 1)) {
        *(volatile int *)(intptr_t)rank = 1;
        CHECK(!"the program's own handler runs");
    }
    handlers_installed_after_init();
    sleeps_are_whole();
    blocked_signals_stay_pending();
    return MPI_Finalize();
}
