package tcp

import "golang.org/x/sys/unix"

func (s *socket) send(first, second []byte) (int, error) {
	return unix.Writev(s.fd, [][]byte{first, second})
}

func (s *socket) receive(first, second []byte) (int, error) {
	return unix.Readv(s.fd, [][]byte{first, second})
}

func (s *socket) tune() { s.set(unix.SOL_SOCKET, unix.SO_NOSIGPIPE, 1) }

// acknowledge has no counterpart here. The sender's watcher ends the wait.
func (s *socket) acknowledge() {}

func (s *socket) queuedOutput() int {
	n, _ := unix.GetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_NWRITE)
	return n
}
