/* The C half of handles.f90. */
#include "check.h"

int rank_in(MPI_Fint *comm)
{
    int rank;
    MPI_Comm_rank(MPI_Comm_f2c(*comm), &rank);
    return rank;
}

/* Without their macros, these are the library's own symbols. */
#if MPI_VERSION >= 5
#undef MPI_Comm_f2c
#undef MPI_Type_c2f
#undef MPI_Request_c2f
#endif

void receive_pair(MPI_Fint *comm, int *values, MPI_Fint *datatype, MPI_Fint *request)
{
    MPI_Datatype pair;
    MPI_Request receiving;
    MPI_Type_contiguous(2, MPI_INTEGER, &pair);
    MPI_Type_commit(&pair);
    MPI_Irecv(values, 1, pair, MPI_ANY_SOURCE, 5, MPI_Comm_f2c(*comm), &receiving);
    *datatype = MPI_Type_c2f(pair), *request = MPI_Request_c2f(receiving);
}

#if MPI_VERSION < 5 /* Older libraries lack some conversions of mpi_f08's status, which has the layout of the other. */
void check_status(MPI_Fint *status, MPI_Fint *ignored)
{
    MPI_Status c;
    int count;
    MPI_Status_f2c(status, &c);
    MPI_Get_count(&c, MPI_INTEGER, &count);
    CHECK(c.MPI_TAG == 5 && count == 2);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    FAILS(MPI_ERR_ARG, MPI_Status_f2c(ignored, &c));
}
#else
void check_status(MPI_F08_status *status, MPI_F08_status *ignored)
{
    MPI_Status c;
    MPI_Fint f[MPI_F_STATUS_SIZE];
    int count;
    MPI_Status_f082f(status, f);
    MPI_Status_f2c(f, &c);
    MPI_Get_count(&c, MPI_INTEGER, &count);
    CHECK(f[MPI_F_TAG] == 5 && c.MPI_TAG == 5 && count == 2);
    CHECK(ignored == MPI_F08_STATUS_IGNORE);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    FAILS(MPI_ERR_ARG, MPI_Status_f082c(ignored, &c));
}
#endif

static int pointed_at;

static int copy(MPI_Comm comm, int key, void *state, void *in, void *out, int *flag)
{
    CHECK(*(MPI_Aint *)in == 77);
    *(void **)out = in, *flag = 1;
    return MPI_SUCCESS;
}

static void *attribute(MPI_Fint *comm, int key)
{
    void *value;
    int found;
    MPI_Comm_get_attr(MPI_Comm_f2c(*comm), key, &value, &found);
    CHECK(found);
    return value;
}

void swap_attributes(MPI_Fint *comm, int *fortran_key, int *c_key, MPI_Aint *address)
{
    CHECK(*(MPI_Aint *)attribute(comm, *fortran_key) == -5);
    MPI_Comm_set_attr(MPI_Comm_f2c(*comm), *fortran_key, &pointed_at);
    MPI_Comm_create_keyval(copy, MPI_COMM_NULL_DELETE_FN, c_key, NULL);
    *address = (MPI_Aint)&pointed_at;
}

void check_copies(MPI_Fint *comm, int *fortran_key, int *c_key)
{
    CHECK(attribute(comm, *fortran_key) == &pointed_at && *(MPI_Aint *)attribute(comm, *c_key) == 77);
}
