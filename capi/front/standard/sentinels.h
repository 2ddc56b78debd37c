/* Fortran's sentinels, which are the members of common blocks and are known by their addresses.
 * capi/gen/fortran/constants.go declares the same blocks in Fortran. */
#ifndef COVEY_SENTINELS_H
#define COVEY_SENTINELS_H

#include <mpi.h>

/* The linker takes a block in .bss for one more tentative definition, and would give each library its own. */
#define COMMON __attribute__((section(".data"), aligned(64)))

#pragma GCC visibility push(default)
extern struct covey_statuses { MPI_Status one, many; } coveystatuses_;
extern struct covey_buffers { int bottom, in_place, automatic; } coveybuffers_;
extern struct covey_arrays { int errcodes_ignore, unweighted, weights_empty; } coveyarrays_;
extern struct covey_strings { char argv_null, argvs_null; } coveystrings_;
#pragma GCC visibility pop

#define IS_IN(block, pointer) __builtin_expect((uintptr_t)(pointer) - (uintptr_t)&(block) < sizeof(block), 0)

static inline void *status_from_fortran(const void *status) { return IS_IN(coveystatuses_, status) ? MPI_STATUS_IGNORE : (void *)status; }

static inline void *buffer_from_fortran(void *buffer)
{
    if (!IS_IN(coveybuffers_, buffer))
        return buffer;
    return buffer == &coveybuffers_.in_place ? MPI_IN_PLACE : buffer == &coveybuffers_.bottom ? MPI_BOTTOM : MPI_BUFFER_AUTOMATIC;
}

/* buffer_from_fortran has replaced MPI_BUFFER_AUTOMATIC already. */
static inline void *attached_from_fortran(void *buffer) { return buffer; }
static inline void *buffer_to_fortran(void *buffer) { return buffer == MPI_BUFFER_AUTOMATIC ? &coveybuffers_.automatic : buffer; }

static inline int *array_from_fortran(int *array)
{
    if (!IS_IN(coveyarrays_, array))
        return array;
    return array == &coveyarrays_.unweighted ? MPI_UNWEIGHTED : array == &coveyarrays_.weights_empty ? MPI_WEIGHTS_EMPTY : MPI_ERRCODES_IGNORE;
}

static inline int is_argv_null(const char *strings) { return IS_IN(coveystrings_, strings); }

#endif
