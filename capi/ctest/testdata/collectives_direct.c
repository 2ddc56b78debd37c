/* Each collective that has a fast path takes it, in place and not. If C's key for a call
 * differed from the general path's, the results would be right, and only slower. ranks: 2
 * flags: -D_GNU_SOURCE -ldl */
#include <unistd.h>

#include "check.h"
#include "engine_calls.h"

enum { N = 3, TRIES = 200 };

static int out[2 * N], in[2 * N];

/* The rank under test comes late, so that it finds the other's post without waiting. */
#define HITS(call)                                                               \
    for (int late = 0; late < size; late++) {                                    \
        int hit = 0;                                                             \
        for (int try = 0; try < TRIES && !hit; try++) {                          \
            int before = engine_procedures;                                      \
            if (rank == late)                                                    \
                usleep(500);                                                     \
            CHECK(!call);                                                        \
            hit = engine_procedures == before;                                   \
            if (rank == late)                                                    \
                MPI_Send(&hit, 1, MPI_INT, 1 - rank, 0, WORLD);                  \
            else                                                                 \
                MPI_Recv(&hit, 1, MPI_INT, late, 0, WORLD, MPI_STATUS_IGNORE);   \
        }                                                                        \
        CHECK(hit && #call);                                                     \
    }

static void rooted(int root, int in_place)
{
    void *send = in_place && rank == root ? MPI_IN_PLACE : out, *recv = in_place && rank == root ? MPI_IN_PLACE : in;
    HITS(MPI_Bcast(in, N, MPI_INT, root, WORLD));
    HITS(MPI_Gather(send, N, MPI_INT, in, N, MPI_INT, root, WORLD));
    HITS(MPI_Scatter(out, N, MPI_INT, recv, N, MPI_INT, root, WORLD));
    HITS(MPI_Reduce(send, in, N, MPI_INT, MPI_SUM, root, WORLD));
}

static void unrooted(void *send)
{
    HITS(MPI_Allgather(send, N, MPI_INT, in, N, MPI_INT, WORLD));
    HITS(MPI_Alltoall(send, N, MPI_INT, in, N, MPI_INT, WORLD));
    HITS(MPI_Allreduce(send, in, N, MPI_INT, MPI_SUM, WORLD));
    HITS(MPI_Scan(send, in, N, MPI_INT, MPI_SUM, WORLD));
    HITS(MPI_Exscan(send, in, N, MPI_INT, MPI_SUM, WORLD));
}

int main(void)
{
    start(MPI_THREAD_SINGLE);
    CHECK(engine_procedures > 0);
    HITS(MPI_Barrier(WORLD));
    for (int in_place = 0; in_place < 2; in_place++) {
        unrooted(in_place ? MPI_IN_PLACE : out);
        for (int root = 0; root < size; root++)
            rooted(root, in_place);
    }
    return MPI_Finalize();
}
