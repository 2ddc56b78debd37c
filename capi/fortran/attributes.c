/* Attribute keys whose callbacks are Fortran's. */
#include <pthread.h>
#include <search.h>

#include "local.h"

typedef void copy_procedure(MPI_Fint *object, MPI_Fint *keyval, void *state, void *in, void *out, MPI_Fint *flag, MPI_Fint *ierror);
typedef void delete_procedure(MPI_Fint *object, MPI_Fint *keyval, void *value, void *state, MPI_Fint *ierror);

/* A value or a state. Those of MPI-1's callbacks are narrow. */
typedef union {
    MPI_Aint wide;
    MPI_Fint narrow;
} integer;

struct key {
    int keyval;
    copy_procedure *copy;
    delete_procedure *discard;
    integer state;
    bool narrow;
};

static integer integer_of(const struct key *k, void *value)
{
    return k->narrow ? (integer){.narrow = (MPI_Aint)value} : (integer){.wide = (MPI_Aint)value};
}

static int run_copy(struct key *k, MPI_Fint object, MPI_Fint keyval, void *value, void **result, int *flag)
{
    integer in = integer_of(k, value), out = {0};
    MPI_Fint keep = 0, ierror = MPI_SUCCESS;
    k->copy(&object, &keyval, &k->state, &in, &out, &keep, &ierror);
    *result = (void *)(k->narrow ? out.narrow : out.wide);
    *flag = keep != 0;
    return ierror;
}

static int run_delete(struct key *k, MPI_Fint object, MPI_Fint keyval, void *value)
{
    integer in = integer_of(k, value);
    MPI_Fint ierror = MPI_SUCCESS;
    k->discard(&object, &keyval, &in, &k->state, &ierror);
    return ierror;
}

static struct key *new_key(fortran_procedure *copy, fortran_procedure *discard, integer state, bool narrow)
{
    struct key *k = allocate(1, sizeof *k);
    *k = (struct key){MPI_KEYVAL_INVALID, (copy_procedure *)copy, (delete_procedure *)discard, state, narrow};
    return k;
}

static int by_keyval(const void *a, const void *b) { return ((const struct key *)a)->keyval - ((const struct key *)b)->keyval; }

/* MPI does not say when the last attribute of a freed key has gone. So a key is kept until its number is used again. */
static int keep(struct key *k, int code, int *keyval)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static void *keys;

    if (code != MPI_SUCCESS) {
        free(k);
        return code;
    }
    *keyval = k->keyval;
    pthread_mutex_lock(&lock);
    struct key **slot = tsearch(k, &keys, by_keyval);
    if (slot && *slot != k) {
        free(*slot);
        *slot = k;
    }
    pthread_mutex_unlock(&lock);
    return code;
}

#define KEYS(Name, Type)                                                                                              \
    static int copy_##Name(Type object, int keyval, void *key, void *value, void *result, int *flag)                  \
    {                                                                                                                 \
        return run_copy(key, HANDLE_TO_FORTRAN(Type, object), keyval, value, result, flag);                           \
    }                                                                                                                 \
    static int delete_##Name(Type object, int keyval, void *value, void *key)                                         \
    {                                                                                                                 \
        return run_delete(key, HANDLE_TO_FORTRAN(Type, object), keyval, value);                                       \
    }                                                                                                                 \
    int local_MPI_##Name##_create_keyval(fortran_procedure *copy, fortran_procedure *discard, int *keyval, MPI_Aint *state) \
    {                                                                                                                 \
        struct key *k = new_key(copy, discard, (integer){.wide = *state}, false);                                     \
        return keep(k, PMPI_##Name##_create_keyval(copy_##Name, delete_##Name, &k->keyval, k), keyval);               \
    }

KEYS(Comm, MPI_Comm)
KEYS(Type, MPI_Datatype)
KEYS(Win, MPI_Win)

int local_MPI_Keyval_create(fortran_procedure *copy, fortran_procedure *discard, int *keyval, MPI_Fint *state)
{
    struct key *k = new_key(copy, discard, (integer){.narrow = *state}, true);
    return keep(k, PMPI_Keyval_create(copy_Comm, delete_Comm, &k->keyval, k), keyval);
}
