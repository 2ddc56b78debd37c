/* An operation's function never runs on a thread of the library, even while the program computes. ranks: 2 */
#include <pthread.h>
#include <unistd.h>

#include "check.h"

static pthread_t main_thread;

static void add(void *in, void *inout, int *length, MPI_Datatype *type)
{
    CHECK(pthread_equal(pthread_self(), main_thread));
    *(int *)inout += *(int *)in;
}

int main(void)
{
    MPI_Op op;
    MPI_Request request;

    main_thread = pthread_self();
    start(MPI_THREAD_MULTIPLE);
    MPI_Op_create(add, 1, &op);
    for (int late = 0; late < size; late++) {
        int one = 1, sum = 0;
        if (rank == late)
            usleep(20000);
        MPI_Iallreduce(&one, &sum, 1, MPI_INT, op, WORLD, &request);
        usleep(60000);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(sum == size);
    }
    return MPI_Finalize();
}
