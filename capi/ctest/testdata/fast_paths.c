/* Short messages by every call that has a fast path, mixed with those that miss. ranks: 2 */
#include <unistd.h>

#include "check.h"

enum { ROUNDS = 2000, MOST = 12, LONGEST = 5000, FILLER = -1 };

static unsigned long state = 1;

/* Both ranks draw the same numbers. */
static int draw(int limit)
{
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 33) % limit;
}

static int out[MOST][LONGEST], in[MOST][LONGEST + 1], lengths[MOST], tags[MOST], other;

static void check_message(int round, int i, const MPI_Status *status)
{
    int count;
    MPI_Get_count(status, MPI_INT, &count);
    CHECK(count == lengths[i] && status->MPI_SOURCE == other && status->MPI_TAG == tags[i] && in[i][count] == FILLER);
    for (int j = 0; j < count; j++)
        CHECK(in[i][j] == round * MOST + i + j + other);
}

static void receive_one_by_one(int round, int n)
{
    for (int i = 0; i < n; i++) {
        int source = draw(4) ? other : MPI_ANY_SOURCE, tag = draw(4) ? tags[i] : MPI_ANY_TAG, flag = 0, how = draw(5);
        MPI_Status status, probed;
        MPI_Request request;
        if (how == 0)
            MPI_Probe(source, tag, WORLD, &probed);
        while (how == 1 && !flag)
            MPI_Iprobe(source, tag, WORLD, &flag, &probed);
        if (how < 3)
            MPI_Recv(in[i], LONGEST, MPI_INT, source, tag, WORLD, &status);
        else
            MPI_Irecv(in[i], LONGEST, MPI_INT, source, tag, WORLD, &request);
        if (how == 3)
            MPI_Wait(&request, &status);
        while (how == 4 && !flag)
            MPI_Test(&request, &flag, &status);
        CHECK(how < 3 || request == MPI_REQUEST_NULL);
        check_message(round, i, &status);
        if (how < 2)
            check_message(round, i, &probed);
    }
}

static void receive_together(int round, int n)
{
    MPI_Request requests[MOST + 1];
    MPI_Status statuses[MOST + 1];
    int how = draw(4), flag = 0, index;
    /* Messages with one tag are received in order, whichever tag is posted first. */
    for (int first = draw(3), k = 0; k < 3; k++)
        for (int i = 0; i < n; i++)
            if (tags[i] == (first + k) % 3)
                MPI_Irecv(in[i], LONGEST, MPI_INT, other, tags[i], WORLD, &requests[i]);
    requests[n] = MPI_REQUEST_NULL;
    statuses[n].MPI_TAG = statuses[n].MPI_ERROR = FILLER;
    if (how == 0)
        MPI_Waitall(n + 1, requests, statuses);
    while (how == 1 && !flag)
        MPI_Testall(n + 1, requests, &flag, statuses);
    CHECK(how > 1 || (statuses[n].MPI_TAG == MPI_ANY_TAG && statuses[n].MPI_ERROR == MPI_SUCCESS));
    for (int left = how > 1 ? n : 0; left > 0; left -= flag) {
        if (flag = 1, how == 2)
            MPI_Waitany(n + 1, requests, &index, &statuses[n]);
        else
            MPI_Testany(n + 1, requests, &index, &flag, &statuses[n]);
        CHECK(flag == (index != MPI_UNDEFINED));
        if (flag)
            statuses[index] = statuses[n];
    }
    for (int i = 0; i < n; i++) {
        CHECK(requests[i] == MPI_REQUEST_NULL);
        check_message(round, i, &statuses[i]);
    }
}

static void random_round(int round)
{
    static const int some_lengths[] = {0, 1, 2, 8, 9, 100, 513, LONGEST};
    MPI_Request sends[MOST];
    int n = 1 + draw(MOST), kinds = draw(8) ? 6 : 8;
    if (round % 500 == 499 && rank == round / 500 % 2)
        usleep(20000); /* The other rank falls asleep, and a fast path must wake it. */
    for (int i = 0; i < n; i++) {
        lengths[i] = some_lengths[draw(kinds)], tags[i] = draw(3), in[i][lengths[i]] = FILLER;
        for (int j = 0; j < lengths[i]; j++)
            out[i][j] = round * MOST + i + j + rank;
        sends[i] = MPI_REQUEST_NULL;
        if (lengths[i] <= 100 && draw(2))
            MPI_Send(out[i], lengths[i], MPI_INT, other, tags[i], WORLD);
        else
            (draw(20) ? MPI_Isend : MPI_Issend)(out[i], lengths[i], MPI_INT, other, tags[i], WORLD, &sends[i]);
    }
    (draw(2) ? receive_one_by_one : receive_together)(round, n);
    MPI_Waitall(n, sends, MPI_STATUSES_IGNORE);
}

/* A rank that is late makes the other's receive miss after its send has been done. */
static void sendrecv_sends_once(void)
{
    for (int i = 0, got; i < 200; i++) {
        if (i % 50 == 49 && rank == 0)
            usleep(5000);
        MPI_Sendrecv(&i, 1, MPI_INT, other, 0, &got, 1, MPI_INT, other, 0, WORLD, MPI_STATUS_IGNORE);
        CHECK(got == i);
    }
}

/* The synchronous send misses in the middle of a Startall. */
static void persistent_requests(void)
{
    int sent[3], got[3], index;
    MPI_Request requests[6], before[6];
    MPI_Status statuses[6];
    for (int i = 0; i < 3; i++) {
        MPI_Recv_init(&got[i], 1, MPI_INT, other, i, WORLD, &requests[i]);
        (i == 1 ? MPI_Ssend_init : MPI_Send_init)(&sent[i], 1, MPI_INT, other, i, WORLD, &requests[3 + i]);
    }
    memcpy(before, requests, sizeof before);
    for (int round = 0; round < 600; round++) {
        int n = round % 2 ? 3 : 1;
        for (int i = 0; i < n; i++)
            sent[i] = 3 * round + i;
        if (n == 3)
            MPI_Startall(6, requests);
        else
            MPI_Start(&requests[0]), MPI_Start(&requests[3]);
        if (round % 3 == 0)
            MPI_Waitall(6, requests, statuses);
        for (int i = 0; round % 3 == 1 && i < 2 * n; i++)
            MPI_Waitany(6, requests, &index, MPI_STATUS_IGNORE);
        for (int i = 0; round % 3 == 2 && i < 6; i++)
            MPI_Wait(&requests[i], &statuses[i]);
        CHECK(!memcmp(before, requests, sizeof before) && !memcmp(sent, got, n * sizeof *got));
        CHECK(round % 3 == 1 || statuses[1].MPI_TAG == (n == 3 ? 1 : MPI_ANY_TAG));
    }
    for (int i = 0; i < 6; i++)
        MPI_Request_free(&requests[i]);
}

static void contiguous_type_with_an_offset(void)
{
    int values[] = {1, 2, 3, 4}, got[4] = {0}, length = 2, at = 1;
    MPI_Datatype middle;
    MPI_Type_indexed(1, &length, &at, MPI_INT, &middle);
    MPI_Type_commit(&middle);
    MPI_Sendrecv(values, 1, middle, other, 0, got, 1, middle, other, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK(got[0] == 0 && got[1] == 2 && got[2] == 3 && got[3] == 0);
    MPI_Type_free(&middle);
}

/* The general path takes over these requests, and must know their communicator. */
static void requests_outlive_their_communicator(void)
{
    MPI_Comm comm;
    MPI_Request request, copy;
    MPI_Status status;
    int two[2] = {7, 8}, got = 0, cancelled;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);

    MPI_Isend(two, 1, MPI_INT, other, 1, comm, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(cancelled);

    MPI_Irecv(&got, 1, MPI_INT, other, 0, comm, &request);
    CHECK(MPI_Request_toint(request) > 0 && MPI_Request_fromint(MPI_Request_toint(request)) == request);
    MPI_Send(two, 2, MPI_INT, other, 0, comm);
    MPI_Comm_free(&comm);
    for (int i = 0; i < 4; i++)
        MPI_Comm_dup(WORLD, &comm), MPI_Comm_free(&comm);
    copy = request;
    FAILS(MPI_ERR_TRUNCATE, MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK(got == 7);

    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Irecv(&got, 1, MPI_INT, other, 0, WORLD, &request);
    FAILS(MPI_ERR_REQUEST, MPI_Wait(&copy, MPI_STATUS_IGNORE));
    MPI_Send(two, 1, MPI_INT, other, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(void)
{
    start(MPI_THREAD_SINGLE);
    other = 1 - rank;
    for (int round = 0; round < ROUNDS; round++)
        random_round(round);
    sendrecv_sends_once();
    persistent_requests();
    contiguous_type_with_an_offset();
    requests_outlive_their_communicator();
    return MPI_Finalize();
}
