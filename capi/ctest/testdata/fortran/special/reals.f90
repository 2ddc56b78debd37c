! Sums default REALs in each binding, whatever size a flag has given them.
include '../check.inc'

subroutine with_header(x)
  include 'mpif.h'
  real :: x(2)
  call MPI_ALLREDUCE(MPI_IN_PLACE, x, 2, MPI_REAL, MPI_SUM, MPI_COMM_WORLD, ierror)
end subroutine

subroutine with_module(x)
  use mpi
  real :: x(2)
  call MPI_Allreduce(MPI_IN_PLACE, x, 1, MPI_COMPLEX, MPI_SUM, MPI_COMM_WORLD, ierror)
end subroutine

program reals
  use mpi_f08
  real :: x(2) = [1.5, 2.5]
  call MPI_Init()
  call with_header(x)
  call with_module(x)
  call MPI_Allreduce(MPI_IN_PLACE, x, 2, MPI_REAL, MPI_SUM, MPI_COMM_WORLD)
  call MPI_Comm_rank(MPI_COMM_WORLD, n)
  x(1) = x(1) + n
  call MPI_Allreduce(MPI_IN_PLACE, x, 1, MPI_2REAL, MPI_MAXLOC, MPI_COMM_WORLD)
  call check(all(nint(x) == [13, 20]), 'the sums')
  print '(a, i0)', 'bits: ', storage_size(x)
  call MPI_Finalize()
end program
