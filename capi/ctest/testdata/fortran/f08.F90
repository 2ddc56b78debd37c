! What mpi_f08 adds, but for array sections.
include 'check.inc'

module f08_callbacks
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
contains
  subroutine add_large(invec, inoutvec, n, datatype)
    type(c_ptr), value :: invec, inoutvec
    integer(MPI_COUNT_KIND) :: n
    type(MPI_Datatype) :: datatype
    integer, pointer :: in(:), inout(:)
    call c_f_pointer(invec, in, [n])
    call c_f_pointer(inoutvec, inout, [n])
    if (datatype == MPI_INTEGER) inout = in + inout
  end subroutine

  subroutine add_state(userbuf, datatype, n, filebuf, position, state, ierror)
    type(c_ptr), value :: userbuf, filebuf
    type(MPI_Datatype) :: datatype
    integer :: n, ierror
    integer(MPI_OFFSET_KIND) :: position
    integer(MPI_ADDRESS_KIND) :: state
    integer, pointer :: user(:), file(:)
    call c_f_pointer(userbuf, user, [position + n])
    call c_f_pointer(filebuf, file, [n])
    file = user(position + 1:) + int(state)
    ierror = MPI_SUCCESS
  end subroutine

  subroutine native_extent(datatype, extent, state, ierror)
    type(MPI_Datatype) :: datatype
    integer(MPI_ADDRESS_KIND) :: extent, state, lower
    integer :: ierror
    call MPI_Type_get_extent(datatype, lower, extent, ierror)
  end subroutine
end module

program f08
  use f08_callbacks
  implicit none
  integer :: rank, ranks

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call handles()
#ifndef OPEN_MPI
  call large_counts()
#endif
  call arrays_of_datatypes()
  call precisions()
  call detached_buffers()
  call representation()
#ifndef BEFORE_MPI_5
  call booleans()
#endif
  call MPI_Finalize()
contains
  subroutine handles()
    type(MPI_Comm) :: comms(2)
    type(MPI_Request) :: request
    type(MPI_Status) :: status
    integer :: old(MPI_STATUS_SIZE), e
    comms(1) = MPI_COMM_WORLD
    call MPI_Comm_idup(MPI_COMM_WORLD, comms(2), request)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call check(all((comms == MPI_COMM_WORLD) .eqv. [.true., .false.]) .and. comms(2) /= MPI_COMM_NULL, 'comparisons')
    call MPI_Comm_set_errhandler(comms(2), MPI_ERRORS_RETURN)
    call MPI_Send(e, -1, MPI_INTEGER, 0, 0, comms(2))
    call MPI_Send(rank, -1, MPI_INTEGER, 0, 0, comms(2), e)
    call check(e == MPI_ERR_COUNT, 'an optional ierror')
    call MPI_Sendrecv_replace(e, 1, MPI_INTEGER, rank, 8, rank, 8, comms(2), status)
#ifndef BEFORE_MPI_4
    call MPI_Status_f082f(status, old)
    call check(status%MPI_TAG == 8 .and. old(MPI_TAG) == 8 .and. old(MPI_SOURCE) == rank, 'a status')
#endif
    call MPI_Comm_free(comms(2))
    call check(comms(2) == MPI_COMM_NULL, 'a freed handle')
  end subroutine

#ifndef OPEN_MPI
  subroutine large_counts()
    integer(MPI_COUNT_KIND), parameter :: two = 2
    integer(MPI_COUNT_KIND) :: bytes
    type(MPI_Datatype) :: huge_type
    type(MPI_Op) :: op
    integer :: sums(2)
    call MPI_Type_contiguous(two**33, MPI_INTEGER, huge_type)
    call MPI_Type_size(huge_type, bytes)
    call check(bytes == two**35, 'a large count')
#ifndef BEFORE_MPI_5
    call MPI_Op_create_c(add_large, .true., op)
    call MPI_Allreduce([1, rank], sums, two, MPI_INTEGER, op, MPI_COMM_WORLD)
    call check(all(sums == [3, 3]), 'an operation of large counts')
#endif
  end subroutine
#endif

  subroutine arrays_of_datatypes()
    type(MPI_Datatype) :: types(3), unused(1), pair, members(3)
    type(MPI_Comm) :: ring
    integer(MPI_ADDRESS_KIND) :: places(2) = [0, 4], addresses(2)
    integer :: values(3), got(2), integers(3)
    types = MPI_INTEGER
    values = 10*rank + [0, 1, 2]
    call MPI_Alltoallw(MPI_IN_PLACE, [0], [0], unused, values, [1, 1, 1], [0, 4, 8], types, MPI_COMM_WORLD)
    call check(all(values == rank + [0, 10, 20]), 'MPI_Alltoallw')
    call MPI_Cart_create(MPI_COMM_WORLD, 1, [ranks], [.true.], .false., ring)
    call MPI_Neighbor_alltoallw([rank, rank], [1, 1], places, types, got, [1, 1], places, types, ring)
    call check(all(got == modulo(rank + [-1, 1], ranks)), 'MPI_Neighbor_alltoallw')
    call MPI_Type_create_struct(2, [1, 1], places, [MPI_REAL, MPI_LOGICAL], pair)
    call MPI_Type_get_contents(pair, 3, 2, 3, integers, addresses, members)
    call check(all(members(:2) == [MPI_REAL, MPI_LOGICAL]), 'the contents of a datatype')
  end subroutine

  subroutine precisions()
    real(selected_real_kind(18)) :: x(2)
    type(MPI_Datatype) :: datatype
    integer :: bytes
    x = rank + 0.5
    call MPI_Type_create_f90_real(18, MPI_UNDEFINED, datatype)
    call MPI_Allreduce(MPI_IN_PLACE, x, 2, datatype, MPI_SUM, MPI_COMM_WORLD)
    call check(all(abs(x - 4.5) < epsilon(x)), 'a sum in 18 digits')
    call MPI_Sizeof([1d0, 2d0], bytes)
    call MPI_Type_match_size(MPI_TYPECLASS_REAL, bytes, datatype)
    call check(datatype == MPI_REAL8, 'MPI_Sizeof')
#ifndef MPICH
    call MPI_F_sync_reg(x)
#endif
  end subroutine

  subroutine detached_buffers()
    integer, target, save :: room(200)
    type(c_ptr) :: address
    integer :: bytes
    call MPI_Buffer_attach(room, 800)
    call MPI_Buffer_detach(address, bytes)
    call check(c_associated(address, c_loc(room)) .and. bytes == 800, 'a detached buffer')
#ifndef BEFORE_MPI_5
    call MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0)
    call MPI_Buffer_detach(address, bytes)
    call check(c_associated(address, c_loc(MPI_BUFFER_AUTOMATIC)), 'MPI_BUFFER_AUTOMATIC')
#endif
  end subroutine

  subroutine representation()
    integer(MPI_OFFSET_KIND), parameter :: start = 0
    character(1000) :: dir
    type(MPI_File) :: file
    integer :: values(2)
    call get_command_argument(1, dir)
    call MPI_Register_datarep('more', MPI_CONVERSION_FN_NULL, add_state, native_extent, 100_MPI_ADDRESS_KIND)
    call MPI_File_open(MPI_COMM_SELF, trim(dir) // '/' // achar(iachar('a') + rank), &
                       MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file)
    call MPI_File_set_view(file, start, MPI_INTEGER, MPI_INTEGER, 'more', MPI_INFO_NULL)
    call MPI_File_write(file, [1, 2], 2, MPI_INTEGER, MPI_STATUS_IGNORE)
    call MPI_File_read_at(file, start, values, 2, MPI_INTEGER, MPI_STATUS_IGNORE)
    call check(all(values == [101, 102]), 'a representation that converts only what is written')
    call MPI_File_close(file)
  end subroutine

#ifndef BEFORE_MPI_5
  subroutine booleans()
    type(MPI_Info) :: info
    character(4) :: value
    logical :: yes, no, set
    call MPI_Abi_get_fortran_booleans(4, yes, no, set)
    call check(set .and. yes .and. .not. no, 'the booleans')
    call MPI_Abi_get_fortran_info(info)
    call MPI_Info_get(info, 'mpi_integer_size', 4, value, set)
    call check(set .and. value == '4', 'the Fortran info')
  end subroutine
#endif
end program
