/* Completing, cancelling and freeing requests. ranks: 2 */
#include "check.h"

static int cancelled(MPI_Request *request)
{
    MPI_Status status;
    int flag;
    CHECK(MPI_Cancel(request) == MPI_SUCCESS && MPI_Wait(request, &status) == MPI_SUCCESS);
    MPI_Test_cancelled(&status, &flag);
    return flag;
}

static void cancelling(int peer)
{
    static char data[1 << 20];
    MPI_Request r = MPI_REQUEST_NULL;
    FAILS(MPI_ERR_REQUEST, MPI_Cancel(&r));
    MPI_Irecv(data, 1, MPI_BYTE, peer, 9, WORLD, &r);
    CHECK(cancelled(&r));
    MPI_Barrier(WORLD);
    for (int length = 1; length <= (int)sizeof data; length *= 1024) {
        MPI_Isend(data, length, MPI_BYTE, peer, 9, WORLD, &r);
        CHECK(cancelled(&r));
    }
    int complete;
    MPI_Issend(data, 1, MPI_BYTE, rank, 9, WORLD, &r);
    MPI_Cancel(&r);
    MPI_Test(&r, &complete, MPI_STATUS_IGNORE);
    CHECK(complete);

    MPI_Send_init(data, 1, MPI_BYTE, peer, 9, WORLD, &r);
    FAILS(MPI_ERR_REQUEST, MPI_Cancel(&r));
    MPI_Start(&r);
    FAILS(MPI_ERR_REQUEST, MPI_Start(&r));
    CHECK(cancelled(&r) && r != MPI_REQUEST_NULL);
    MPI_Request_free(&r);
    MPI_Ibarrier(WORLD, &r);
    FAILS(MPI_ERR_REQUEST, MPI_Cancel(&r));
    MPI_Request stale = r;
    CHECK(MPI_Request_fromint(MPI_Request_toint(r)) == r);
    MPI_Wait(&r, MPI_STATUS_IGNORE);
    FAILS(MPI_ERR_REQUEST, MPI_Wait(&stale, MPI_STATUS_IGNORE));
}

static void arrays(void)
{
    int in[3], out[2] = {5, 6}, flag, index, count, indexes[3];
    MPI_Request r[3] = {MPI_REQUEST_NULL};
    MPI_Status s[3];
    MPI_Irecv(&in[1], 1, MPI_INT, rank, 1, WORLD, &r[1]);
    MPI_Irecv(&in[2], 1, MPI_INT, rank, 2, WORLD, &r[2]);
    MPI_Testany(3, r, &index, &flag, s);
    CHECK(!flag && index == MPI_UNDEFINED);

    MPI_Send(out, 1, MPI_INT, rank, 2, WORLD);
    do
        MPI_Request_get_status_some(3, r, &count, indexes, s);
    while (count == 0);
    CHECK(count == 1 && indexes[0] == 2 && s[0].MPI_TAG == 2);
    MPI_Testall(3, r, &flag, s);
    CHECK(!flag && r[2] != MPI_REQUEST_NULL);

    MPI_Send(out, 2, MPI_INT, rank, 1, WORLD);
    FAILS(MPI_ERR_IN_STATUS, MPI_Waitall(3, r, s));
    CHECK(s[0].MPI_ERROR == MPI_SUCCESS && s[1].MPI_ERROR == MPI_ERR_TRUNCATE && s[2].MPI_ERROR == MPI_SUCCESS);
    CHECK(s[0].MPI_SOURCE == MPI_ANY_SOURCE && in[2] == 5 && r[1] == MPI_REQUEST_NULL);
    MPI_Waitsome(3, r, &count, indexes, s);
    CHECK(count == MPI_UNDEFINED);
}

static void ignored_statuses(int peer)
{
    int out[2] = {5, 6}, in[4] = {0};
    MPI_Request r[7] = {MPI_REQUEST_NULL};
    MPI_Recv_init(&in[0], 1, MPI_INT, peer, 3, WORLD, &r[1]);
    MPI_Request persistent = r[1];
    /* In the second round the persistent request is inactive, and a message is too long. */
    for (int count = 1; count <= 2; count++) {
        if (count == 1) {
            MPI_Start(&r[1]);
            MPI_Send(out, 1, MPI_INT, peer, 3, WORLD);
        }
        MPI_Irecv(&in[1], 1, MPI_INT, peer, 4, WORLD, &r[2]);
        MPI_Isend(out, count, MPI_INT, peer, 4, WORLD, &r[3]);
        MPI_Irecv(&in[2], 2, MPI_INT, peer, 5, WORLD, &r[4]);
        MPI_Send(&count, 1, MPI_INT, peer, 5, WORLD);
        MPI_Irecv(NULL, 0, MPI_INT, peer, 6, WORLD, &r[5]);
        MPI_Cancel(&r[5]);
        MPI_Ibarrier(WORLD, &r[6]);
        CHECK(MPI_Waitall(7, r, MPI_STATUSES_IGNORE) == (count == 1 ? MPI_SUCCESS : MPI_ERR_IN_STATUS));
        CHECK(in[0] == 5 && in[1] == 5 && in[2] == count && in[3] == 0);
        for (int i = 0; i < 7; i++)
            CHECK(r[i] == (i == 1 ? persistent : MPI_REQUEST_NULL));
    }
    CHECK(MPI_Request_free(&r[1]) == MPI_SUCCESS);
}

struct calls { int queries, frees, complete; };

static int query(void *state, MPI_Status *status)
{
    ((struct calls *)state)->queries++;
    status->MPI_TAG = 42;
    return MPI_Status_set_elements(status, MPI_INT, 3);
}

static int release(void *state) { return !++((struct calls *)state)->frees; }

static int cancel(void *state, int complete)
{
    ((struct calls *)state)->complete = complete;
    return MPI_SUCCESS;
}

static void generalized(void)
{
    struct calls calls = {.complete = -1};
    MPI_Request r, copy;
    MPI_Status status;
    int count;
    MPI_Grequest_start(query, release, cancel, &calls, &r);
    MPI_Cancel(&r);
    CHECK(calls.complete == 0);
    MPI_Grequest_complete(r);
    MPI_Cancel(&r);
    CHECK(calls.complete == 1 && calls.frees == 0);
    MPI_Waitall(1, &r, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    CHECK(calls.queries == 1 && calls.frees == 1 && status.MPI_TAG == 42 && count == 3);

    MPI_Grequest_start(query, release, cancel, &calls, &r);
    copy = r;
    MPI_Request_free(&r);
    CHECK(calls.frees == 1 && MPI_Grequest_complete(copy) == MPI_SUCCESS && calls.frees == 2);
}

int main(void)
{
    start(MPI_THREAD_SINGLE);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    cancelling(1 - rank);
    arrays();
    ignored_statuses(1 - rank);
    generalized();
    return MPI_Finalize();
}
