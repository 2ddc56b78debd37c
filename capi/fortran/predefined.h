/* The predefined callbacks, which a program may also call itself, and MPI_SIZEOF. The generator
 * gives them their names, so only its file includes this one. */
#include "binding.h"

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

static void null_copy(MPI_Fint *object, MPI_Fint *keyval, void *state, void *in, void *out, MPI_Fint *flag, MPI_Fint *ierror)
{
    *flag = 0, *ierror = MPI_SUCCESS;
}

static void dup_wide(MPI_Fint *object, MPI_Fint *keyval, void *state, MPI_Aint *in, MPI_Aint *out, MPI_Fint *flag, MPI_Fint *ierror)
{
    *out = *in, *flag = 1, *ierror = MPI_SUCCESS;
}

static void dup_narrow(MPI_Fint *object, MPI_Fint *keyval, void *state, MPI_Fint *in, MPI_Fint *out, MPI_Fint *flag, MPI_Fint *ierror)
{
    *out = *in, *flag = 1, *ierror = MPI_SUCCESS;
}

static void null_delete(MPI_Fint *object, MPI_Fint *keyval, void *value, void *state, MPI_Fint *ierror) { *ierror = MPI_SUCCESS; }

/* Only its address matters. */
static void no_conversion(void) {}

#define SIZEOF(bytes)                                                            \
    static inline void sizeof_##bytes(void *x, MPI_Fint *size, MPI_Fint *ierror) \
    {                                                                            \
        *size = bytes;                                                           \
        set_ierror(ierror, MPI_SUCCESS);                                         \
    }

SIZEOF(1) SIZEOF(2) SIZEOF(4) SIZEOF(8) SIZEOF(16) SIZEOF(32)

#pragma GCC diagnostic pop
