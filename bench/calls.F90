! The loops of calls.c, in mpi_f08 if F08 is defined, and otherwise in the mpi module.
#ifdef F08
subroutine loop_f08(row, repeats, peer, window) bind(c)
  use mpi_f08
  type(MPI_Request) :: requests(2)
  type(MPI_Status) :: statuses(2)
  type(MPI_Win), value :: window
#else
subroutine loop_mpi(row, repeats, peer, window) bind(c)
  use mpi
  integer :: requests(2), statuses(MPI_STATUS_SIZE, 2)
  integer, value :: window
#endif
  integer, value :: row, repeats, peer
  double precision :: out(4), in(4)
  common /sent/ out /received/ in
  integer :: i, rank, e
  logical :: found
  select case (row)
  case (0)
    do i = 1, repeats
      call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
    end do
  case (1)
    do i = 1, repeats
      call MPI_Iprobe(peer, 0, MPI_COMM_WORLD, found, MPI_STATUS_IGNORE, e)
    end do
  case (2)
    do i = 1, repeats
      call MPI_Put(out, 4, MPI_DOUBLE_PRECISION, peer, 0_MPI_ADDRESS_KIND, 4, MPI_DOUBLE_PRECISION, window, e)
      call MPI_Win_flush(peer, window, e)
    end do
  case (3)
    do i = 1, repeats
      call MPI_Bcast(out, 4, MPI_DOUBLE_PRECISION, 0, MPI_COMM_WORLD, e)
    end do
  case (4)
    do i = 1, repeats
      call MPI_Allreduce(out, in, 4, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, e)
    end do
  case (5)
    do i = 1, repeats
      call MPI_Send(out, 4, MPI_DOUBLE_PRECISION, peer, 0, MPI_COMM_WORLD, e)
      call MPI_Recv(in, 4, MPI_DOUBLE_PRECISION, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)
    end do
  case (6)
    do i = 1, repeats
      call MPI_Sendrecv(out, 4, MPI_DOUBLE_PRECISION, peer, 0, in, 4, MPI_DOUBLE_PRECISION, peer, 0, &
                        MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)
    end do
  case (7, 8)
    do i = 1, repeats
      call MPI_Irecv(in, 4, MPI_DOUBLE_PRECISION, peer, 0, MPI_COMM_WORLD, requests(1), e)
      call MPI_Isend(out, 4, MPI_DOUBLE_PRECISION, peer, 0, MPI_COMM_WORLD, requests(2), e)
      if (row == 7) call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, e)
      if (row == 8) call MPI_Waitall(2, requests, statuses, e)
    end do
  end select
end subroutine
