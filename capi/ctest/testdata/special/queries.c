/* The queries that a profiler's signal handler may make, whatever it has interrupted.
 * With an argument, a query that must fail: "early" or "late". */
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>

#include "check.h"
#include "engine_calls.h"

enum { SIGNALS = 300 };

static volatile sig_atomic_t handled;

static void *query(void *unused)
{
    int n, before = engine_entries;
    CHECK(!MPI_Comm_rank(WORLD, &n) && n == rank);
    CHECK(!MPI_Comm_size(WORLD, &n) && n == size);
    CHECK(!MPI_Type_size(MPI_DOUBLE, &n) && n == sizeof(double));
    CHECK(engine_entries == before);
    return unused;
}

static void on_alarm(int number)
{
    query(NULL);
    handled += number == SIGALRM;
}

int main(int argc, char **argv)
{
    int n;
    pthread_t thread;
    if (argc > 1 && !strcmp(argv[1], "early")) {
        MPI_Info info;
        MPI_Info_create(&info); /* loads the engine */
        CHECK(engine_entries > 0);
        return MPI_Type_size(MPI_INT, &n);
    }
    start(MPI_THREAD_MULTIPLE);
    CHECK(engine_entries > 0);
    CHECK(!pthread_create(&thread, NULL, query, NULL) && !pthread_join(thread, NULL));

    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    while (handled < SIGNALS) {
        MPI_Datatype type;
        MPI_Type_vector(4, 1, 2, MPI_INT, &type);
        MPI_Type_commit(&type);
        MPI_Type_free(&type);
    }
    signal(SIGALRM, SIG_IGN);
    MPI_Finalize();
    return argc > 1 ? MPI_Type_size(MPI_INT, &n) : 0;
}
