! mpifort compiles this first. It fails under flags that give the default kinds sizes which MPI cannot follow.
subroutine check_kinds
  use, intrinsic :: iso_c_binding
  implicit none
  logical, parameter :: supported = storage_size(0) == 32 .and. storage_size(.true.) == 32 &
    .and. storage_size(0.0) <= 64 .and. storage_size(0d0) == 64 .and. storage_size(0.0_c_float) == 32 &
    .and. storage_size(c_null_ptr) == 64
  integer(merge(c_int, -1, supported)) :: flags_are_supported
end subroutine
