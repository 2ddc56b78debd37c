#include "arguments.h"

#include <stdio.h>

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory) {
        fprintf(stderr, "covey: no memory to convert an argument of %zu elements\n", count);
        PMPI_Abort(MPI_COMM_WORLD, MPI_ERR_NO_MEM);
    }
    return memory;
}

const struct covey_binding own_query = {.flags = COVEY_OWN_QUERY};

int length_peers(MPI_Comm comm)
{
    int inter = 0, size = 0;
    WITH(&own_query, PMPI_Comm_test_inter(comm, &inter));
    WITH(&own_query, (inter ? PMPI_Comm_remote_size : PMPI_Comm_size)(comm, &size));
    return size;
}

static int own_rank(MPI_Comm comm)
{
    int rank = MPI_UNDEFINED;
    WITH(&own_query, PMPI_Comm_rank(comm, &rank));
    return rank;
}

bool is_root(MPI_Comm comm, int root) { return own_rank(comm) == root; }

struct degrees {
    int in, out;
};

static struct degrees degrees_of(MPI_Comm comm)
{
    struct degrees d = {0, 0};
    int topology = MPI_UNDEFINED, weighted;

    WITH(&own_query, PMPI_Topo_test(comm, &topology));
    if (topology == MPI_CART) {
        WITH(&own_query, PMPI_Cartdim_get(comm, &d.in));
        d.out = d.in *= 2;
    } else if (topology == MPI_GRAPH) {
        int rank = own_rank(comm);
        WITH(&own_query, PMPI_Graph_neighbors_count(comm, rank, &d.in));
        d.out = d.in;
    } else if (topology == MPI_DIST_GRAPH) {
        WITH(&own_query, PMPI_Dist_graph_neighbors_count(comm, &d.in, &d.out, &weighted));
    }
    return d;
}

int length_indegree(MPI_Comm comm) { return degrees_of(comm).in; }
int length_outdegree(MPI_Comm comm) { return degrees_of(comm).out; }
