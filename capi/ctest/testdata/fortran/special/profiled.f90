! Replaces a procedure of mpif.h and two of mpi_f08, as a profiler does.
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

subroutine MPI_Isend_f08ts(buf, n, datatype, dest, tag, comm, request, ierror)
  use mpi_f08, only: MPI_Comm, MPI_Datatype, MPI_Request, PMPI_Isend
  type(*), intent(in), asynchronous, target :: buf(..)
  integer, intent(in) :: n, dest, tag
  type(MPI_Datatype), intent(in) :: datatype
  type(MPI_Comm), intent(in) :: comm
  type(MPI_Request), intent(out) :: request
  integer, optional, intent(out) :: ierror
  print '(a, i0)', 'seen MPI_Isend_f08ts of ', size(buf)
  call PMPI_Isend(buf, n, datatype, dest, tag, comm, request, ierror)
end subroutine

subroutine old()
  include 'mpif.h'
  integer :: n(1) = 0
  call MPI_BCAST(n, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, ierror)
end subroutine

program profiled
  use mpi_f08
  integer, asynchronous :: sent(6) = [1, 2, 3, 4, 5, 6]
  integer :: got(3)
  type(MPI_Request) :: request
  call MPI_Init()
  call MPI_Isend(sent(6:1:-2), 3, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request)
  call PMPI_Recv(got, 3, MPI_INTEGER, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE)
  call PMPI_Wait(request, MPI_STATUS_IGNORE)
  if (any(got /= [6, 4, 2])) error stop 'the section is wrong'
  call old()
  call MPI_Barrier(MPI_COMM_WORLD)
  call PMPI_Comm_rank(MPI_COMM_WORLD, n)
  call MPI_Finalize()
end program
