/* What capi/fortran needs to know of Open MPI's ABI. */
#ifndef COVEY_FRONT_FORTRAN_H
#define COVEY_FRONT_FORTRAN_H

#include "sentinels.h"

#include "handles.h"

/* No profiler in C sees these calls, so a predefined handle need not be the address of its object. */
#undef HANDLE_OUT
#define HANDLE_OUT(type, standard) ((type)odd_handle(standard))

/* Operations and error handlers take Fortran's handles, so they need the adapters of fortran.c. */
#define CALLBACK_FROM_FORTRAN(type, procedure) adapted_##type(procedure)

void *adapted_MPI_User_function(void *procedure);
void *adapted_MPI_Comm_errhandler_function(void *procedure);
void *adapted_MPI_File_errhandler_function(void *procedure);
void *adapted_MPI_Session_errhandler_function(void *procedure);
void *adapted_MPI_Win_errhandler_function(void *procedure);

static inline int keyval_from_fortran(int keyval) { return keyval; }

#endif
