package tcp

import (
	"errors"
	"net"

	"golang.org/x/sys/unix"
)

// ErrClosed is the cause of a loss when the peer has finalised or ended.
var ErrClosed = errors.New("the peer closed it")

// A wire moves a connection's bytes, in the clear or through TLS. No call
// blocks: a count of 0 means "not now".
type wire interface {
	// write sends a prefix of first followed by second.
	write(first, second []byte) (int, error)
	// read fills a prefix of first followed by second. It returns an error
	// only with a count of 0.
	read(first, second []byte) (int, error)
	// unsent reports whether bytes that write took have yet to reach the
	// kernel. A write of nothing pushes them on.
	unsent() bool
	// unread reports whether read may have bytes that the kernel no longer has.
	unread() bool
}

// A socket is a connection that Go's netpoller knows nothing of. It is the wire
// of a plaintext link.
type socket struct {
	fd     int
	remote net.Addr
}

// detach returns conn's socket under a new descriptor. The caller closes conn.
func detach(conn net.Conn) (*socket, error) {
	raw, err := conn.(*net.TCPConn).SyscallConn()
	if err != nil {
		return nil, err
	}
	s := &socket{remote: conn.RemoteAddr()}
	errControl := raw.Control(func(fd uintptr) { s.fd, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	if err := errors.Join(errControl, err); err != nil {
		return nil, err
	}
	s.tune()
	return s, nil
}

func (s *socket) write(first, second []byte) (int, error) {
	if len(first)+len(second) == 0 {
		return 0, nil
	}
	return counted(s.send(first, second))
}

func (s *socket) read(first, second []byte) (int, error) {
	n, err := s.receive(first, second)
	if n == 0 && err == nil {
		return 0, ErrClosed
	}
	return counted(n, err)
}

func counted(n int, err error) (int, error) {
	switch errno, _ := err.(unix.Errno); { //nolint:errorlint // These are bare errnos, on the hot path.
	case err == nil:
		return n, nil
	case errno == unix.EAGAIN, errno == unix.EINTR, errno == unix.ENOBUFS:
		return 0, nil
	case errno == unix.ECONNRESET:
		return 0, ErrClosed
	}
	return 0, err
}

func (s *socket) unsent() bool { return false }
func (s *socket) unread() bool { return false }

// set sets an option. That fails only on a dead connection, which read reports.
func (s *socket) set(level, option, value int) { _ = unix.SetsockoptInt(s.fd, level, option, value) }

// drained throws input away, and reports whether a close would now lose no
// output. Input that meets a closed socket resets the connection.
func (s *socket) drained() bool {
	var scratch buffer
	defer scratch.discard()
	n, err := s.read(scratch.room(largeBuffer), nil)
	return err != nil || n == 0 && s.queuedOutput() == 0
}

// shutDown ends the output. Like set, it fails only on a dead connection.
func (s *socket) shutDown() { _ = unix.Shutdown(s.fd, unix.SHUT_WR) }

func (s *socket) close() { _ = unix.Close(s.fd) }
