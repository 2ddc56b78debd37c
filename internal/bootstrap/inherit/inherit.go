// Package inherit takes over the sockets that a launcher hands to a rank.
package inherit

import (
	"fmt"
	"os"
	"strconv"
	"syscall"
)

// Socket returns the socket whose descriptor the environment variable names, or
// nil if it is unset. The variable and the socket are then hidden from child
// processes, which are not ranks. A nonblocking socket occupies no thread while
// it waits, and a blocking one needs no second thread to hand it a reply.
func Socket(variable string, nonblocking bool) (*os.File, error) {
	value := os.Getenv(variable)
	if value == "" {
		return nil, nil
	}
	fd, err := strconv.Atoi(value)
	if err == nil {
		_, err = syscall.GetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_TYPE)
	}
	if err == nil {
		err = syscall.SetNonblock(fd, nonblocking)
	}
	if err != nil {
		return nil, fmt.Errorf("%s=%s is not the launcher's socket; did a wrapper close it? (%w)", variable, value, err)
	}
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), variable), os.Unsetenv(variable)
}
