/* A signal handler calls MPI while rank 0 is inside the call that the first argument
 * names. It aborts with the code in the second. */
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"

enum { LONG = 1 << 22 };

static MPI_Comm copy;
static char *forbidden;
static int code;

static void give_up(int number)
{
    volatile char scratch[100000];
    int me;
    for (size_t i = 0; i < sizeof scratch; i++)
        scratch[i] = -1;
    MPI_Comm_rank(copy, &me);
    printf("rank %d gives up", me);
    MPI_Abort(copy, code);
}

static void abort_at_once(int number) { MPI_Abort(WORLD, code); }

static void allow(int number)
{
    volatile char scratch[100000];
    for (size_t i = 0; i < sizeof scratch; i++)
        scratch[i] = -1;
    mprotect(forbidden, LONG, PROT_READ | PROT_WRITE);
}

int main(int argc, char **argv)
{
#define ASKED(name) !strcmp(argv[1], name)
    static char data[LONG];
    MPI_Request request;

    code = atoi(argv[2]);
    start(MPI_THREAD_SINGLE);
    MPI_Comm_dup(WORLD, &copy);
    forbidden = mmap(NULL, LONG, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, ASKED("recover") ? allow : give_up);
    signal(SIGALRM, ASKED("allocate") ? abort_at_once : give_up);
    if (rank == 0 && (ASKED("wait") || ASKED("reduce") || ASKED("allocate")))
        ualarm(100000, 0);

    while (ASKED("reduce"))
        MPI_Allreduce(MPI_IN_PLACE, data, 4096, MPI_DOUBLE, MPI_SUM, WORLD);
    while (rank == 0 && ASKED("allocate")) {
        MPI_Isendrecv_replace(data, 100000, MPI_BYTE, 0, 0, 0, 0, MPI_COMM_SELF, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    if (rank == 0 && ASKED("wait"))
        MPI_Recv(data, 1, MPI_BYTE, 1, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank == 0 && ASKED("send"))
        MPI_Send(forbidden, 8, MPI_BYTE, 1, 0, WORLD);

    /* The fault comes on the engine's own thread, since rank 0 sleeps. */
    if (ASKED("background") || ASKED("recover")) {
        memset(data, 7, LONG);
        if (rank == 0)
            MPI_Irecv(forbidden, LONG, MPI_BYTE, 1, 0, WORLD, &request);
        MPI_Barrier(WORLD);
        if (rank == 1)
            MPI_Send(data, LONG, MPI_BYTE, 0, 0, WORLD);
    }
    /* A short message wakes nobody, so the fault comes when the search for a deadlock polls. */
    if (ASKED("inspected")) {
        if (rank == 0) {
            MPI_Irecv(forbidden, 8, MPI_BYTE, 1, 0, WORLD, &request);
            MPI_Send(data, 0, MPI_BYTE, 1, 0, WORLD);
        } else {
            MPI_Recv(data, 0, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
            usleep(50000);
            MPI_Send(data, 8, MPI_BYTE, 0, 0, WORLD);
            MPI_Recv(data, 0, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
        }
    }
    while (!ASKED("recover"))
        pause();
    if (rank == 0) {
        usleep(200000);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(!memcmp(data, forbidden, LONG));
    }
    return MPI_Finalize();
}
