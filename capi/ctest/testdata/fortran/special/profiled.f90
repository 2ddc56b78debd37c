! Replaces a procedure of mpif.h and one of mpi_f08, as a profiler does.
subroutine MPI_BCAST(buffer, n, datatype, root, comm, ierror)
  include 'mpif.h'
  integer :: buffer(*), n, datatype, root, comm, ierror
  print '(a)', 'seen MPI_BCAST'
  call PMPI_BCAST(buffer, n, datatype, root, comm, ierror)
end subroutine

subroutine MPI_Barrier_f08(comm, ierror)
  use mpi_f08, only: MPI_Comm, PMPI_Barrier
  type(MPI_Comm), intent(in) :: comm
  integer, optional, intent(out) :: ierror
  print '(a)', 'seen MPI_Barrier_f08'
  call PMPI_Barrier(comm, ierror)
end subroutine

subroutine old()
  include 'mpif.h'
  integer :: n(1) = 0
  call MPI_BCAST(n, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, ierror)
end subroutine

program profiled
  use mpi_f08
  call MPI_Init()
  call old()
  call MPI_Barrier(MPI_COMM_WORLD)
  call PMPI_Comm_rank(MPI_COMM_WORLD, n)
  call MPI_Finalize()
end program
