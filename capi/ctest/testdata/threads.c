/* Threads that come and go, and OpenMP. ranks: 2
 * flags: -fopenmp -pthread */
#include <pthread.h>
#include <unistd.h>

#include "check.h"

static void *converse(void *argument)
{
    int tag = (intptr_t)argument, in;
    for (int out = 0; out < 50; out++) {
        MPI_Request requests[2];
        /* The peer's threads fall asleep, first one by one and then all together. */
        if (rank == 0 && (out == 5 * tag || out == 40))
            usleep(out == 40 ? 12000 : 2000);
        MPI_Irecv(&in, 1, MPI_INT, 1 - rank, tag, WORLD, &requests[0]);
        MPI_Issend(&out, 1, MPI_INT, 1 - rank, tag, WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        CHECK(in == out);
    }
    MPI_Is_thread_main(&in);
    return (void *)(intptr_t)in;
}

int main(void)
{
    start(MPI_THREAD_MULTIPLE);
    MPI_Session session;
    MPI_Info info;
    char level[32];
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Session_get_info(session, &info);
    MPI_Info_get(info, "thread_level", sizeof level - 1, level, &(int){0});
    CHECK(!strcmp(level, "MPI_THREAD_MULTIPLE"));
    MPI_Session_finalize(&session);

    for (int round = 0; round < 10; round++) {
        pthread_t threads[4];
        void *is_main;
        for (intptr_t i = 0; i < 4; i++)
            pthread_create(&threads[i], NULL, converse, (void *)i);
        CHECK(converse((void *)4));
        for (int i = 0; i < 4; i++)
            CHECK(!pthread_join(threads[i], &is_main) && !is_main);
    }
#pragma omp parallel for num_threads(3) schedule(static, 1)
    for (intptr_t i = 0; i < 3; i++)
        converse((void *)i);
    return MPI_Finalize();
}
