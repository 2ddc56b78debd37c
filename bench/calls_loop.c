/* C's loops for calls.c, which are compiled once for each ABI. */
#include "calls.h"

static double *const out = sent_, *const in = received_;

void loop_c(int row, int repeats, int peer, MPI_Fint number) {
    MPI_Win window = MPI_Win_f2c(number);
    MPI_Request requests[2];
    MPI_Status statuses[2];
    int rank, found;
#define REPEAT for (int i = 0; i < repeats; i++)
    switch (row) {
    case RANK: REPEAT MPI_Comm_rank(MPI_COMM_WORLD, &rank); break;
    case IPROBE: REPEAT MPI_Iprobe(peer, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE); break;
    case PUT:
        REPEAT {
            MPI_Put(out, 4, MPI_DOUBLE_PRECISION, peer, 0, 4, MPI_DOUBLE_PRECISION, window);
            MPI_Win_flush(peer, window);
        }
        break;
    case BCAST: REPEAT MPI_Bcast(out, 4, MPI_DOUBLE_PRECISION, 0, MPI_COMM_WORLD); break;
    case ALLREDUCE: REPEAT MPI_Allreduce(out, in, 4, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD); break;
    case BLOCKING:
        REPEAT {
            MPI_Send(out, 4, MPI_DOUBLE_PRECISION, peer, 0, MPI_COMM_WORLD);
            MPI_Recv(in, 4, MPI_DOUBLE_PRECISION, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
        break;
    case SENDRECV:
        REPEAT MPI_Sendrecv(out, 4, MPI_DOUBLE_PRECISION, peer, 0, in, 4, MPI_DOUBLE_PRECISION, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        break;
    case NONBLOCKING:
    case STATUSES:
        REPEAT {
            MPI_Irecv(in, 4, MPI_DOUBLE_PRECISION, peer, 0, MPI_COMM_WORLD, &requests[0]);
            MPI_Isend(out, 4, MPI_DOUBLE_PRECISION, peer, 0, MPI_COMM_WORLD, &requests[1]);
            MPI_Waitall(2, requests, row == STATUSES ? statuses : MPI_STATUSES_IGNORE);
        }
    }
}
