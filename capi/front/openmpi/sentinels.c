/* Fortran's sentinels, and C's pointers to them. A program's own definitions take the place of these. */
#include "sentinels.h"

int mpi_fortran_bottom_, mpi_fortran_in_place_;
int mpi_fortran_errcodes_ignore_, mpi_fortran_unweighted_, mpi_fortran_weights_empty_;
char mpi_fortran_argv_null_, mpi_fortran_argvs_null_;
MPI_Status mpi_fortran_status_ignore_, mpi_fortran_statuses_ignore_;

MPI_Fint *MPI_F_STATUS_IGNORE = (MPI_Fint *)&mpi_fortran_status_ignore_, *MPI_F_STATUSES_IGNORE = (MPI_Fint *)&mpi_fortran_statuses_ignore_;
MPI_F08_status *MPI_F08_STATUS_IGNORE = &mpi_fortran_status_ignore_, *MPI_F08_STATUSES_IGNORE = &mpi_fortran_statuses_ignore_;
