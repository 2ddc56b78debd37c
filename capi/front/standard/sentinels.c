/* Those of Fortran's sentinels that C can name. */
#include "shell.h"

#include "sentinels.h"

COMMON struct covey_statuses coveystatuses_;
MPI_Fint *MPI_F_STATUS_IGNORE = &coveystatuses_.one.MPI_SOURCE, *MPI_F_STATUSES_IGNORE = &coveystatuses_.many.MPI_SOURCE;
MPI_F08_status *MPI_F08_STATUS_IGNORE = &coveystatuses_.one, *MPI_F08_STATUSES_IGNORE = &coveystatuses_.many;
