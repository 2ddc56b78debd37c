! The mpi module: callbacks, strings, indices and sentinels.
include 'check.inc'

module callbacks
  use mpi
  implicit none
  integer :: handled = 0, handled_on = 0
  integer(MPI_ADDRESS_KIND) :: deleted = 0, states = 0
contains
  subroutine handle(comm, code)
    integer :: comm, code
    handled = code
    handled_on = comm
  end subroutine

  subroutine join_digits(in, inout, n, datatype)
    integer :: n, datatype, in(n), inout(n)
    call check(datatype == MPI_INTEGER, 'the datatype of an operation')
    inout = in*10**(int(log10(real(inout))) + 1) + inout
  end subroutine

  subroutine forget(object, key, value, state, ierror)
    integer :: object, key, ierror
    integer(MPI_ADDRESS_KIND) :: value, state
    deleted = deleted + value + state
    ierror = MPI_SUCCESS
  end subroutine

  subroutine query(state, status, ierror)
    integer(MPI_ADDRESS_KIND) :: state
    integer :: status(MPI_STATUS_SIZE), ierror
    status(MPI_TAG) = int(state)
    call MPI_Status_set_elements(status, MPI_INTEGER, 3, ierror)
  end subroutine

  subroutine release(state, ierror)
    integer(MPI_ADDRESS_KIND) :: state
    integer :: ierror
    states = states + state
    ierror = MPI_SUCCESS
  end subroutine

  subroutine cancel(state, complete, ierror)
    integer(MPI_ADDRESS_KIND) :: state
    logical :: complete
    integer :: ierror
    if (.not. complete) states = states + 100*state
    ierror = MPI_SUCCESS
  end subroutine
end module

program module
  use callbacks
  implicit none
  integer :: e, rank, parent

  call MPI_Init(e)
  call MPI_Comm_rank(comm=MPI_COMM_WORLD, rank=rank, ierror=e)
  call MPI_Comm_get_parent(parent, e)
  if (parent == MPI_COMM_NULL) then
    call strings()
    call indices()
    call attributes()
    call other_callbacks()
    call memory()
    call graph()
    call spawn()
  else
    call report_arguments()
  end if
  call MPI_Finalize(e)
contains
  subroutine strings()
    character(8) :: short
    character(MPI_MAX_OBJECT_NAME) :: name
    integer :: info, n
    logical :: found
    call MPI_Comm_set_name(MPI_COMM_SELF, '  mine   ', e)
    name = repeat('x', len(name))
    call MPI_Comm_get_name(MPI_COMM_SELF, name, n, e)
    call check(name == '  mine' .and. n == 6, 'a name keeps only its leading blanks')

    call MPI_Info_create(info, e)
    call MPI_Info_set(info, ' key ', '  0123456789 ', e)
#ifndef BEFORE_MPI_4
    n = 4
    call MPI_Info_get_string(info, 'key', n, short, found, e)
    call check(found .and. n == 10 .and. short == '0123', 'a value that is cut short')
    n = 0
    call MPI_Info_get_string(info, 'key', n, short, found, e)
    call check(n == 10 .and. short == '0123', 'no room leaves the value alone')
#endif
    call MPI_Info_get(info, 'key', 20, short, found, e)
    call check(short == '01234567', 'the variable limits a value')
    call MPI_Info_get(info, 'other', 8, short, found, e)
    call check(.not. found .and. short == '01234567', 'a missing key')
#ifndef BEFORE_MPI_4
    n = huge(n)
    call MPI_Info_get_string(info, 'other', n, short, found, e)
    call check(.not. found .and. n == huge(n), 'a missing key leaves the length alone')
#endif
    call MPI_Info_get(info, 'key', 0, short, found, e)
    call check(found .and. short == '', 'a value that is cut to nothing')
  end subroutine

  subroutine indices()
    integer, parameter :: many = 100
    integer :: requests(many), done(many), got(many), i, n, statuses(MPI_STATUS_SIZE, many)
    requests = MPI_REQUEST_NULL
    call MPI_Waitany(many, requests, i, MPI_STATUS_IGNORE, e)
    call check(i == MPI_UNDEFINED, 'the index of no request')
    call MPI_Irecv(got(1), 1, MPI_INTEGER, 0, 1, MPI_COMM_SELF, requests(1), e)
    call MPI_Irecv(got(many), 1, MPI_INTEGER, 0, 2, MPI_COMM_SELF, requests(many), e)
    call MPI_Send(41, 1, MPI_INTEGER, 0, 1, MPI_COMM_SELF, e)
    call MPI_Waitany(many, requests, i, MPI_STATUS_IGNORE, e)
    call check(i == 1 .and. got(1) == 41 .and. requests(1) == MPI_REQUEST_NULL, 'the first index')
    call MPI_Send(42, 1, MPI_INTEGER, 0, 2, MPI_COMM_SELF, e)
    call MPI_Waitsome(many, requests, n, done, statuses, e)
    call check(n == 1 .and. done(1) == many .and. statuses(MPI_TAG, 1) == 2 .and. got(many) == 42, 'the last index')
    call check(all(MPI_STATUS_IGNORE == 0), 'an ignored status is not written')
  end subroutine

  subroutine attributes()
    integer(MPI_ADDRESS_KIND), parameter :: big = 2_MPI_ADDRESS_KIND**40
    integer(MPI_ADDRESS_KIND) :: value
    integer :: key, datatype, copy, i
    logical :: found
    do i = 1, 40 ! The numbers of freed keys come round again.
      value = i
      deleted = 0
      call MPI_Type_create_keyval(MPI_TYPE_DUP_FN, forget, key, value, e)
      call MPI_Type_contiguous(2, MPI_REAL, datatype, e)
      call MPI_Type_set_attr(datatype, key, big, e)
      call MPI_Type_dup(datatype, copy, e)
      call MPI_Type_get_attr(copy, key, value, found, e)
      call check(found .and. value == big, 'a duplicated attribute')
      call MPI_Type_free_keyval(key, e)
      call MPI_Type_free(datatype, e)
      call MPI_Type_free(copy, e)
      call check(deleted == 2*(big + i), 'callbacks outlive their key, and keep their state')
    end do
  end subroutine

  subroutine other_callbacks()
    integer(MPI_ADDRESS_KIND) :: state
    integer :: handler, op, request, n, status(MPI_STATUS_SIZE)
    call MPI_Comm_create_errhandler(handle, handler, e)
    call MPI_Comm_set_errhandler(MPI_COMM_SELF, handler, e)
    call MPI_Send(n, 1, MPI_INTEGER, 9, 0, MPI_COMM_SELF, e)
    call check(e == MPI_ERR_RANK .and. handled == e .and. handled_on == MPI_COMM_SELF, 'an error handler')

    call MPI_Op_create(join_digits, .false., op, e)
    call MPI_Allreduce(rank + 1, n, 1, MPI_INTEGER, op, MPI_COMM_WORLD, e)
    call check(n == 123, 'an operation')

    state = 5
    call MPI_Grequest_start(query, release, cancel, state, request, e)
    state = 6
    call MPI_Cancel(request, e)
    call MPI_Grequest_complete(request, e)
    call MPI_Wait(request, status, e)
    call MPI_Get_count(status, MPI_INTEGER, n, e)
    call check(status(MPI_TAG) == 5 .and. n == 3 .and. states == 505 .and. state == 6, 'a generalized request')
  end subroutine

  subroutine memory()
    use, intrinsic :: iso_c_binding
    integer(MPI_ADDRESS_KIND) :: bytes = 40, address, base
    type(c_ptr) :: pointer
    integer, pointer :: array(:)
    integer :: win
    logical :: found
    call MPI_Alloc_mem(bytes, MPI_INFO_NULL, pointer, e)
    call c_f_pointer(pointer, array, [10])
    array = 3
    call MPI_Free_mem(array, e)
    call MPI_Win_allocate(bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, address, win, e)
    call MPI_Win_get_attr(win, MPI_WIN_BASE, base, found, e)
    call MPI_Win_get_attr(win, MPI_WIN_SIZE, bytes, found, e)
    call check(base == address .and. bytes == 40, 'the attributes of a window')
    call MPI_Win_free(win, e)
  end subroutine

  subroutine graph()
    integer :: comm, in, out
    logical :: weighted
    call MPI_Dist_graph_create_adjacent(MPI_COMM_SELF, 1, [0], MPI_UNWEIGHTED, 1, [0], MPI_UNWEIGHTED, &
                                        MPI_INFO_NULL, .false., comm, e)
    call MPI_Dist_graph_neighbors_count(comm, in, out, weighted, e)
    call check(.not. weighted, 'MPI_UNWEIGHTED')
  end subroutine

  subroutine spawn()
    character(1000) :: commands(2)
    character(8) :: arguments(2, 3)
    character(20) :: seen(2)
    integer :: children
    call get_command_argument(0, commands(1))
    commands(2) = ' ' // commands(1)(:999)
    arguments(1, :) = [' a b', 'c   ', '    ']
    arguments(2, :) = ['d', ' ', 'e']
    call MPI_Comm_spawn_multiple(2, commands, arguments, [1, 1], [MPI_INFO_NULL, MPI_INFO_NULL], 0, MPI_COMM_WORLD, &
                                 children, MPI_ERRCODES_IGNORE, e)
    call MPI_Allgather(seen, 0, MPI_CHARACTER, seen, 20, MPI_CHARACTER, children, e)
    call check(seen(1) == ',a b,c' .and. seen(2) == ',d', 'the arguments of spawned programs')
    call MPI_Comm_disconnect(children, e)
  end subroutine

  subroutine report_arguments()
    character(20) :: argument, joined
    integer :: i
    joined = ''
    do i = 1, command_argument_count()
      call get_command_argument(i, argument)
      joined = trim(joined) // ',' // argument
    end do
    call MPI_Allgather(joined, 20, MPI_CHARACTER, argument, 0, MPI_CHARACTER, parent, e)
    call MPI_Comm_disconnect(parent, e)
  end subroutine
end program
