package shmem

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Doorbell wakes a process. It is a datagram socket, so it sleeps in Go's
// poller beside everything else, and can be rung by name with no set-up.
type Doorbell struct {
	in     *os.File
	family unix.RawSockaddrUnix // the address, but for the number at its end
	out    int                  // kept out of the poller, which every datagram sent would wake
}

func datagramSocket() (int, error) {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	return fd, os.NewSyscallError("socket", err)
}

// NewDoorbell returns the doorbell with a number in the family called name.
func NewDoorbell(name string, number int) (*Doorbell, error) {
	out, err := datagramSocket()
	if err != nil {
		return nil, err
	}
	in, err := datagramSocket()
	if err != nil {
		return nil, errors.Join(err, unix.Close(out))
	}
	d := &Doorbell{os.NewFile(uintptr(in), "doorbell"), unix.RawSockaddrUnix{Family: unix.AF_UNIX}, out}
	for i := range name {
		d.family.Path[1+i] = int8(name[i]) // The leading zero makes it abstract.
	}
	address := d.address(number)
	if _, _, errno := unix.RawSyscall(unix.SYS_BIND, uintptr(in), uintptr(unsafe.Pointer(&address)), unix.SizeofSockaddrUnix); errno != 0 {
		return nil, errors.Join(os.NewSyscallError("bind", errno), d.Close())
	}
	return d, nil
}

// address is raw so that ringing allocates nothing.
func (d *Doorbell) address(number int) unix.RawSockaddrUnix {
	address := d.family
	for i := len(address.Path) - 1; number > 0; i, number = i-1, number/10 {
		address.Path[i] = int8('0' + number%10)
	}
	return address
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

// Ring rings another doorbell of the family, and reports false if that has been closed.
func (d *Doorbell) Ring(number int) (open bool) {
	if errno := d.ring(d.out, number); errno != unix.EAGAIN {
		return errno != unix.ECONNREFUSED
	}
	// Either that doorbell's queue is full, which is fine, or this socket's buffer is full of
	// rings that others have yet to answer. A new socket rules out the second.
	fd, err := datagramSocket()
	if err != nil {
		return true
	}
	defer unix.Close(fd)
	return d.ring(fd, number) != unix.ECONNREFUSED
}

func (d *Doorbell) ring(fd, number int) unix.Errno {
	var ring byte
	address := d.address(number)
	_, _, errno := unix.RawSyscall6(unix.SYS_SENDTO, uintptr(fd), uintptr(unsafe.Pointer(&ring)), 1, 0,
		uintptr(unsafe.Pointer(&address)), unix.SizeofSockaddrUnix)
	return errno
}

// Close closes the doorbell.
func (d *Doorbell) Close() error { return errors.Join(d.in.Close(), unix.Close(d.out)) }
