! Steps of the patterns benchmark, which do what their namesakes in messages.h and collectives.h do.
! They use mpi_f08 if F08 is defined, and otherwise mpif.h, which every library has for every compiler.
module steps
  use, intrinsic :: iso_c_binding
#ifdef F08
  use mpi_f08
  implicit none
#define REQUEST type(MPI_Request)
#else
  implicit none
  include 'mpif.h'
#define REQUEST integer
#endif
#define DOUBLE MPI_DOUBLE_PRECISION
#define WORLD MPI_COMM_WORLD
  integer, parameter :: line = 8, in_flight = 16

  ! C sets these before each step.
  type, bind(c) :: row
    integer(c_int) :: n, step, rank, ranks, left, right, wrong
  end type
  type(row), bind(c, name='fortran_row') :: r
  integer :: e
contains
  ! Both touch every cache line of a block.
  subroutine produce(block, sender)
    real(c_double) :: block(r%n)
    integer :: sender
    block(::line) = r%step + sender
    block(r%n) = r%step + sender
  end subroutine

  subroutine expect(block, value)
    real(c_double) :: block(r%n)
    integer :: value
    if (count(block(::line) /= value) > 0 .or. block(r%n) /= value) r%wrong = 1
  end subroutine

  subroutine consume(block, sender)
    real(c_double) :: block(r%n)
    integer :: sender
    call expect(block, r%step + sender)
  end subroutine

  subroutine consume_each(blocks)
    real(c_double) :: blocks(r%n, 0:*)
    integer :: i
    do i = 0, r%ranks - 1
      call consume(blocks(:, i), i)
    end do
  end subroutine

  subroutine consume_sum(block)
    real(c_double) :: block(r%n)
    call expect(block, r%ranks*r%step + r%ranks*(r%ranks - 1)/2)
  end subroutine

  subroutine fortran_pingpong(out, in) bind(c)
    real(c_double) :: out(r%n), in(r%n)
    integer :: peer, turn
    peer = ieor(r%rank, 1)
    do turn = 0, merge(1, -1, peer < r%ranks)
      if (mod(r%rank, 2) == turn) then
        call produce(out, r%rank)
        call MPI_Send(out, r%n, DOUBLE, peer, 0, WORLD, e)
      else
        call MPI_Recv(in, r%n, DOUBLE, peer, 0, WORLD, MPI_STATUS_IGNORE, e)
        call consume(in, peer)
      end if
    end do
  end subroutine

  subroutine fortran_stream(out, in) bind(c)
    real(c_double), target :: out(r%n, in_flight), in(r%n, in_flight)
    REQUEST :: requests(2*in_flight)
    integer :: i
    do i = 1, in_flight
      call MPI_Irecv(in(:, i), r%n, DOUBLE, r%left, 0, WORLD, requests(i), e)
    end do
    do i = 1, in_flight
      call produce(out(:, i), r%rank)
      call MPI_Isend(out(:, i), r%n, DOUBLE, r%right, 0, WORLD, requests(in_flight + i), e)
    end do
    call MPI_Waitall(2*in_flight, requests, MPI_STATUSES_IGNORE, e)
    do i = 1, in_flight
      call consume(in(:, i), r%left)
    end do
  end subroutine

  subroutine fortran_shift(out, in) bind(c)
    real(c_double) :: out(r%n), in(r%n)
    call produce(out, r%rank)
    call MPI_Sendrecv(out, r%n, DOUBLE, r%right, 0, &
                      in, r%n, DOUBLE, r%left, 0, WORLD, MPI_STATUS_IGNORE, e)
    call consume(in, r%left)
  end subroutine

  subroutine fortran_halo(out, in) bind(c)
    real(c_double), target :: out(r%n, 2), in(r%n, 2)
    REQUEST :: requests(4)
    call produce(out(:, 1), r%rank)
    call produce(out(:, 2), r%rank)
    call MPI_Irecv(in(:, 1), r%n, DOUBLE, r%left, 0, WORLD, requests(1), e)
    call MPI_Irecv(in(:, 2), r%n, DOUBLE, r%right, 1, WORLD, requests(2), e)
    call MPI_Isend(out(:, 1), r%n, DOUBLE, r%right, 0, WORLD, requests(3), e)
    call MPI_Isend(out(:, 2), r%n, DOUBLE, r%left, 1, WORLD, requests(4), e)
    call MPI_Waitall(4, requests, MPI_STATUSES_IGNORE, e)
    call consume(in(:, 1), r%left)
    call consume(in(:, 2), r%right)
  end subroutine

  subroutine fortran_polling(out, in) bind(c)
    real(c_double), target :: out(r%n), in(r%n)
    REQUEST :: requests(2)
    logical :: ready
    call produce(out, r%rank)
    call MPI_Isend(out, r%n, DOUBLE, r%right, 0, WORLD, requests(1), e)
    do
      call MPI_Iprobe(r%left, 0, WORLD, ready, MPI_STATUS_IGNORE, e)
      if (ready) exit
    end do
    call MPI_Irecv(in, r%n, DOUBLE, r%left, 0, WORLD, requests(2), e)
    do
      call MPI_Testall(2, requests, ready, MPI_STATUSES_IGNORE, e)
      if (ready) exit
    end do
    call consume(in, r%left)
  end subroutine

  subroutine fortran_barrier() bind(c)
    call MPI_Barrier(WORLD, e)
  end subroutine

  subroutine fortran_allreduce(out, in) bind(c)
    real(c_double) :: out(r%n), in(r%n)
    call produce(out, r%rank)
    call MPI_Allreduce(out, in, r%n, DOUBLE, MPI_SUM, WORLD, e)
    call consume_sum(in)
  end subroutine

  subroutine fortran_allgather(out, in) bind(c)
    real(c_double) :: out(r%n), in(r%n, r%ranks)
    call produce(out, r%rank)
    call MPI_Allgather(out, r%n, DOUBLE, in, r%n, DOUBLE, WORLD, e)
    call consume_each(in)
  end subroutine

  subroutine fortran_alltoall(out, in) bind(c)
    real(c_double) :: out(r%n, r%ranks), in(r%n, r%ranks)
    integer :: i
    do i = 1, r%ranks
      call produce(out(:, i), r%rank)
    end do
    call MPI_Alltoall(out, r%n, DOUBLE, in, r%n, DOUBLE, WORLD, e)
    call consume_each(in)
  end subroutine

  subroutine fortran_bcast(out, in) bind(c)
    real(c_double) :: out(r%n), in(r%n)
    integer :: root
    root = mod(r%step, r%ranks)
    if (r%rank == root) call produce(in, r%rank)
    call MPI_Bcast(in, r%n, DOUBLE, root, WORLD, e)
    call consume(in, root)
  end subroutine

  subroutine fortran_reduce(out, in) bind(c)
    real(c_double) :: out(r%n), in(r%n)
    integer :: root
    root = mod(r%step, r%ranks)
    call produce(out, r%rank)
    call MPI_Reduce(out, in, r%n, DOUBLE, MPI_SUM, root, WORLD, e)
    if (r%rank == root) call consume_sum(in)
  end subroutine
end module
