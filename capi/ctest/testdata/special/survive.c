/* Four ranks, of which the last dies. */
#include "check.h"
#include <mpi-ext.h>
#include <signal.h>

static int count(MPI_Group group)
{
    int n;
    MPI_Group_size(group, &n);
    MPI_Group_free(&group);
    return n;
}

static void wildcards(void)
{
    MPI_Request request;
    MPI_Status status;
    MPI_Group group;
    int value = 0, n;
    MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request);
    FAILS(MPIX_ERR_PROC_FAILED_PENDING, MPI_Wait(&request, &status));
    FAILS(MPI_ERR_IN_STATUS, MPI_Waitall(1, &request, &status));
    CHECK(status.MPI_ERROR == MPIX_ERR_PROC_FAILED_PENDING && request != MPI_REQUEST_NULL);
    FAILS(MPIX_ERR_PROC_FAILED, MPI_Recv(&n, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &status));
    FAILS(MPIX_ERR_PROC_FAILED, MPI_Probe(MPI_ANY_SOURCE, 0, WORLD, &status));
    MPIX_Comm_get_failed(WORLD, &group);
    CHECK(count(group) == 1);
    MPIX_Comm_failure_get_acked(WORLD, &group);
    CHECK(count(group) == 0);
    MPIX_Comm_ack_failed(WORLD, size, &n);
    CHECK(n == 1);
    MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
    CHECK(MPI_Wait(&request, &status) == MPI_SUCCESS && value == 7 && status.MPI_SOURCE == 1);
}

int main(void)
{
    MPI_Request request;
    MPI_Comm survivors;
    int value = 7, flag;
    start(MPI_THREAD_SINGLE);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if (rank == 3)
        raise(SIGKILL);
    FAILS(MPIX_ERR_PROC_FAILED, MPI_Barrier(WORLD));
    if (rank == 0)
        wildcards();
    if (rank == 1) {
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Send(&value, 1, MPI_INT, 0, 0, WORLD);
    }

    flag = ~(1 << rank);
    FAILS(MPIX_ERR_PROC_FAILED, MPIX_Comm_agree(WORLD, &flag));
    CHECK(flag == ~7);
    MPIX_Comm_failure_ack(WORLD);
    flag = 8 | rank;
    MPIX_Comm_iagree(WORLD, &flag, &request);
    CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS && flag == 8);

    if (rank == 2)
        MPIX_Comm_revoke(WORLD);
    FAILS(MPIX_ERR_REVOKED, MPI_Ssend(&value, 1, MPI_INT, 2, 1, WORLD));
    MPIX_Comm_is_revoked(WORLD, &flag);
    CHECK(flag);
    CHECK(MPIX_Comm_shrink(WORLD, &survivors) == MPI_SUCCESS);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, survivors);
    printf("rank %d: total %d\n", rank, value);
    MPI_Comm_free(&survivors);
    return MPI_Finalize();
}
