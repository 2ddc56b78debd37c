! What the modules hold besides interfaces: constants, sentinels, comparisons, types and predefined callbacks.
include 'check.inc'

subroutine old_module()
  use mpi
  implicit none
  integer(MPI_ADDRESS_KIND) :: value
  integer(1) :: bytes(2)
  integer :: n, e, comm, in, out
  double precision :: x
  complex :: z(2)
  logical :: found
  call MPI_Sizeof(bytes, in, e)
  call MPI_Sizeof(x, out, e)
  call MPI_Sizeof(z, n, e)
  call check(in == 1 .and. out == 8 .and. n == 8 .and. e == MPI_SUCCESS, 'MPI_SIZEOF of the mpi module')
  call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_IO, value, found, e)
  call check(found .and. value == MPI_ANY_SOURCE, 'MPI_IO')
  call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_HOST, value, found, e)
  call check(found .and. value == MPI_PROC_NULL, 'MPI_HOST')
  call MPI_Add_error_class(n, e)
  call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_LASTUSEDCODE, value, found, e)
  call check(found .and. value == n, 'MPI_LASTUSEDCODE')
  call MPI_Dist_graph_create_adjacent(MPI_COMM_SELF, 0, [0], MPI_WEIGHTS_EMPTY, 0, [0], MPI_WEIGHTS_EMPTY, &
                                      MPI_INFO_NULL, .false., comm, e)
  call MPI_Dist_graph_neighbors_count(comm, in, out, found, e)
  call check(found, 'MPI_WEIGHTS_EMPTY')
end subroutine

module handlers
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
  integer :: handled_on = -1, handled = 0
  type(MPI_Datatype) :: reduced
contains
  subroutine of_file(file, code)
    type(MPI_File) :: file
    integer :: code
    handled_on = file%MPI_VAL
    handled = code
  end subroutine

  subroutine of_window(win, code)
    type(MPI_Win) :: win
    integer :: code
    handled_on = win%MPI_VAL
    handled = code
  end subroutine

  subroutine note_datatype(invec, inoutvec, n, datatype)
    type(c_ptr), value :: invec, inoutvec
    integer :: n
    type(MPI_Datatype) :: datatype
    if (n == 1) reduced = datatype
  end subroutine
end module

program constants
  use handlers
  implicit none
  character(MPI_MAX_LIBRARY_VERSION_STRING) :: version
  integer :: length

  call MPI_Init()
  call MPI_Get_library_version(version, length)
  call check(index(version, 'Covey') > 0 .and. length == len_trim(version), 'the version of the library')
  call old_module()
  call sizes()
  call polymorphic_handles()
  call predefined_callbacks()
  call windows()
  call files()
  call operations()
  call sentinels()
  call extensions()
  call MPI_Finalize()
contains
  subroutine sizes()
    integer(2) :: short(2, 2, 2)
    complex(c_double) :: z
    logical :: flags(3)
    integer :: n(4)
    call MPI_Sizeof(short, n(1), length)
    call MPI_Sizeof(z, n(2), length)
    call MPI_Sizeof(flags, n(3), length)
    call MPI_Sizeof('x', n(4), length)
    call check(all(n == [2, 16, 4, 1]), 'MPI_Sizeof')
  end subroutine

  subroutine polymorphic_handles()
    class(*), allocatable :: object
    allocate (object, source=MPI_SUM)
    call check(all(transfer(object, [0]) == [MPI_SUM%MPI_VAL]), 'a handle in a polymorphic variable')
    call check(MPI_SUM /= MPI_MAX .and. .not. MPI_INFO_ENV == MPI_INFO_NULL .and. MPI_WIN_NULL == MPI_WIN_NULL, 'comparisons')
  end subroutine

  subroutine predefined_callbacks()
    integer(MPI_ADDRESS_KIND) :: value, state = 0
    type(MPI_Comm) :: first, second
    integer :: copied, dropped
    logical :: found
    call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, copied, state)
    call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, dropped, state)
    call MPI_Comm_dup(MPI_COMM_SELF, first)
    call MPI_Comm_set_attr(first, copied, huge(value))
    call MPI_Comm_set_attr(first, dropped, huge(value))
    call MPI_Comm_dup(first, second)
    call MPI_Comm_get_attr(second, copied, value, found)
    call check(found .and. value == huge(value), 'MPI_COMM_DUP_FN')
    call MPI_Comm_get_attr(second, dropped, value, found)
    call check(.not. found, 'MPI_COMM_NULL_COPY_FN')
  end subroutine

  subroutine windows()
    integer(MPI_ADDRESS_KIND) :: flavor, model, unit
    type(MPI_Errhandler) :: handler
    type(MPI_Win) :: win
    type(c_ptr) :: base
    logical :: found
    call MPI_Win_allocate(8_MPI_ADDRESS_KIND, 2, MPI_INFO_NULL, MPI_COMM_SELF, base, win)
    call MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, flavor, found)
    call MPI_Win_get_attr(win, MPI_WIN_MODEL, model, found)
    call MPI_Win_get_attr(win, MPI_WIN_DISP_UNIT, unit, found)
    call check(flavor == MPI_WIN_FLAVOR_ALLOCATE .and. model == MPI_WIN_UNIFIED .and. unit == 2, 'the attributes of a window')
    call MPI_Win_create_errhandler(of_window, handler)
    call MPI_Win_set_errhandler(win, handler)
    call MPI_Win_call_errhandler(win, MPI_ERR_RMA_SYNC)
    call check(handled_on == win%MPI_VAL .and. handled == MPI_ERR_RMA_SYNC, 'the error handler of a window')
    call MPI_Win_free(win)
  end subroutine

  subroutine files()
    type(MPI_Errhandler) :: handler
    type(MPI_File) :: file
    character(1000) :: dir
    integer :: e, class
    call get_command_argument(1, dir)
    call MPI_File_create_errhandler(of_file, handler)
    call MPI_File_set_errhandler(MPI_FILE_NULL, handler)
    call MPI_File_open(MPI_COMM_SELF, trim(dir) // '/absent', MPI_MODE_RDONLY, MPI_INFO_NULL, file, e)
    call MPI_Error_class(e, class)
    call check(handled_on == MPI_FILE_NULL%MPI_VAL .and. handled == e .and. class == MPI_ERR_NO_SUCH_FILE, &
               'the error handler of files')
  end subroutine

  subroutine operations()
    type(MPI_Datatype) :: pair
    type(MPI_Op) :: op
    integer :: in(2) = 0, inout(2) = 0
    call MPI_Type_contiguous(2, MPI_INTEGER, pair)
    call MPI_Type_commit(pair)
    call MPI_Op_create(note_datatype, .true., op)
    call MPI_Reduce_local(in, inout, 1, pair, op)
    call check(reduced == pair, 'a derived datatype in an operation')
    call MPI_Reduce_local(in, inout, 1, MPI_2INTEGER, op)
    call check(reduced == MPI_2INTEGER, 'a predefined datatype in an operation')
  end subroutine

  subroutine sentinels()
    integer(MPI_ADDRESS_KIND) :: address
    type(MPI_Request) :: requests(2)
    type(MPI_Comm) :: comm
    integer :: in, out
    logical :: weighted
    call MPI_Get_address(MPI_BOTTOM, address)
    call check(address == 0, 'MPI_BOTTOM')
    call MPI_Dist_graph_create_adjacent(MPI_COMM_SELF, 1, [0], MPI_UNWEIGHTED, 1, [0], MPI_UNWEIGHTED, MPI_INFO_NULL, .false., comm)
    call MPI_Dist_graph_neighbors_count(comm, in, out, weighted)
    call check(.not. weighted, 'MPI_UNWEIGHTED')
    call MPI_Irecv(in, 1, MPI_INTEGER, 0, 7, comm, requests(1))
    call MPI_Isend(out, 1, MPI_INTEGER, 0, 7, comm, requests(2))
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    call MPI_Sendrecv_replace(in, 1, MPI_INTEGER, 0, 7, 0, 7, comm, MPI_STATUS_IGNORE)
    call check(MPI_STATUS_IGNORE%MPI_TAG == 0 .and. MPI_STATUSES_IGNORE(1)%MPI_TAG == 0, 'ignored statuses are not written')
  end subroutine

  subroutine extensions()
#if defined(MPICH)
    logical :: supported
    integer :: e(3)
    supported = .true.
    e = -1
    call MPIX_GPU_query_support(0, supported, e(1))
    call MPIX_Query_cuda_support(e(2))
    call MPI_Pcontrol(1, e(3))
    call check(.not. supported .and. all(e == 0), 'the extensions of MPICH')
#elif defined(OPEN_MPI) && defined(BEFORE_MPI_4)
    use mpi_f08_ext
    type(MPI_Request) :: request
    integer, volatile :: n
    n = 2
    call MPIX_Allreduce_init(MPI_IN_PLACE, n, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, request)
    call MPI_Start(request)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call MPI_Request_free(request)
    call check(n == 6, 'a persistent collective of Open MPI 4')
#endif
  end subroutine
end program
