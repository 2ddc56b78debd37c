/* What is needed to convert arguments, from Fortran or from another ABI. */
#ifndef COVEY_ARGUMENTS_H
#define COVEY_ARGUMENTS_H

#include <stdbool.h>
#include <stdlib.h>

#pragma GCC visibility push(default)
#include <mpi.h>
#pragma GCC visibility pop

#include "../../loader/bridge/binding.h"

/* WITH makes a call of C's on behalf of a binding. A signal handler may have interrupted another. */
#define WITH(binding, call)                                       \
    ({                                                            \
        const struct covey_binding *interrupted = covey_binding;  \
        covey_binding = binding;                                  \
        __auto_type outcome = call;                               \
        covey_binding = interrupted;                              \
        outcome;                                                  \
    })

/* The binding of a call that a conversion makes for itself. */
extern const struct covey_binding own_query;

/* allocate returns zeroed memory, or ends the job. */
__attribute__((cold)) void *allocate(size_t count, size_t size);

/* TEMPORARY declares an array for the length of a call, which is on the stack if it is short. */
enum { SHORT_ARRAY = 256 };
#define TEMPORARY(type, name, length)                             \
    MPI_Count name##_length = length;                             \
    type name##_short[SHORT_ARRAY];                               \
    name##_short[0] = (type){0}; /* or GCC warns of no value */   \
    type *name = UNLIKELY(name##_length > SHORT_ARRAY) ? allocate(name##_length, sizeof *name) : name##_short
#define EACH(name) for (MPI_Count i = 0; i < name##_length; i++)
#define RELEASE(name) if (UNLIKELY(name != name##_short)) free(name)

/* The lengths of arrays with an element for each process or neighbour. Each returns 0 for a communicator that does not fit, which the call itself then reports. */

int length_peers(MPI_Comm comm);
int length_indegree(MPI_Comm comm);
int length_outdegree(MPI_Comm comm);
bool is_root(MPI_Comm comm, int root);

#endif
