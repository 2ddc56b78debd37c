package shmem

import (
	"errors"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/memory/vm"
	"github.com/covey-mpi/covey/internal/transport/network"
)

// A File is shared memory that every process which has joined it can map.
type File struct {
	fd       int
	size     int
	listener *net.UnixListener // of the process that made the file
}

// joinLimit bounds the wait for the process that makes the file.
const joinLimit = time.Minute

// Join returns the file called name. The first process of this user and network
// namespace to ask makes it, and hands it to the others until it calls [File.Seal].
// It has size bytes, or as many as that process's limit on file size allows, and never grows.
func Join(name string, size int) (*File, error) {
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

func create(listener *net.UnixListener, size int) (*File, error) {
	fd, err := unix.MemfdCreate("covey", unix.MFD_CLOEXEC)
	if err != nil {
		listener.Close()
		return nil, os.NewSyscallError("memfd_create", err)
	}
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_FSIZE, &limit) == nil {
		size = int(min(uint64(size), limit.Cur)) // One byte more would raise SIGXFSZ.
	}
	f := &File{fd, size, listener}
	if err := unix.Ftruncate(fd, int64(size)); err != nil {
		f.Close()
		return nil, os.NewSyscallError("ftruncate", err)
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
			return adopt(fds[0])
		}
	}
	return nil, errors.New("no descriptor of the shared memory arrived")
}

func adopt(fd int) (*File, error) {
	var status unix.Stat_t
	if err := unix.Fstat(fd, &status); err != nil {
		return nil, errors.Join(os.NewSyscallError("fstat", err), unix.Close(fd))
	}
	return &File{fd: fd, size: int(status.Size)}, nil
}

// Size returns the length of the file.
func (f *File) Size() int { return f.size }

// discard zeroes a part of the file by giving its pages back. MADV_REMOVE would do
// the same, but qemu-user ignores that and reports success.
func (f *File) discard(offset, length int) bool {
	return unix.Fallocate(f.fd, unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, int64(offset), int64(length)) == nil
}

// mapPages maps a part of the file at a multiple of align.
func (f *File) mapPages(offset, length, align int) ([]byte, error) {
	data, err := vm.Shared(f.fd, offset, length, align)
	if err == nil {
		omitFromCore(data)
	}
	return data, err
}

// omitFromCore keeps a core dump from filling in every page of sparse shared memory.
func omitFromCore(data []byte) { _ = unix.Madvise(data, unix.MADV_DONTDUMP) }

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
