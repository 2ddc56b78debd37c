package shmem

import (
	"bytes"
	"os"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Promoter gives huge pages to private memory that long messages keep passing through.
// The kernel's copy pins every page, and is three times as quick with few of them.
// The program sees no change, but that a region's untouched pages take memory.
type Promoter struct {
	regions [64]struct {
		start uintptr
		moved int
		huge  bool
	}
	// took is how long the last promotion took. A region earns its own with copies that take longer.
	took time.Duration
}

const (
	regionSize         = 2 << 20
	leastCost          = 2 * time.Millisecond
	bytesPerNanosecond = 64 // more than any copy moves
)

// hugePagesAllowed heeds the administrator, whom MADV_COLLAPSE would overrule.
var hugePagesAllowed = sync.OnceValue(func() bool {
	mode, err := os.ReadFile("/sys/kernel/mm/transparent_hugepage/enabled")
	return err == nil && !bytes.Contains(mode, []byte("[never]"))
})

// Note counts a copy to or from data, and reports whether all of it has been promoted.
func (p *Promoter) Note(data []byte) (huge bool) {
	huge = true
	first := uintptr(unsafe.Pointer(unsafe.SliceData(data)))
	end := first + uintptr(len(data))
	for start := first &^ (regionSize - 1); start < end; start += regionSize {
		r := &p.regions[uint64(start/regionSize)*0x9e3779b97f4a7c15>>32%uint64(len(p.regions))]
		if r.start != start {
			r.start, r.moved, r.huge = start, 0, false
		}
		if r.moved += int(min(end, start+regionSize) - max(first, start)); r.moved >= int(max(p.took, leastCost))*bytesPerNanosecond {
			r.moved, r.huge = 0, p.promote(start)
		}
		huge = huge && r.huge
	}
	return huge
}

func (p *Promoter) promote(start uintptr) bool {
	if !hugePagesAllowed() {
		return false
	}
	began := time.Now()
	// It is only advice. It fails if the region is not all of one mapping, or if memory is short.
	_, _, errno := unix.Syscall(unix.SYS_MADVISE, start, regionSize, unix.MADV_COLLAPSE)
	p.took = max(time.Since(began), p.took-p.took/8)
	return errno == 0
}
