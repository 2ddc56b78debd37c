/* Fortran's sentinels, which are known by their addresses. Each is a common block, which all three bindings share. */
#ifndef COVEY_SENTINELS_H
#define COVEY_SENTINELS_H

#pragma GCC visibility push(default)
#include <mpi.h>

extern int mpi_fortran_bottom_, mpi_fortran_in_place_;
extern int mpi_fortran_errcodes_ignore_, mpi_fortran_unweighted_, mpi_fortran_weights_empty_;
extern char mpi_fortran_argv_null_, mpi_fortran_argvs_null_;
extern MPI_Status mpi_fortran_status_ignore_, mpi_fortran_statuses_ignore_;
#pragma GCC visibility pop

static inline void *status_from_fortran(const void *status)
{
    return status == &mpi_fortran_status_ignore_ || status == &mpi_fortran_statuses_ignore_ ? MPI_STATUS_IGNORE : (void *)status;
}

static inline void *buffer_from_fortran(void *buffer)
{
    if (__builtin_expect(buffer == &mpi_fortran_in_place_, 0))
        return MPI_IN_PLACE;
    return __builtin_expect(buffer == &mpi_fortran_bottom_, 0) ? MPI_BOTTOM : buffer;
}

/* Open MPI's Fortran has no MPI_BUFFER_AUTOMATIC. */
static inline void *attached_from_fortran(void *buffer) { return buffer; }
static inline void *buffer_to_fortran(void *buffer) { return buffer; }

static inline int *array_from_fortran(int *array)
{
    if (array == &mpi_fortran_unweighted_)
        return MPI_UNWEIGHTED;
    if (array == &mpi_fortran_weights_empty_)
        return MPI_WEIGHTS_EMPTY;
    return array == &mpi_fortran_errcodes_ignore_ ? MPI_ERRCODES_IGNORE : array;
}

static inline int is_argv_null(const char *strings) { return strings == &mpi_fortran_argv_null_ || strings == &mpi_fortran_argvs_null_; }

#endif
