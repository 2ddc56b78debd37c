AC_INIT([reals], [1])
AC_PROG_FC([mpifort])
AC_LANG([Fortran])
AC_FC_SRCEXT([f90])
m4_foreach([binding], [[include 'mpif.h'], [use mpi], [use mpi_f08]],
  [AC_LINK_IFELSE([AC_LANG_PROGRAM([], [binding
call MPI_Init(ierror)])], [], [AC_MSG_ERROR([cannot binding])])
])
$FC -o reals ../special/reals.f90
