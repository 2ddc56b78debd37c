/* Generalized requests whose callbacks are Fortran's. */
#include "local.h"

struct generalized {
    void (*query)(MPI_Aint *state, MPI_Status *status, MPI_Fint *ierror);
    void (*release)(MPI_Aint *state, MPI_Fint *ierror);
    void (*cancel)(MPI_Aint *state, MPI_Fint *complete, MPI_Fint *ierror);
    MPI_Aint state;
    MPI_Aint *variable; /* that the state came from, which may be gone */
};

/* The standard passes the state by value. MPICH and Open MPI pass the variable itself,
 * and programs that assign to it in a callback expect to see that. */
static void write_back(struct generalized *g, MPI_Aint state)
{
    if (state != g->state)
        *g->variable = g->state = state;
}

#define RUN(g, callback, ...)                      \
    MPI_Aint state = g->state;                     \
    MPI_Fint ierror = MPI_SUCCESS;                 \
    g->callback(&state, ##__VA_ARGS__, &ierror);   \
    write_back(g, state)

static int run_query(void *request, MPI_Status *status)
{
    struct generalized *g = request;
    RUN(g, query, status);
    return ierror;
}

static int run_cancel(void *request, int complete)
{
    struct generalized *g = request;
    RUN(g, cancel, &complete);
    return ierror;
}

static int run_release(void *request)
{
    struct generalized *g = request;
    RUN(g, release);
    free(g);
    return ierror;
}

int local_MPI_Grequest_start(fortran_procedure *query, fortran_procedure *release, fortran_procedure *cancel, MPI_Aint *state, MPI_Request *request)
{
    struct generalized *g = allocate(1, sizeof *g);
    *g = (struct generalized){(void *)query, (void *)release, (void *)cancel, *state, state};
    int code = PMPI_Grequest_start(run_query, run_release, run_cancel, g, request);
    if (code != MPI_SUCCESS)
        free(g);
    return code;
}
