package rma

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/covey-mpi/covey/internal/core/window"
	"github.com/covey-mpi/covey/internal/datatype"
)

// A target's layout travels whole with each piece of an access, if it is short to
// describe. Otherwise each piece lists only its own runs, so that neither side needs
// memory in proportion to the layout.
const (
	// longestLayout is in the units of [datatype.Type.DescribedWithin].
	longestLayout = 16 << 10
	// runListPiece is the length of a piece that lists its runs.
	runListPiece = 32 << 10
)

// appendRuns lists the runs of length bytes of a target buffer, after the first skip: for
// each, its distance from the end of the last, and its length.
func appendRuns(list []byte, p TargetBuffer, skip, length int) []byte {
	end := 0
	for at, n := range (datatype.Buffer{Type: p.Type}).Runs(skip, length) {
		list = binary.AppendUvarint(binary.AppendVarint(list, int64(at-end)), uint64(n))
		end = at + n
	}
	return list
}

// A runList is a decoded list of runs, which lie between low and high and hold size bytes.
type runList struct {
	runs            []run
	low, high, size int
}

type run struct{ at, length int }

// maxDistance is beyond any address, and keeps sums from overflowing.
const maxDistance = 1 << 61

// parse is the reverse of appendRuns, and reports whether the list is sound.
func (l *runList) parse(list []byte) bool {
	*l = runList{runs: l.runs[:0], low: math.MaxInt, high: math.MinInt}
	for end := 0; len(list) > 0; {
		gap, first := binary.Varint(list)
		length, second := binary.Uvarint(list[max(first, 0):])
		at := end + int(gap)
		if first <= 0 || second <= 0 || length > maxPiece || at < -maxDistance || at > maxDistance {
			return false
		}
		list, end = list[first+second:], at+int(length)
		l.runs = append(l.runs, run{at, int(length)})
		l.low, l.high, l.size = min(l.low, at), max(l.high, end), l.size+int(length)
	}
	return l.size > 0
}

func (l *runList) all(yield func(at, length int) bool) {
	for _, r := range l.runs {
		if !yield(r.at, r.length) {
			return
		}
	}
}

// memory returns a run that [regions.resolveRuns] has found at base. It may lie in
// another allocation than base, which the pointer checks of -race would forbid.
//
//go:nocheckptr
func (r run) memory(base unsafe.Pointer) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(base, r.at)), r.length)
}

func (l *runList) gather(packed []byte, base unsafe.Pointer) {
	for _, r := range l.runs {
		window.Copy(packed[:r.length], r.memory(base))
		packed = packed[r.length:]
	}
}

func (l *runList) scatter(packed []byte, base unsafe.Pointer) {
	for _, r := range l.runs {
		window.Copy(r.memory(base), packed[:r.length])
		packed = packed[r.length:]
	}
}
