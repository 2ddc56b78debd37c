package job

import (
	"time"

	"golang.org/x/sys/unix"
)

// awaitOutputRead waits, for at most a second, until the launcher has read what this process has
// written to its pipes. Hydra drops what it has not read when it hears of an abort.
func awaitOutputRead() {
	for deadline := time.Now().Add(time.Second); (unread(unix.Stdout) || unread(unix.Stderr)) && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
}

func unread(fd int) bool {
	var file unix.Stat_t
	if unix.Fstat(fd, &file) != nil || file.Mode&unix.S_IFMT != unix.S_IFIFO {
		return false
	}
	n, err := unix.IoctlGetUint32(fd, unix.TIOCINQ)
	return err == nil && n > 0
}
