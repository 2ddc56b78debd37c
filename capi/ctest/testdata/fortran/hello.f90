program hello
  use mpi_f08
  implicit none
  integer :: rank, total

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Allreduce(rank, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  print '(a, i0, a, i0)', 'rank ', rank, ': the ranks sum to ', total
  call MPI_Finalize()
end program
