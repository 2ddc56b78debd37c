/* Fortran's sentinels, and C's pointers to them. A program's own definitions take the place of these. */
#include "sentinels.h"

struct mpipriv1 mpipriv1_;
struct mpipriv2 mpipriv2_;
struct mpiprivc mpiprivc_;
int common_unweighted, common_weights_empty, common_automatic;

int MPIR_F08_MPI_BOTTOM, MPIR_F08_MPI_IN_PLACE;
MPI_Status MPIR_F08_MPI_STATUS_IGNORE_OBJ, MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
int f08_buffer_automatic, f08_errcodes_ignore, f08_unweighted, f08_weights_empty;
char f08_argv_null, f08_argvs_null;

MPI_Fint *MPI_F_STATUS_IGNORE = (MPI_Fint *)&mpipriv1_.status, *MPI_F_STATUSES_IGNORE = (MPI_Fint *)&mpipriv2_.statuses;
MPI_F08_status *MPI_F08_STATUS_IGNORE = &MPIR_F08_MPI_STATUS_IGNORE_OBJ, *MPI_F08_STATUSES_IGNORE = &MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
