package tcp

import "golang.org/x/sys/unix"

func (s *socket) send(first, second []byte) (int, error) {
	return unix.Writev(s.fd, [][]byte{first, second})
}

func (s *socket) receive(first, second []byte) (int, error) {
	return unix.Readv(s.fd, [][]byte{first, second})
}

func (s *socket) tune() { s.set(unix.SOL_SOCKET, unix.SO_NOSIGPIPE, 1) }

// setCork does nothing, since clearing TCP_NOPUSH does not send what is held.
func (s *socket) setCork(bool) {}

func (s *socket) queuedOutput() int {
	n, _ := unix.GetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_NWRITE)
	return n
}
