/* Each of several threads passes a message round a ring; then a put and a barrier. */
#include <pthread.h>

#include "check.h"

enum { THREADS = 3 };

static void *pass_on(void *tag)
{
    int in, out = rank;
    MPI_Request request;
    MPI_Irecv(&in, 1, MPI_INT, MPI_ANY_SOURCE, *(int *)tag, WORLD, &request);
    MPI_Send(&out, 1, MPI_INT, (rank + 1) % size, *(int *)tag, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[THREADS];
    int tags[THREADS], *cell;
    MPI_Win win;

    start(MPI_THREAD_MULTIPLE);
    for (int i = 0; i < THREADS; i++) {
        tags[i] = i;
        pthread_create(&threads[i], NULL, pass_on, &tags[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &cell, &win);
    MPI_Win_fence(0, win);
    MPI_Put(&rank, 1, MPI_INT, (rank + 1) % size, 0, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
    MPI_Barrier(WORLD);
    if (argc > 1 && rank == 0)
        MPI_Abort(WORLD, atoi(argv[1]));
    return MPI_Finalize();
}
