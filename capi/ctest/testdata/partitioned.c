/* Partitioned transfers whose two sides divide the data differently. ranks: 2 */
#include "check.h"

enum { N = 6000 };

int main(void)
{
    static int data[2 * N];
    MPI_Request request;
    MPI_Datatype triple, spaced;
    MPI_Status status;
    int flag;

    start(MPI_THREAD_SINGLE);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Type_vector(3, 1, 2, MPI_INT, &triple);
    MPI_Type_create_resized(triple, 0, 6 * sizeof(int), &spaced);
    MPI_Type_commit(&spaced);
    if (rank == 0)
        MPI_Psend_init(data, 3, N / 3, MPI_INT, 1, 5, WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(data, 2, N / 6, spaced, 0, 5, WORLD, MPI_INFO_NULL, &request);

    for (int round = 0; round < 3; round++) {
        MPI_Start(&request);
        if (rank == 0) {
            for (int i = 0; i < N; i++)
                data[i] = i + round;
            MPI_Pready_list(2, (int[]){2, 1}, request);
            FAILS(MPI_ERR_ARG, MPI_Pready(1, request));
            FAILS(MPI_ERR_ARG, MPI_Pready(3, request));
            MPI_Barrier(WORLD);
            MPI_Pready_range(0, 0, request);
            MPI_Wait(&request, &status);
            continue;
        }
        do
            MPI_Parrived(request, 1, &flag);
        while (!flag);
        MPI_Parrived(request, 0, &flag);
        CHECK(!flag && data[N] == N / 2 + round);
        MPI_Barrier(WORLD);
        MPI_Wait(&request, &status);
        MPI_Get_count(&status, MPI_INT, &flag);
        CHECK(flag == N && status.MPI_SOURCE == 0 && status.MPI_TAG == 5);
        for (int i = 0; i < N; i++)
            CHECK(data[2 * i] == i + round && data[2 * i + 1] == 0);
    }
    MPI_Request_free(&request);
    return MPI_Finalize();
}
