! This is ../../special/ring.c in Fortran.
program ring
  use mpi_f08
  implicit none
  integer :: rank, ranks, n
  double precision :: in, total
  type(MPI_Status) :: status

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call MPI_Sendrecv(rank + 0.5d0, 1, MPI_DOUBLE_PRECISION, modulo(rank + 1, ranks), 7, &
                    in, 1, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, 7, MPI_COMM_WORLD, status)
  call MPI_Allreduce(in, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
  call MPI_Get_count(status, MPI_DOUBLE_PRECISION, n)
  print '(4(a, i0))', 'Fortran: rank ', rank, ' got ', n, ' from ', status%MPI_SOURCE, ', sum ', nint(total)
  call MPI_Finalize()
end program
