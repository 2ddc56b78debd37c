/* ranks: 4 */
#include "check.h"

static int size_of(MPI_Comm comm)
{
    int one = 1, count;
    MPI_Allreduce(&one, &count, 1, MPI_INT, MPI_SUM, comm);
    return count;
}

static void groups(void)
{
    int falling[1][3] = {{3, 0, -2}}, ranks[] = {0, 1, MPI_PROC_NULL}, found[3];
    MPI_Group all, odd, none;
    MPI_Comm comm;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_range_incl(all, 1, falling, &odd);
    MPI_Group_translate_ranks(all, 3, ranks, odd, found);
    CHECK(found[0] == MPI_UNDEFINED && found[1] == 1 && found[2] == MPI_PROC_NULL);
    MPI_Group_difference(odd, all, &none);
    CHECK(none == MPI_GROUP_EMPTY && MPI_Group_free(&none) == MPI_SUCCESS);
    MPI_Comm_create(WORLD, odd, &comm);
    CHECK(rank % 2 ? size_of(comm) == 2 : comm == MPI_COMM_NULL);
    FAILS(MPI_ERR_RANK, MPI_Group_incl(odd, 3, ranks, &none));
    MPI_Comm_split_type(WORLD, rank ? MPI_COMM_TYPE_SHARED : MPI_UNDEFINED, 0, MPI_INFO_NULL, &comm);
    CHECK((comm == MPI_COMM_NULL) == (rank == 0));
}

static void grids(void)
{
    int dims[5] = {0}, square[] = {2, 2}, periods[] = {0, 1}, keep[] = {0, 0}, source, dest, n;
    MPI_Comm grid, point;
    MPI_Dims_create(98784, 5, dims);
    CHECK(dims[0] == 14 && dims[1] == 14 && dims[2] == 9 && dims[3] == 8 && dims[4] == 7);
    MPI_Cart_create(WORLD, 2, square, periods, 1, &grid);
    MPI_Cart_shift(grid, 0, 1, &source, &dest);
    CHECK(rank < 2 ? source == MPI_PROC_NULL && dest == rank + 2 : source == rank - 2 && dest == MPI_PROC_NULL);
    MPI_Cart_sub(grid, keep, &point);
    MPI_Cartdim_get(point, &n);
    CHECK(n == 0 && size_of(point) == 1);
    FAILS(MPI_ERR_TOPOLOGY, MPI_Cartdim_get(WORLD, &n));
    FAILS(MPI_ERR_ARG, MPI_Cart_coords(grid, 0, 1, dims));
}

/* Rank 0 names all the edges of a ring. */
static void graphs(void)
{
    int sources[] = {0, 1, 2, 3}, degrees[] = {1, 1, 1, 1}, dests[] = {1, 2, 3, 0}, weights[] = {10, 11, 12, 13};
    int from, in, to, out;
    MPI_Comm ring;
    MPI_Dist_graph_create(WORLD, rank ? 0 : 4, sources, degrees, dests, rank ? MPI_WEIGHTS_EMPTY : weights, MPI_INFO_NULL, 0, &ring);
    MPI_Dist_graph_neighbors(ring, 1, &from, &in, 1, &to, &out);
    CHECK(from == (rank + 3) % 4 && in == 10 + from && to == dests[rank] && out == 10 + rank);
    MPI_Neighbor_alltoall(&rank, 1, MPI_INT, &in, 1, MPI_INT, ring);
    CHECK(in == from);
}

/* Sessions work before MPI_Init and after MPI_Finalize. */
static void session(void)
{
    MPI_Session s;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &s);
    FAILS(MPI_ERR_ARG, MPI_Group_from_session_pset(s, "mpi://NOBODY", &group));
    MPI_Group_from_session_pset(s, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
    CHECK(size_of(comm) == 4);
    FAILS(MPI_ERR_ARG, MPI_Comm_split(comm, -5, 0, &(MPI_Comm){0}));
    MPI_Group_free(&group);
    MPI_Comm_free(&comm);
    CHECK(MPI_Session_finalize(&s) == MPI_SUCCESS);
}

int main(void)
{
    session();
    start(MPI_THREAD_SINGLE);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    groups();
    grids();
    graphs();
    FAILS(MPI_ERR_COMM, MPI_Comm_free(&(MPI_Comm){WORLD}));
    MPI_Finalize();
    session();
    return 0;
}
