package shmem

import (
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/network"
)

// A File is shared memory that every process which has joined it can map.
type File struct {
	fd       int
	listener *net.UnixListener // of the process that made the file
}

// joinLimit bounds the wait for the process that makes the file.
const joinLimit = time.Minute

// Join returns the file called name, of at least size bytes. The first process of
// this user and network namespace to ask makes it, and hands it to the others
// until it calls [File.Seal].
func Join(name string, size int64) (*File, error) {
	address := &net.UnixAddr{Name: "@" + name, Net: "unix"}
	for deadline := time.Now().Add(joinLimit); ; time.Sleep(100 * time.Microsecond) {
		// Most processes find it made. A refusal means that nobody listens yet.
		f, err := request(address, deadline)
		if !errors.Is(err, unix.ECONNREFUSED) && !errors.Is(err, unix.EAGAIN) || time.Now().After(deadline) {
			return f, err
		}
		listener, err := net.ListenUnix("unix", address)
		if err == nil {
			return create(listener, size)
		}
		if !errors.Is(err, unix.EADDRINUSE) {
			return nil, err
		}
	}
}

func create(listener *net.UnixListener, size int64) (*File, error) {
	fd, err := unix.MemfdCreate("covey", unix.MFD_CLOEXEC)
	if err != nil {
		listener.Close()
		return nil, os.NewSyscallError("memfd_create", err)
	}
	f := &File{fd, listener}
	if err := f.extend(size); err != nil {
		f.Close()
		return nil, err
	}
	go hand(listener, fd)
	return f, nil
}

func hand(listener *net.UnixListener, fd int) {
	defer listener.Close()
	for {
		conn, err := listener.AcceptUnix()
		if err != nil {
			return
		}
		if network.CheckUser(conn) == nil {
			_, _, _ = conn.WriteMsgUnix([]byte{0}, unix.UnixRights(fd), nil) // The other end reports a failure.
		}
		conn.Close()
	}
}

func request(address *net.UnixAddr, deadline time.Time) (*File, error) {
	conn, err := net.DialUnix("unix", nil, address)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	if err := errors.Join(network.CheckUser(conn), conn.SetDeadline(deadline)); err != nil {
		return nil, err
	}
	rights := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := conn.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil {
		return nil, err
	}
	if messages, _ := unix.ParseSocketControlMessage(rights[:n]); len(messages) == 1 {
		if fds, _ := unix.ParseUnixRights(&messages[0]); len(fds) == 1 {
			return &File{fd: fds[0]}, nil
		}
	}
	return nil, errors.New("no descriptor of the shared memory arrived")
}

// extend makes the file at least size long. Unlike truncating, it never shrinks
// what another process has just extended.
func (f *File) extend(size int64) error {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_FSIZE, &limit) == nil && uint64(size) > limit.Cur {
		return fmt.Errorf("%d bytes of shared memory exceed the limit on file size (ulimit -f)", size)
	}
	for {
		// Older kernels give up on any signal, even one whose handler asks for a restart.
		if err := unix.Fallocate(f.fd, 0, size-1, 1); !errors.Is(err, unix.EINTR) {
			return os.NewSyscallError("fallocate", err)
		}
	}
}

// discard zeroes a part of the file by giving its pages back. MADV_REMOVE would do
// the same, but qemu-user ignores that and reports success.
func (f *File) discard(offset, length int64) error {
	return unix.Fallocate(f.fd, unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, length)
}

// Map maps a part of the file. It stays mapped for good.
func (f *File) Map(offset int64, length int) ([]byte, error) {
	data, err := unix.Mmap(f.fd, offset, length, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_NORESERVE)
	if err != nil {
		return nil, os.NewSyscallError("mmap", err)
	}
	// A core dump would fill in every page of the sparse file.
	_ = unix.Madvise(data, unix.MADV_DONTDUMP)
	return data, nil
}

// Seal stops handing out the file.
func (f *File) Seal() {
	if f.listener != nil {
		f.listener.Close()
	}
}

// Close closes the file. Its mappings stay.
func (f *File) Close() error {
	f.Seal()
	fd := f.fd
	f.fd = -1 // The heap outlives it, and must not reach the next file to get its number.
	return os.NewSyscallError("close", unix.Close(fd))
}
