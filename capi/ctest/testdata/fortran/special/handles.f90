! Passes handles, statuses and attributes to handles.c, and takes others back.
include '../check.inc'

program handles
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
  interface
    integer(c_int) function rank_in(comm) bind(c)
      import
      type(MPI_Comm) :: comm
    end function
    subroutine receive_pair(comm, values, datatype, request) bind(c)
      import
      type(MPI_Comm) :: comm
      integer(c_int), asynchronous, target :: values(2)
      type(MPI_Datatype) :: datatype
      type(MPI_Request) :: request
    end subroutine
    subroutine check_status(status, ignored) bind(c)
      import
      type(MPI_Status) :: status, ignored
    end subroutine
    subroutine swap_attributes(comm, fortran_key, c_key, address) bind(c)
      import
      type(MPI_Comm) :: comm
      integer(c_int) :: fortran_key, c_key
      integer(MPI_ADDRESS_KIND) :: address
    end subroutine
    subroutine check_copies(comm, fortran_key, c_key) bind(c)
      import
      type(MPI_Comm) :: comm
      integer(c_int) :: fortran_key, c_key
    end subroutine
  end interface
  type(MPI_Comm) :: reversed, copy
  type(MPI_Datatype) :: pair
  type(MPI_Request) :: request
  type(MPI_Status) :: status
  integer(MPI_ADDRESS_KIND) :: value, address
  integer, asynchronous :: values(2)
  integer :: rank, fortran_key, c_key
  logical :: found

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, reversed)
  call check(rank_in(reversed) == 1 - rank, 'a communicator from Fortran')

  call receive_pair(reversed, values, pair, request)
  call MPI_Send([rank, 9], 1, pair, rank, 5, reversed)
  call MPI_Wait(request, status)
  call check(all(values == [1 - rank, 9]), 'a datatype and a request from C')
  call check_status(status, MPI_STATUS_IGNORE)

  call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, fortran_key, 0_MPI_ADDRESS_KIND)
  call MPI_Comm_set_attr(reversed, fortran_key, -5_MPI_ADDRESS_KIND)
  call swap_attributes(reversed, fortran_key, c_key, address)
  call MPI_Comm_get_attr(reversed, fortran_key, value, found)
  call check(found .and. value == address, 'a pointer from C')
  call MPI_Comm_set_attr(reversed, c_key, 77_MPI_ADDRESS_KIND)
  call MPI_Comm_dup(reversed, copy)
  call check_copies(copy, fortran_key, c_key)
  call MPI_Comm_get_attr(copy, c_key, value, found)
  call check(found .and. value == 77, 'an integer that a C callback has copied')
  call MPI_Finalize()
end program
