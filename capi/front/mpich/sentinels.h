/* Fortran's sentinels, which are known by their addresses. mpif.h and the mpi module have
 * them in common blocks, and mpi_f08 has a second set. */
#ifndef COVEY_SENTINELS_H
#define COVEY_SENTINELS_H

#pragma GCC visibility push(default)
#include <mpi.h>

extern struct mpipriv1 { int bottom, in_place; MPI_Status status; } mpipriv1_;
extern struct mpipriv2 { MPI_Status statuses; int errcodes; } mpipriv2_;
extern struct mpiprivc { char argvs, argv; } mpiprivc_;
extern int common_unweighted __asm__("mpifcmb5_"), common_weights_empty __asm__("mpifcmb9_"), common_automatic __asm__("mpifcmba_");

#define IN_MODULE(name) f08_##name __asm__("__mpi_f08_link_constants_MOD_mpi_" #name)
extern int MPIR_F08_MPI_BOTTOM, MPIR_F08_MPI_IN_PLACE;
extern MPI_Status MPIR_F08_MPI_STATUS_IGNORE_OBJ, MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
extern int IN_MODULE(buffer_automatic), IN_MODULE(errcodes_ignore), IN_MODULE(unweighted), IN_MODULE(weights_empty);
extern char IN_MODULE(argv_null), IN_MODULE(argvs_null);
#pragma GCC visibility pop

static inline void *status_from_fortran(const void *status)
{
    if (status == &mpipriv1_.status || status == &MPIR_F08_MPI_STATUS_IGNORE_OBJ || status == &mpipriv2_.statuses ||
        status == &MPIR_F08_MPI_STATUSES_IGNORE_OBJ)
        return MPI_STATUS_IGNORE;
    return (void *)status;
}

static inline void *buffer_from_fortran(void *buffer)
{
    if (__builtin_expect(buffer == &mpipriv1_.in_place || buffer == &MPIR_F08_MPI_IN_PLACE, 0))
        return MPI_IN_PLACE;
    return __builtin_expect(buffer == &mpipriv1_.bottom || buffer == &MPIR_F08_MPI_BOTTOM, 0) ? MPI_BOTTOM : buffer;
}

static inline void *attached_from_fortran(void *buffer)
{
    return buffer == &common_automatic || buffer == &f08_buffer_automatic ? MPI_BUFFER_AUTOMATIC : buffer;
}

/* Only mpi_f08 returns a detached buffer. */
static inline void *buffer_to_fortran(void *buffer) { return buffer == MPI_BUFFER_AUTOMATIC ? &f08_buffer_automatic : buffer; }

static inline int *array_from_fortran(int *array)
{
    if (array == &common_unweighted || array == &f08_unweighted)
        return MPI_UNWEIGHTED;
    if (array == &common_weights_empty || array == &f08_weights_empty)
        return MPI_WEIGHTS_EMPTY;
    return array == &mpipriv2_.errcodes || array == &f08_errcodes_ignore ? MPI_ERRCODES_IGNORE : array;
}

static inline int is_argv_null(const char *strings)
{
    return strings == &mpiprivc_.argv || strings == &mpiprivc_.argvs || strings == &f08_argv_null || strings == &f08_argvs_null;
}

#endif
