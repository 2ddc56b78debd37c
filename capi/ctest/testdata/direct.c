/* Calls that skip cgo: their results, beside the collector and a storm of signals,
 * and in a forked child. ranks: 2
 * flags: -O2 -pthread */
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

static MPI_Comm reversed;
static MPI_Datatype triple;
static MPI_Status six_ints;
static int stop;
static volatile sig_atomic_t handled;

static void query(void)
{
    int n;
    MPI_Count large = -1;
    CHECK(!MPI_Comm_rank(reversed, &n) && n == size - 1 - rank);
    CHECK(!MPI_Comm_size(MPI_COMM_SELF, &n) && n == 1);
    CHECK(!MPI_Type_size(triple, &n) && n == 12);
    CHECK(!MPI_Type_size_c(triple, &large) && large == 12);
}

/* The sums live in registers that a callee must preserve. */
static void *query_until_stopped(void *unused)
{
    long rounds = 0, twos = 0, sixes = 0;
    double halves = 0;
    for (int n; !__atomic_load_n(&stop, __ATOMIC_RELAXED); rounds++, halves += 0.5) {
        query();
        MPI_Get_count(&six_ints, triple, &n), twos += n;
        MPI_Get_count(&six_ints, MPI_INT, &n), sixes += n;
    }
    CHECK(twos == 2 * rounds && sixes == 6 * rounds && 2 * halves == rounds);
    return unused;
}

static void on_alarm(int number)
{
    int n;
    if (++handled % 64 == 0)
        CHECK(!MPI_Comm_size(reversed, &n) && n == size && number == SIGALRM);
}

/* New datatypes make the table of handles grow, and the collector run. */
static void query_under_stress(void)
{
    pthread_t thread;
    sigset_t alarm;
    signal(SIGALRM, on_alarm);
    CHECK(!pthread_create(&thread, NULL, query_until_stopped, NULL));
    sigemptyset(&alarm), sigaddset(&alarm, SIGALRM), pthread_sigmask(SIG_BLOCK, &alarm, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    for (int i = 0; i < 100000 || handled < 256; i++) {
        MPI_Datatype type;
        MPI_Type_contiguous(i, MPI_INT, &type);
        if (i >= 100000)
            MPI_Type_free(&type);
    }
    __atomic_store_n(&stop, 1, __ATOMIC_RELAXED);
    pthread_join(thread, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

static void misses_raise_errors(void)
{
    int n;
    MPI_Comm freed, copy;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_dup(WORLD, &copy), freed = copy, MPI_Comm_free(&copy);
    FAILS(MPI_ERR_COMM, MPI_Comm_rank(freed, &n));
    FAILS(MPI_ERR_ARG, MPI_Comm_size(WORLD, NULL));
    FAILS(MPI_ERR_TYPE, MPI_Type_size(MPI_DATATYPE_NULL, &n));
    FAILS(MPI_ERR_ARG, MPI_Get_count(MPI_STATUS_IGNORE, MPI_INT, &n));
    CHECK(!MPI_Get_count(&six_ints, MPI_C_DOUBLE_COMPLEX, &n) && n == MPI_UNDEFINED);
}

int main(void)
{
    int status;
    start(MPI_THREAD_MULTIPLE);
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Type_contiguous(3, MPI_INT, &triple);
    MPI_Status_set_elements(&six_ints, MPI_INT, 6);
    misses_raise_errors();
    if (!fork())
        query(), _exit(0);
    CHECK(wait(&status) > 0 && status == 0);
    query_under_stress();
    return MPI_Finalize();
}
