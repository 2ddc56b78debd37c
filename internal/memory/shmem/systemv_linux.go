package shmem

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/memory/heap"
	"github.com/covey-mpi/covey/internal/memory/vm"
)

// System V segments are not subject to the limit on file size. Each is marked for
// removal at once, so it vanishes with its last mapping; Linux lets others attach it until then.

// shmNoReserve is SHM_NORESERVE: only the pages that are touched are accounted for.
const shmNoReserve = 0o10000

// newSystemV is a [heap.Source].
func newSystemV(length, align int) (heap.Mapping, error) {
	if length > maxSystemV {
		return heap.Mapping{}, os.NewSyscallError("shmget", unix.EINVAL)
	}
	id, err := unix.SysvShmGet(unix.IPC_PRIVATE, length, unix.IPC_CREAT|shmNoReserve|0o600)
	if err != nil {
		return heap.Mapping{}, os.NewSyscallError("shmget", err)
	}
	data, err := attach(id, 0, length, align)
	_, _ = unix.SysvShmCtl(id, unix.IPC_RMID, nil) // Its maker always may.
	return heap.Mapping{
		Data: data, Ref: uint64(systemVRef(id)), Unmap: func() { vm.Unmap(data) },
		Discard: func(pages []byte) bool {
			_ = unix.Madvise(pages, unix.MADV_REMOVE)
			return false // qemu-user reports success, and leaves the pages as they were.
		},
	}, err
}

var errSegmentGone = errclass.ProcFailed.Errorf("a neighbour has ended, and its shared memory with it")

// attach maps what a segment has of length bytes at offset, at a multiple of align.
func attach(id, offset, length, align int) ([]byte, error) {
	whole, err := unix.SysvShmAttach(id, 0, 0)
	if errors.Is(err, unix.EINVAL) || errors.Is(err, unix.EIDRM) {
		return nil, errSegmentGone
	} else if err != nil {
		return nil, vm.Explain(os.NewSyscallError("shmat", err))
	}
	data := vm.Trim(whole, offset, min(length, len(whole)-offset))
	if omitFromCore(data); align <= vm.PageSize {
		return data, nil
	}
	place, err := vm.Reserve(len(data), align)
	if err == nil {
		n := uintptr(len(data))
		_, err = unix.MremapPtr(unsafe.Pointer(&data[0]), n, unsafe.Pointer(&place[0]), n, unix.MREMAP_MAYMOVE|unix.MREMAP_FIXED)
	}
	if err != nil {
		vm.Unmap(data)
		vm.Unmap(place)
		return nil, err
	}
	return place, nil
}

// IPCNamespace identifies the set of System V segments that this process sees. It is never 0.
func IPCNamespace() uint64 {
	var status unix.Stat_t
	_ = unix.Stat("/proc/self/ns/ipc", &status) // Without /proc, all are taken to be in one.
	return status.Ino + 1
}
