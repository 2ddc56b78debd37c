/* What capi/fortran needs to know of the standard ABI. Its constants have the same values in both languages. */
#ifndef COVEY_FRONT_FORTRAN_H
#define COVEY_FRONT_FORTRAN_H

#pragma GCC visibility push(default)
#include <mpi.h>
#pragma GCC visibility pop

#include "sentinels.h"

/* Every handle fits an INTEGER as it is. */
#define HANDLE_FROM_FORTRAN(type, number) ((type)(intptr_t)(number))
#define HANDLE_TO_FORTRAN(type, handle) ((MPI_Fint)(intptr_t)(handle))

/* Operations and error handlers get every argument by reference, and a pointer to a
 * handle is also one to its low half. So C can call Fortran's as they are. */
#define CALLBACK_FROM_FORTRAN(type, procedure) ((type *)(procedure))

#endif
