! mpif.h, as old programs use it. This is valid in both source forms.
      include 'check.inc'

      subroutine twice(comm, key, extra, in, out, flag, ierr)
      integer comm, key, extra, in, out, ierr
      logical flag
      out = 2*in + extra
      flag = .true.
      ierr = 0
      end

      subroutine keys()
      implicit none
      include 'mpif.h'
      external twice
      integer key, copy, value, e
      logical found
      call MPI_KEYVAL_CREATE(twice, MPI_NULL_DELETE_FN, key, 1, e)
      call MPI_ATTR_PUT(MPI_COMM_WORLD, key, -21, e)
      call MPI_COMM_DUP(MPI_COMM_WORLD, copy, e)
      call MPI_ATTR_GET(copy, key, value, found, e)
      call check(found .and. value .eq. -41, 'a copied attribute')
      call MPI_ATTR_GET(copy, MPI_TAG_UB, value, found, e)
      call check(found .and. value .eq. 2147483647, 'MPI_TAG_UB')
      end

      subroutine removed()
      implicit none
      include 'mpif.h'
      integer lengths(2), places(2), types(2), t, n, m, e
      double precision x(4)
      call MPI_ADDRESS(x(1), n, e)
      call MPI_ADDRESS(x(4), m, e)
      lengths = 1
      places = (/ 0, m - n /)
      types = (/ MPI_INTEGER, MPI_UB /)
      call MPI_TYPE_STRUCT(2, lengths, places, types, t, e)
      call MPI_TYPE_EXTENT(t, n, e)
      call check(n .eq. 24, 'an extent that MPI_UB sets')
      call MPI_TYPE_HVECTOR(2, 1, -8, MPI_INTEGER, t, e)
      call MPI_TYPE_LB(t, n, e)
      call MPI_TYPE_UB(t, m, e)
      call check(n .eq. -8 .and. m .eq. 4, 'the bounds of an hvector')
      end

      program header
      implicit none
      include 'mpif.h'
! Programs name their variables after intrinsic functions.
      integer kind, min, max, size, rank, e, all(2, 3), room(200)
      integer(MPI_ADDRESS_KIND) at
      double precision x
      complex z(2, 2)
      character*5 word
      call MPI_INIT(e)
      call MPI_COMM_RANK(MPI_COMM_WORLD, rank, e)
      call MPI_COMM_SIZE(MPI_COMM_WORLD, size, e)
      call check(.not. MPI_SUBARRAYS_SUPPORTED, 'subarrays')

! One procedure takes buffers of any type and rank.
      x = rank + 0.5d0
      word = 'other'
      if (rank .eq. 0) word = 'first'
      all = rank
      call MPI_BCAST(x, 1, MPI_DOUBLE_PRECISION, 1, MPI_COMM_WORLD, e)
      call MPI_BCAST(word, 5, MPI_CHARACTER, 0, MPI_COMM_WORLD, e)
      call MPI_BCAST(all, 6, MPI_INTEGER, 2, MPI_COMM_WORLD, e)
      call check(x .gt. 1.4 .and. x .lt. 1.6, 'a real')
      call check(word .eq. 'first' .and. all(2, 3) .eq. 2, 'others')

      max = rank
      kind = MPI_INTEGER
      min = MPI_COMM_WORLD
      call MPI_ALLREDUCE(MPI_IN_PLACE, max, 1, kind, MPI_MAX, min, e)
      call check(max .eq. size - 1, 'MPI_IN_PLACE')
      call MPI_GET_ADDRESS(MPI_BOTTOM, at, e)
      call check(at .eq. 0, 'MPI_BOTTOM')
#ifndef MPICH
      call check(MPI_AINT_ADD(at, at + 3) .eq. 3, 'MPI_AINT_ADD')
      call MPI_SIZEOF(z, max, e)
      call check(max .eq. 8, 'MPI_SIZEOF')
#endif
      call check(MPI_WTICK() .gt. 0 .and. PMPI_WTIME() .gt. 0, 'clocks')

      room = 7
      call MPI_BUFFER_ATTACH(room, 800, e)
      call MPI_BUFFER_DETACH(room, max, e)
      call check(max .eq. 800 .and. room(1) .eq. 7, 'a detached buffer')

      call keys()
      call removed()
      call MPI_FINALIZE(e)
      end
