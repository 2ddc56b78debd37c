/* Procedures that Fortran needs more of than converted arguments. The generator finds them by name,
 * and calls local_MPI_x in place of MPI_x. Callbacks and their states come as Fortran has passed them. */
#ifndef COVEY_FORTRAN_LOCAL_H
#define COVEY_FORTRAN_LOCAL_H

#include "binding.h"

/* attributes.c */

int local_MPI_Comm_create_keyval(fortran_procedure *copy, fortran_procedure *discard, int *keyval, MPI_Aint *state);
int local_MPI_Type_create_keyval(fortran_procedure *copy, fortran_procedure *discard, int *keyval, MPI_Aint *state);
int local_MPI_Win_create_keyval(fortran_procedure *copy, fortran_procedure *discard, int *keyval, MPI_Aint *state);
int local_MPI_Keyval_create(fortran_procedure *copy, fortran_procedure *discard, int *keyval, MPI_Fint *state);

/* generalized.c */

int local_MPI_Grequest_start(fortran_procedure *query, fortran_procedure *release, fortran_procedure *cancel, MPI_Aint *state, MPI_Request *request);

/* datarep.c */

int local_MPI_Register_datarep(const char *name, fortran_procedure *read, fortran_procedure *write, fortran_procedure *extent, MPI_Aint *state);
int local_MPI_Register_datarep_c(const char *name, fortran_procedure *read, fortran_procedure *write, fortran_procedure *extent, MPI_Aint *state);

/* removed.c */

int local_MPI_Address(const void *location, int *address);
int local_MPI_Type_extent(MPI_Datatype datatype, int *extent);
int local_MPI_Type_lb(MPI_Datatype datatype, int *displacement);
int local_MPI_Type_ub(MPI_Datatype datatype, int *displacement);
int local_MPI_Type_hindexed(int count, const int lengths[], const int displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype);
int local_MPI_Type_struct(int count, const int lengths[], const int displacements[], const MPI_Datatype types[], MPI_Datatype *newtype);

/* The call is all that matters: the compiler must assume that it changes the buffer. */
static inline int local_MPI_F_sync_reg(void *buf)
{
    (void)buf;
    return MPI_SUCCESS;
}

#endif
