! What the test programs share, in either source form. Their first
! argument is an empty directory.
      subroutine check(ok, what)
      logical ok
      character(*) what
      if (ok) return
      print *, 'failed: ', what
      stop 1
      end
