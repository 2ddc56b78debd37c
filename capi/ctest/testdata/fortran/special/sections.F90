! Array sections with gaps, as the buffers of every family of procedures.
include '../check.inc'

program sections
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: compiler_version
  use mpi_f08
  implicit none
  type(MPI_Comm), parameter :: world = MPI_COMM_WORLD
  integer :: rank, left, right
  integer, asynchronous :: from(6, 5, 4), to(6, 5, 4), want(6, 5, 4)

  call MPI_Init()
  call MPI_Comm_rank(world, rank)
  left = modulo(rank - 1, 3)
  right = modulo(rank + 1, 3)
  call check(MPI_SUBARRAYS_SUPPORTED .and. MPI_ASYNC_PROTECTS_NONBLOCKING, 'the constants')
  call halo()
#ifndef MPICH
  call litter_the_stack()
  call assigned_arrays()
#endif
  call messages()
  call long_messages()
  call polymorphic_arrays()
  if (gfortran() == 0 .or. gfortran() == 12) call components()
  call lower_bounds_of_zero()
  call blocks()
  call reductions()
  call windows_and_files()
  call refusals()
#ifndef MPICH
  if (gfortran() >= 12) call temporaries()
#endif
  if (gfortran() == 12) call extended_types()
  call MPI_Finalize()
contains
  ! The major version, or 0 for another compiler.
  integer function gfortran()
    character(:), allocatable :: version
    version = compiler_version()
    gfortran = 0
    if (index(version, 'GCC version ') == 1) read (version(13:index(version, '.') - 1), *) gfortran
  end function

  function filled(owner)
    integer :: owner, filled(6, 5, 4), i
    filled = reshape([(1000*owner + i, i = 1, 120)], shape(filled))
  end function

  subroutine start()
    from = filled(rank)
    to = -1
    want = -1
  end subroutine

  subroutine halo()
    real, asynchronous :: grid(0:101, 100)
    type(MPI_Request) :: requests(2)
    grid = rank

    call MPI_Irecv(grid(0, :), 100, MPI_REAL, left, 0, MPI_COMM_WORLD, requests(1))
    call MPI_Isend(grid(100, :), 100, MPI_REAL, right, 0, MPI_COMM_WORLD, requests(2))
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    call check(all(nint(grid(0, :)) == left) .and. all(nint(grid(1:, :)) == rank), 'a row')
  end subroutine

  subroutine litter_the_stack()
    integer(c_int64_t), volatile :: words(2000)
    words = 12
  end subroutine

  ! gfortran leaves the span in this array's descriptor unset.
  subroutine assigned_arrays()
    integer, allocatable, asynchronous :: sent(:, :)
    integer :: got(6, 20)
    type(MPI_Request) :: request
    call start()
    sent = reshape(from, shape(got))
    call MPI_Isend(sent, size(sent), MPI_INTEGER, 0, 0, MPI_COMM_SELF, request)
    call MPI_Recv(got, size(got), MPI_INTEGER, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call check(all(got == sent), 'an array that RESHAPE has allocated')
  end subroutine

  subroutine messages()
    integer :: theirs(6, 5, 4), packed(120), n, i
    character(3) :: words(4)
    type(MPI_Request) :: requests(2)
    type(MPI_Datatype) :: alternate
    type(MPI_Status) :: status
    theirs = filled(left)

    ! Every length ends at another place in the two shapes.
    do n = 0, 24
      call start()
      call MPI_Sendrecv(from(6:1:-2, 2:5, ::3), n, MPI_INTEGER, right, 0, to(2:3, ::2, :), 24, MPI_INTEGER, left, 0, world, status)
      packed(:24) = pack(theirs(6:1:-2, 2:5, ::3), .true.)
      want(2:3, ::2, :) = reshape(packed(:n), [2, 3, 4], pad=[-1])
      call MPI_Get_count(status, MPI_INTEGER, i)
      call check(all(to == want) .and. i == n, 'the start of a section')
    end do

    call start()
    call MPI_Type_vector(3, 2, 3, MPI_INTEGER, alternate)
    call MPI_Type_commit(alternate)
    call MPI_Sendrecv(from(1, :, :), 2, alternate, right, 0, to, 12, MPI_INTEGER, left, 0, world, status)
    packed(:20) = pack(theirs(1, :, :), .true.)
    call check(all(pack(to(:, :2, 1), .true.) == packed([1, 2, 4, 5, 7, 8, 9, 10, 12, 13, 15, 16])), 'a datatype on a section')

    ! A persistent request sees the array as it is at each start.
    call MPI_Recv_init(to(3, :, 2), 5, MPI_INTEGER, left, 1, world, requests(1))
    call MPI_Send_init(from(4, :, 1), 5, MPI_INTEGER, right, 1, world, requests(2))
    do i = 1, 2
      from = filled(rank) + i
      call MPI_Startall(2, requests)
      call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
      call check(all(to(3, :, 2) == theirs(4, :, 1) + i), 'a persistent request')
    end do
    call MPI_Request_free(requests(1))
    call MPI_Request_free(requests(2))

    words = merge(['abc', 'def', 'ghi', 'jkl'], ['---', '---', '---', '---'], rank == 0)
    call MPI_Bcast(words(::2), 5, MPI_CHARACTER, 0, world)
    if (rank > 0) call check(all(words == ['abc', '---', 'gh-', '---']), 'part of an element')
  end subroutine

  subroutine long_messages()
    integer, parameter :: n = 300000
    double precision, allocatable :: a(:, :)
    integer :: i
    allocate (a(3, n))
    a = rank
    call MPI_Sendrecv(a(1, :), n, MPI_DOUBLE_PRECISION, right, 0, a(2, :), n, MPI_DOUBLE_PRECISION, &
                      left, 0, world, MPI_STATUS_IGNORE)
    call MPI_Allreduce(MPI_IN_PLACE, a(3, :), n, MPI_DOUBLE_PRECISION, MPI_SUM, world)
    call check(all(nint(a(1, :)) == rank) .and. all(nint(a(2, :)) == left) .and. all(nint(a(3, :)) == 3), 'long sections')
    call MPI_Alltoall(a(1, :), n/3, MPI_DOUBLE_PRECISION, a(2, :), n/3, MPI_DOUBLE_PRECISION, world)
    call MPI_Allgather(a(1, :), n/3, MPI_DOUBLE_PRECISION, a(3, :), n/3, MPI_DOUBLE_PRECISION, world)
    do i = 0, 2
      call check(all(nint(a(2:, i*n/3 + 1:(i + 1)*n/3)) == i), 'long blocks')
    end do
  end subroutine

  subroutine copy(source, n, datatype, destination)
    class(*) :: source(:), destination(:)
    integer :: n
    type(MPI_Datatype) :: datatype
    call MPI_Sendrecv(source, n, datatype, 0, 0, destination, n, datatype, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE)
  end subroutine

  ! One type is narrower than a pointer, and the other wider.
  subroutine polymorphic_arrays()
    integer :: narrow(6)
    complex(c_double) :: wide(6)
    narrow = [1, 2, 3, 4, 5, 6]
    wide = cmplx(narrow, -narrow, c_double)
    call copy(narrow(:3), 3, MPI_INTEGER, to(::2, 1, 1))
    call check(all(to(::2, 1, 1) == [1, 2, 3]), 'CLASS(*) of integers')
    call copy(wide(:3:2), 2, MPI_DOUBLE_COMPLEX, wide(5:))
    call check(all(nint(aimag(wide)) == -[1, 2, 3, 4, 1, 3]), 'CLASS(*) of complex numbers')
  end subroutine

  subroutine start_receiving(x, request)
    integer, pointer, asynchronous :: x(:)
    type(MPI_Request) :: request
    call MPI_Irecv(x, 3, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request)
  end subroutine

  ! gfortran would pass a copy of x, if it saw the association in the procedure that calls MPI.
  subroutine components()
    type particle
      integer :: id, x
    end type
    type(particle), target, asynchronous :: particles(3)
    integer, pointer, asynchronous :: x(:)
    type(MPI_Request) :: request
    particles = particle(0, 0)
    x => particles(:)%x
    call start_receiving(x, request)
    call MPI_Send([1, 2, 3], 3, MPI_INTEGER, 0, 0, MPI_COMM_SELF)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call check(all(particles%x == [1, 2, 3]) .and. all(particles%id == 0), 'a pointer to one component')
  end subroutine

  subroutine start_assumed_size(x, request)
    integer, asynchronous :: x(0:*)
    type(MPI_Request) :: request
    call MPI_Irecv(x, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request)
  end subroutine

  subroutine send_assumed_size(x, n)
    integer :: x(-1:*), n
    call MPI_Send(x, n, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_SELF)
  end subroutine

  ! These must not be taken for gfortran's temporary arrays, which have such bounds too.
  subroutine lower_bounds_of_zero()
    integer, allocatable, asynchronous :: whole(:, :)
    integer, pointer, asynchronous :: pointed(:)
    integer, asynchronous :: fixed(0:1), assumed(2)
    type(MPI_Request) :: requests(4)
    integer :: i
    allocate (whole(0:1, 0:1), pointed(0:1))
    call MPI_Irecv(whole, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, requests(1))
    call MPI_Irecv(pointed, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, requests(2))
    call MPI_Irecv(fixed, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, requests(3))
    call start_assumed_size(assumed, requests(4))
    do i = 1, 4
      call MPI_Send(i, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF)
    end do
    call MPI_Waitall(4, requests, MPI_STATUSES_IGNORE)
    call check(all([whole(0, 0), pointed(0), fixed(0), assumed(1)] == [1, 2, 3, 4]), 'lower bounds of 0')
    call send_assumed_size(from, size(from))
    deallocate (pointed)
  end subroutine

  ! Blocks of 4 elements lie differently in columns of 3.
  subroutine blocks()
    integer :: each(4, 3), theirs(6, 5, 4), packed(12), i, round
    type(MPI_Request) :: request
    do round = 1, 2 ! The second may reuse what the first has planned.
      do i = 1, 3
        each(:, i) = 1000*(i - 1) + [1, 7, 13, 19]
      end do
      call start()
      want(::2, :4, 1) = reshape(each, [3, 4])
      call MPI_Iallgather(from(1, :4, 1), 4, MPI_INTEGER, to(::2, :4, 1), 4, MPI_INTEGER, world, request)
      call MPI_Wait(request, MPI_STATUS_IGNORE)
      call check(all(to == want), 'MPI_Iallgather')
      to = -1
      if (rank == 0) then ! The ranks need not agree on which of them have gaps.
        call MPI_Allgather(each(:, 1), 4, MPI_INTEGER, packed, 4, MPI_INTEGER, world)
        to(::2, :4, 1) = reshape(packed, [3, 4])
      else
        call MPI_Allgather(each(:, rank + 1), 4, MPI_INTEGER, to(::2, :4, 1), 4, MPI_INTEGER, world)
      end if
      call check(all(to == want), 'MPI_Allgather')
      to = -1
      call MPI_Gather(each(:, rank + 1), 4, MPI_INTEGER, to(::2, :4, 1), 4, MPI_INTEGER, 1, world)
      call check(all(to == merge(want, -1, rank == 1)), 'MPI_Gather')
      to = -1
      call MPI_Allgatherv(each(:, rank + 1), 4, MPI_INTEGER, to(::2, :4, 1), [4, 4, 4], [0, 4, 8], MPI_INTEGER, world)
      call check(all(to == want), 'MPI_Allgatherv')
      call MPI_Scatter(want(::2, :4, 1), 4, MPI_INTEGER, to(1, 1, :), 4, MPI_INTEGER, 2, world)
      call check(all(to(1, 1, :) == each(:, rank + 1)), 'MPI_Scatter')

      do i = 1, 3
        theirs = filled(i - 1)
        packed = pack(theirs(2::2, 2:, 3), .true.)
        each(:, i) = packed(4*rank + 1:4*rank + 4)
      end do
      call MPI_Alltoall(from(2::2, 2:, 3), 4, MPI_INTEGER, packed, 4, MPI_INTEGER, world)
      call MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, from(2::2, 2:, 3), 4, MPI_INTEGER, world)
      call check(all(packed == pack(each, .true.)) .and. all(from(2::2, 2:, 3) == reshape(each, [3, 4])), 'MPI_Alltoall')
    end do
  end subroutine

  subroutine reductions()
    procedure(MPI_User_function) :: add
    integer :: total(6, 5, 4)
    type(MPI_Request) :: request
    type(MPI_Op) :: op
    total = filled(0) + filled(1) + filled(2)
    call start()
    call MPI_Op_create(add, .true., op)
    call MPI_Iallreduce(from(2, :, 3), to(5:1:-1, 1, 1), 5, MPI_INTEGER, MPI_SUM, world, request)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    want(5:1:-1, 1, 1) = total(2, :, 3)
    call MPI_Allreduce(from(:4, 1, 1), to(6, 5, :), 4, MPI_INTEGER, op, world)
    want(6, 5, :) = total(:4, 1, 1)
    call MPI_Reduce_scatter_block(from(1, :3, :2), to(3, 3, 2:3), 2, MPI_INTEGER, MPI_SUM, world)
    want(3, 3, 2:3) = pack(total(1, :3, :2), reshape([0, 0, 1, 1, 2, 2] == rank, [3, 2]))
    call MPI_Reduce_local(from(1, 1, :), to(:4, 2, 4), 4, MPI_INTEGER, MPI_SUM)
    call MPI_Reduce_local(from(1, 1, :), to(:4, 2, 4), 4, MPI_INTEGER, op)
    want(:4, 2, 4) = 2*from(1, 1, :) - 1
    call check(all(to == want), 'reductions')
  end subroutine

  subroutine windows_and_files()
    integer, asynchronous :: exposed(4)
    integer(MPI_ADDRESS_KIND), parameter :: first = 0, bytes = 16
    character(1000) :: dir
    type(MPI_Win) :: win
    type(MPI_File) :: file
    call start()
    exposed = 1
    call MPI_Win_create(exposed, bytes, 4, MPI_INFO_NULL, world, win)
    call MPI_Win_fence(0, win)
    call MPI_Get_accumulate(from(1, 1, :), 4, MPI_INTEGER, to(1, 1, :), 4, MPI_INTEGER, right, first, 4, MPI_INTEGER, MPI_SUM, win)
    call MPI_Win_fence(0, win)
    call MPI_Get(to(2, 2, :), 4, MPI_INTEGER, right, first, 4, MPI_INTEGER, win)
    call MPI_Win_fence(0, win)
    call MPI_Compare_and_swap(from(6, 1, :), to(2, 2, :), to(3, 2, :), MPI_INTEGER, right, first, win)
    call MPI_Win_fence(0, win)
    call MPI_Win_free(win)
    call check(exposed(1) == 1000*left + 6, 'MPI_Compare_and_swap')
    want(3, 2, 1) = from(1, 1, 1) + 1
    want(1, 1, :) = 1
    want(2, 2, :) = from(1, 1, :) + 1

    call get_command_argument(1, dir)
    call MPI_File_open(world, trim(dir) // '/file', MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file)
    call MPI_File_set_view(file, rank*bytes, MPI_INTEGER, MPI_INTEGER, 'external32', MPI_INFO_NULL)
    call MPI_File_write_all(file, from(3, 3, :), 4, MPI_INTEGER, MPI_STATUS_IGNORE)
    call MPI_File_read_at(file, first, to(4, 4:1:-1, 4), 4, MPI_INTEGER, MPI_STATUS_IGNORE)
    call MPI_File_close(file)
    want(4, 4:1:-1, 4) = from(3, 3, :)
    call check(all(to == want), 'windows and files')
  end subroutine

  subroutine refusals()
    integer :: e
    call MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN)
    call MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN)
    call MPI_Send(from(1, 1, :), 5, MPI_INTEGER, right, 0, world, e)
    call check(e == MPI_ERR_BUFFER, 'a count beyond the section')
    call MPI_Buffer_attach(from(::2, :, :), 240, e)
    call check(e == MPI_ERR_BUFFER, 'memory with gaps')
  end subroutine

  subroutine temporaries()
    type particle
      integer :: id, x
    end type
    type(particle), asynchronous :: particles(3)
    integer(MPI_ADDRESS_KIND) :: address
    type(MPI_Request) :: request
    integer :: e
    particles = particle(0, rank)
    call MPI_Sendrecv(particles%x, 3, MPI_INTEGER, right, 0, particles%id, 3, MPI_INTEGER, left, 0, world, MPI_STATUS_IGNORE, e)
    call check(e == MPI_SUCCESS .and. all(particles%id == left), 'temporary copies in a blocking call')
    call MPI_Irecv(particles%x, 3, MPI_INTEGER, left, 0, world, request, e)
    call check(e == MPI_ERR_BUFFER, 'a receive into a temporary copy')
    call MPI_Isend(from + 1, 3, MPI_INTEGER, right, 0, world, request, e)
    call check(e == MPI_ERR_BUFFER, 'a send of an expression')
    call MPI_Iallreduce(from, particles%x, 3, MPI_INTEGER, MPI_SUM, world, request, e)
    call check(e == MPI_ERR_BUFFER, 'a collective into a temporary copy')
    call MPI_Buffer_attach(particles%x, 12, e)
    call check(e == MPI_ERR_BUFFER, 'memory that is a temporary copy')
    call MPI_Get_address(particles%x, address, e)
    call check(e == MPI_ERR_BUFFER, 'the address of a temporary copy')
  end subroutine

  subroutine extended_types()
    type base
      integer :: id
    end type
    type, extends(base) :: extension
      integer :: x
    end type
    class(base), allocatable :: objects(:)
    integer :: e
    allocate (objects(3), source=extension(rank, rank))
    call MPI_Bcast(objects, 3, MPI_INTEGER, 0, world, e)
    call check(e == MPI_ERR_BUFFER, 'a polymorphic array')
    select type (objects)
    type is (extension)
      call MPI_Bcast(objects, 6, MPI_INTEGER, 0, world, e)
      call check(e == MPI_SUCCESS .and. all(objects%x == 0), 'a polymorphic array inside SELECT TYPE')
    end select
  end subroutine
end program

subroutine add(invec, inoutvec, n, datatype)
  use, intrinsic :: iso_c_binding
  use mpi_f08
  type(c_ptr), value :: invec, inoutvec
  type(MPI_Datatype) :: datatype
  integer, pointer :: in(:), inout(:)
  call c_f_pointer(invec, in, [n])
  call c_f_pointer(inoutvec, inout, [n])
  if (datatype == MPI_INTEGER) inout = in + inout
end subroutine
