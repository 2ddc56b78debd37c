/* What capi/fortran needs to know of MPICH's ABI. */
#ifndef COVEY_FRONT_FORTRAN_H
#define COVEY_FRONT_FORTRAN_H

#include "sentinels.h"

#include "handles.h"

/* Operations and error handlers get every argument by reference. A handle is Fortran's
 * integer, or for a file has that as its low half. So C can call Fortran's as they are. */
#define CALLBACK_FROM_FORTRAN(type, procedure) ((type *)(procedure))

/* Each predefined key is one more than C's. */
static inline int keyval_from_fortran(int keyval)
{
    switch (keyval - 1L) {
    case MPI_TAG_UB: case MPI_HOST: case MPI_IO: case MPI_WTIME_IS_GLOBAL:
    case MPI_UNIVERSE_SIZE: case MPI_LASTUSEDCODE: case MPI_APPNUM:
    case MPI_WIN_BASE: case MPI_WIN_SIZE: case MPI_WIN_DISP_UNIT: case MPI_WIN_CREATE_FLAVOR: case MPI_WIN_MODEL:
        return keyval - 1;
    default:
        return keyval;
    }
}

/* The version of gfortran is unknown here. MPICH follows every span, so its programs may rely on that. */
static inline int spans_count(void) { return 1; }
static inline int bounds_show_temporaries(void) { return 0; }

#endif
