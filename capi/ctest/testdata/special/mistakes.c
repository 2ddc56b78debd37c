/* Makes the mistake that its argument names. */
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"

static void crash_here(void) { *(volatile int *)(intptr_t)rank = 1; }

int main(int argc, char **argv)
{
#define ASKED(name) !strcmp(argv[1], name)
    if (ASKED("early"))
        MPI_Barrier(WORLD);
    start(MPI_THREAD_SINGLE);
    printf("unfinished line");
    if (ASKED("count"))
        MPI_Send(&rank, -2, MPI_INT, 0, 0, WORLD);
    if (ASKED("abort"))
        MPI_Abort(WORLD, 23);
    if (ASKED("twice"))
        MPI_Init(NULL, NULL);
    if (ASKED("buffer"))
        MPI_Send(mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, MPI_INT, 0, 0, WORLD);
    if (ASKED("direct"))
        MPI_Type_size(MPI_INT, mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (ASKED("crash"))
        crash_here();
    if (ASKED("assert"))
        abort();
    if (ASKED("overflow"))
        ((volatile char *)malloc(4))[3 + size] = 1;
    if (ASKED("pipe")) {
        int ends[2];
        CHECK(!pipe(ends) && !close(ends[0]) && write(ends[1], "", 1));
    }
    MPI_Finalize();
    if (ASKED("late"))
        MPI_Comm_rank(WORLD, &rank);
}
