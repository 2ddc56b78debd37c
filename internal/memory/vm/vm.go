// Package vm maps memory, and knows how much address space the process has left.
package vm

import (
	"fmt"
	"math"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// PageSize divides the address, length and offset of every mapping.
var PageSize = os.Getpagesize()

// RoundUp returns the first multiple of unit, a power of two, that is at least n.
func RoundUp(n, unit int) int { return (n + unit - 1) &^ (unit - 1) }

// Address returns where data starts.
func Address(data []byte) int { return int(uintptr(start(data))) }

func start(data []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(data)) }

const (
	readWrite = unix.PROT_READ | unix.PROT_WRITE
	private   = unix.MAP_PRIVATE | unix.MAP_ANON
)

func mmap(at unsafe.Pointer, length, access, flags, fd, offset int) ([]byte, error) {
	first, err := unix.MmapPtr(fd, int64(offset), at, uintptr(length), access, flags)
	if err != nil {
		return nil, Explain(os.NewSyscallError("mmap", err))
	}
	return unsafe.Slice((*byte)(first), length), nil
}

// aligned is mmap at a multiple of align.
func aligned(length, align, access, flags, fd, offset int) ([]byte, error) {
	if align <= PageSize {
		return mmap(nil, length, access, flags, fd, offset)
	}
	place, err := Reserve(length, align)
	if err != nil {
		return nil, err
	}
	data, err := mmap(start(place), length, access, flags|unix.MAP_FIXED, fd, offset)
	if err != nil {
		Unmap(place)
	}
	return data, err
}

// Reserve returns address space at a multiple of align, for a mapping to replace.
func Reserve(length, align int) ([]byte, error) {
	around, err := mmap(nil, length+align, unix.PROT_NONE, private, -1, 0)
	if err != nil {
		return nil, err
	}
	return Trim(around, -Address(around)&(align-1), length), nil
}

// Private maps zeroed memory at a multiple of align.
func Private(length, align int) ([]byte, error) {
	return aligned(length, align, readWrite, private, -1, 0)
}

// Shared maps a part of a file at a multiple of align.
func Shared(fd, offset, length, align int) ([]byte, error) {
	return aligned(length, align, readWrite, unix.MAP_SHARED, fd, offset)
}

// Renew replaces pages from [Private] with untouched ones, and reports whether it could.
// MADV_DONTNEED would zero them only on Linux.
func Renew(pages []byte) bool {
	_, err := mmap(start(pages), len(pages), readWrite, private|unix.MAP_FIXED, -1, 0)
	return err == nil
}

// Trim unmaps all of a mapping but the length bytes at offset, and returns those.
func Trim(mapping []byte, offset, length int) []byte {
	Unmap(mapping[:offset])
	Unmap(mapping[offset+length:])
	return mapping[offset:][:length:length]
}

// Unmap unmaps whole pages.
func Unmap(pages []byte) {
	if len(pages) > 0 {
		_ = unix.MunmapPtr(start(pages), uintptr(len(pages))) // They would only stay mapped.
	}
}

// Unlimited is the result of [Limit] and [Room] if no limit is set.
const Unlimited = math.MaxInt

// Limit returns the most address space that the process may use.
func Limit() int {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &limit) != nil {
		return Unlimited
	}
	return int(min(limit.Cur, Unlimited))
}

const (
	// runtimeReserve lets Go's heap grow by one arena. The runtime ends the process if it cannot.
	runtimeReserve = 64<<20 + Small
	// Small is what may be mapped beyond [Room], so that communication goes on.
	Small = 16 << 20
)

// Room returns how much more may be mapped, with enough left for the Go runtime.
func Room() int {
	limit := Limit()
	if limit == Unlimited {
		return Unlimited
	}
	pages := 0 // Where there is no /proc, mmap is the judge.
	if usage, err := os.ReadFile("/proc/self/statm"); err == nil {
		_, _ = fmt.Sscan(string(usage), &pages)
	}
	return max(limit-pages*PageSize-runtimeReserve, 0)
}

// NeedRoom returns an error if length is not within [Room].
func NeedRoom(length int) error {
	if room := Room(); length > room {
		return Explain(fmt.Errorf("only %d bytes are left", room))
	}
	return nil
}

// Explain adds the limit, if there is one, to the error of a mapping.
func Explain(err error) error {
	if limit := Limit(); limit != Unlimited {
		return fmt.Errorf("%w, under a limit of %d MiB on address space (ulimit -v)", err, limit>>20)
	}
	return err
}
