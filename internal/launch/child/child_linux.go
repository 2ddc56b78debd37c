package child

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Attributes gives a child its own process group, and a signal when its parent dies.
func Attributes(orphaned syscall.Signal) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: orphaned}
}

// Tether has the kernel kill a whole process group when the other end of a pipe
// closes, as it does however this process dies. The group must hold the read
// end, lifeline, open, and nothing may be written to the pipe.
func Tether(lifeline *os.File, group int) error {
	for _, step := range [...][2]int{{unix.F_SETOWN, -group}, {unix.F_SETSIG, int(unix.SIGKILL)}, {unix.F_SETFL, unix.O_ASYNC}} {
		if _, err := unix.FcntlInt(lifeline.Fd(), step[0], step[1]); err != nil {
			return err
		}
	}
	return nil
}
