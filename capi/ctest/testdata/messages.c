/* Point-to-point messages in every mode. ranks: 2 */
#include "check.h"

static int count_of(MPI_Status *status, MPI_Datatype type)
{
    int count;
    MPI_Get_count(status, type, &count);
    return count;
}

static void modes(int peer)
{
    __typeof__(MPI_Send) *sends[] = {MPI_Send, MPI_Ssend, MPI_Bsend, MPI_Rsend};
    void *detached;
    int detached_size;
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    for (int mode = 0; mode < 4; mode++) {
        int out[3] = {rank, mode, 7}, in[5] = {0};
        MPI_Request request;
        MPI_Status status = {.MPI_ERROR = 99};
        MPI_Irecv(in, 5, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
        MPI_Barrier(WORLD);
        sends[mode](out, 3, MPI_INT, peer, mode, WORLD);
        MPI_Wait(&request, &status);
        CHECK(request == MPI_REQUEST_NULL && in[0] == peer && in[1] == mode && in[3] == 0);
        CHECK(status.MPI_SOURCE == peer && status.MPI_TAG == mode && status.MPI_ERROR == 99);
        CHECK(count_of(&status, MPI_INT) == 3 && count_of(&status, MPI_DOUBLE) == MPI_UNDEFINED);
    }
    MPI_Buffer_detach(&detached, &detached_size);
    CHECK(detached == MPI_BUFFER_AUTOMATIC);
}

static void buffer_limit(int peer)
{
    enum { BIG = 1 << 20 };
    static char room[BIG + MPI_BSEND_OVERHEAD], data[2 * BIG];
    void *detached;
    MPI_Count detached_size;
    FAILS(MPI_ERR_BUFFER, MPI_Bsend(data, 1, MPI_BYTE, peer, 0, WORLD));
    MPI_Comm_attach_buffer(WORLD, room, sizeof room);
    FAILS(MPI_ERR_BUFFER, MPI_Comm_attach_buffer(WORLD, room, sizeof room));
    FAILS(MPI_ERR_BUFFER, MPI_Bsend(data, 2 * BIG, MPI_BYTE, peer, 0, WORLD));
    for (int round = 1; round <= 3; round++) {
        data[BIG - 1] = round;
        CHECK(MPI_Bsend_c(data, BIG, MPI_BYTE, peer, 0, WORLD) == MPI_SUCCESS);
        data[BIG - 1] = 0;
        MPI_Recv(data, BIG, MPI_BYTE, peer, 0, WORLD, MPI_STATUS_IGNORE);
        CHECK(data[BIG - 1] == round);
        MPI_Comm_flush_buffer(WORLD);
    }
    MPI_Comm_detach_buffer_c(WORLD, &detached, &detached_size);
    CHECK(detached == room && detached_size == sizeof room);
}

static int cancels(MPI_Request *request)
{
    int flag;
    MPI_Status status;
    MPI_Cancel(request);
    MPI_Wait(request, &status);
    MPI_Test_cancelled(&status, &flag);
    return flag;
}

static void cancelled_exchanges(int peer)
{
    static char large[1 << 24]; /* too long to leave before it is matched */
    int value = -1, flag;
    MPI_Request request;
    MPI_Isendrecv(&rank, 1, MPI_INT, peer, 70, &value, 1, MPI_INT, peer, 71, WORLD, &request);
    CHECK(cancels(&request) && value == -1);
    MPI_Isendrecv_replace(large, sizeof large, MPI_BYTE, peer, 70, peer, 71, WORLD, &request);
    CHECK(cancels(&request));
    MPI_Isendrecv_replace(large, sizeof large, MPI_BYTE, peer, 70, MPI_PROC_NULL, 71, WORLD, &request);
    CHECK(cancels(&request));
    MPI_Barrier(WORLD);
    MPI_Iprobe(peer, 70, WORLD, &flag, MPI_STATUS_IGNORE);
    CHECK(!flag);

    /* Once its receive is matched, an exchange goes ahead. */
    MPI_Isendrecv(&rank, 1, MPI_INT, peer, 72, &value, 1, MPI_INT, peer, 72, WORLD, &request);
    MPI_Sendrecv(NULL, 0, MPI_INT, peer, 73, NULL, 0, MPI_INT, peer, 73, WORLD, MPI_STATUS_IGNORE);
    CHECK(!cancels(&request) && value == peer);
}

static void exchanges(int peer)
{
    int value = rank, flag;
    MPI_Request request;
    MPI_Status status;
    MPI_Message message;
    MPI_Sendrecv_replace(&value, 1, MPI_INT, peer, 1, peer, 1, WORLD, &status);
    CHECK(value == peer);
    MPI_Isendrecv_replace(&value, 1, MPI_INT, peer, 2, peer, 2, WORLD, &request);
    MPI_Wait(&request, &status);
    CHECK(value == rank && status.MPI_TAG == 2);

    MPI_Isend(&rank, 1, MPI_INT, peer, 3, WORLD, &request);
    MPI_Mprobe(peer, 3, WORLD, &message, &status);
    MPI_Iprobe(peer, 3, WORLD, &flag, &status);
    CHECK(!flag);
    MPI_Mrecv(&value, 1, MPI_INT, &message, &status);
    CHECK(value == peer && message == MPI_MESSAGE_NULL);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    MPI_Sendrecv(NULL, 0, MPI_DATATYPE_NULL, peer, 5, NULL, 0, MPI_DATATYPE_NULL, peer, 5, WORLD, &status);

    MPI_Count elements;
    MPI_Status_set_elements_c(&status, MPI_BYTE, INT64_MAX);
    MPI_Get_elements_c(&status, MPI_BYTE, &elements);
    CHECK(elements == INT64_MAX && count_of(&status, MPI_BYTE) == MPI_UNDEFINED);

    MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, &status);
    CHECK(message == MPI_MESSAGE_NO_PROC);
    MPI_Mrecv(&value, 1, MPI_INT, &message, &status);
    CHECK(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG && count_of(&status, MPI_INT) == 0);
}

/* Without --check, element types need not match. */
static void loose_types(int peer)
{
    int out = 0x3f800000;
    float in;
    CHECK(MPI_Sendrecv(&out, 1, MPI_INT, peer, 4, &in, 1, MPI_FLOAT, peer, 4, WORLD, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    CHECK(in == 1);
}

int main(void)
{
    start(MPI_THREAD_SINGLE);
    modes(1 - rank);
    exchanges(1 - rank);
    cancelled_exchanges(1 - rank);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    buffer_limit(1 - rank);
    loose_types(1 - rank);
    return MPI_Finalize();
}
