package network

import (
	"errors"
	"fmt"
	"net"
	"os"
)

// CheckUser returns an error unless the process at the other end is this user's.
// It guards an abstract socket, which has no permissions of its own.
func CheckUser(conn *net.UnixConn) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var user int
	if failed := raw.Control(func(fd uintptr) { user, err = peerUser(int(fd)) }); failed != nil || err != nil {
		return errors.Join(failed, err)
	}
	if user != os.Geteuid() {
		return fmt.Errorf("the other end of the socket belongs to user %d", user)
	}
	return nil
}
