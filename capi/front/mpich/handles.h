/* MPICH's handles are integers, and the same in Fortran. One that is not predefined has the engine's
 * number, which is never that of a predefined handle of its type. */
#ifndef COVEY_HANDLES_H
#define COVEY_HANDLES_H

#include "values.h"

#define HANDLE_IN(type, handle) type##_in((intptr_t)(handle))
#define HANDLE_OUT(type, standard) ((type)(intptr_t)type##_out(standard))

#define HANDLE_FROM_FORTRAN(type, number) ((type)(intptr_t)(number))
#define HANDLE_TO_FORTRAN(type, handle) ((MPI_Fint)(intptr_t)(handle))

#endif
