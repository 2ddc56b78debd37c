/* Data representations whose callbacks are Fortran's. They last as long as the process. */
#include "local.h"

typedef void conversion_procedure(void *user, MPI_Fint *datatype, void *count, void *file, MPI_Offset *position, MPI_Aint *state, MPI_Fint *ierror);
typedef void extent_procedure(MPI_Fint *datatype, MPI_Aint *extent, MPI_Aint *state, MPI_Fint *ierror);

struct datarep {
    conversion_procedure *read, *write;
    extent_procedure *extent;
    MPI_Aint state;
};

static bool converts(fortran_procedure *p)
{
    for (fortran_procedure *const *null = null_conversions; *null; null++)
        if (p == *null)
            return false;
    return true;
}

static int run_extent(MPI_Datatype datatype, MPI_Aint *extent, void *datarep)
{
    struct datarep *r = datarep;
    MPI_Fint type = HANDLE_TO_FORTRAN(MPI_Datatype, datatype), ierror = MPI_SUCCESS;
    r->extent(&type, extent, &r->state, &ierror);
    return ierror;
}

#define CONVERSION(way, suffix, Count)                                                                                      \
    static int run_##way##suffix(void *user, MPI_Datatype datatype, Count count, void *file, MPI_Offset position, void *datarep) \
    {                                                                                                                       \
        struct datarep *r = datarep;                                                                                        \
        MPI_Fint type = HANDLE_TO_FORTRAN(MPI_Datatype, datatype), ierror = MPI_SUCCESS;                                    \
        r->way(user, &type, &count, file, &position, &r->state, &ierror);                                                   \
        return ierror;                                                                                                      \
    }

#define REGISTER(suffix, Count)                                                                                             \
    CONVERSION(read, suffix, Count)                                                                                         \
    CONVERSION(write, suffix, Count)                                                                                        \
    int local_MPI_Register_datarep##suffix(const char *name, fortran_procedure *read, fortran_procedure *write,             \
                                           fortran_procedure *extent, MPI_Aint *state)                                      \
    {                                                                                                                       \
        struct datarep *r = allocate(1, sizeof *r);                                                                         \
        *r = (struct datarep){(conversion_procedure *)read, (conversion_procedure *)write, (extent_procedure *)extent, *state}; \
        int code = PMPI_Register_datarep##suffix(name, converts(read) ? run_read##suffix : NULL,                            \
                                                 converts(write) ? run_write##suffix : NULL, run_extent, r);                \
        if (code != MPI_SUCCESS)                                                                                            \
            free(r);                                                                                                        \
        return code;                                                                                                        \
    }

REGISTER(, int)
REGISTER(_c, MPI_Count)
