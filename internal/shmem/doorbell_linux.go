package shmem

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// A Doorbell wakes a process. It is a datagram socket, so it sleeps in Go's
// poller beside everything else, and can be rung by name with no set-up.
type Doorbell struct {
	in  *os.File
	out int // kept out of the poller, which every datagram sent would wake
}

func datagramSocket() (int, error) {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	return fd, os.NewSyscallError("socket", err)
}

// NewDoorbell returns the doorbell called name.
func NewDoorbell(name string) (*Doorbell, error) {
	out, err := datagramSocket()
	if err != nil {
		return nil, err
	}
	in, err := datagramSocket()
	if err != nil {
		return nil, errors.Join(err, unix.Close(out))
	}
	d := &Doorbell{os.NewFile(uintptr(in), "doorbell"), out}
	if err := unix.Bind(in, &unix.SockaddrUnix{Name: "@" + name}); err != nil {
		return nil, errors.Join(os.NewSyscallError("bind", err), d.Close())
	}
	return d, nil
}

// Answer calls f after each ring, until the doorbell is closed.
func (d *Doorbell) Answer(f func()) {
	var ring [1]byte
	for {
		if _, err := d.in.Read(ring[:]); errors.Is(err, os.ErrClosed) {
			return
		}
		f()
	}
}

// Ring rings the doorbell called name, if its process still lives.
func (d *Doorbell) Ring(name string) {
	if !errors.Is(ring(d.out, name), unix.EAGAIN) {
		return
	}
	// Either that doorbell has rings enough, or this socket's buffer is taken up by
	// rings that others have yet to answer. A new socket can only meet the first.
	if fd, err := datagramSocket(); err == nil {
		_ = ring(fd, name)
		unix.Close(fd)
	}
}

func ring(fd int, name string) error {
	return unix.Sendto(fd, []byte{0}, 0, &unix.SockaddrUnix{Name: "@" + name})
}

// Close closes the doorbell.
func (d *Doorbell) Close() error { return errors.Join(d.in.Close(), unix.Close(d.out)) }
