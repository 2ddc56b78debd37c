package reduce

import (
	"unsafe"

	"github.com/covey-mpi/covey/internal/datatype"
)

//go:generate go run ./kernelgen

// A Kernel is a predefined operation on plain integers or floats. It is reached by direct
// calls alone, on a small stack, so the fast paths can run it without the Go runtime.
type Kernel uint16

func (k Kernel) code() Code          { return Code(k >> 8) }
func (k Kernel) kind() datatype.Kind { return datatype.Kind(k & 0xff) }

// kernelOf takes a kind from computedAs, and returns zero if it has no kernel.
func kernelOf(code Code, kind datatype.Kind) Kernel {
	switch kind {
	case datatype.Float32, datatype.Float64:
		if code > Max {
			return 0
		}
	case datatype.Int8, datatype.Int16, datatype.Int32, datatype.Int64,
		datatype.Uint8, datatype.Uint16, datatype.Uint32, datatype.Uint64:
	default:
		return 0
	}
	return Kernel(code)<<8 | Kernel(kind)
}

// An instructionSet names the SIMD routines of one kind of processor. Each takes a
// positive multiple of block bytes.
type instructionSet uint8

const scalar instructionSet = 0

const block = 64

var fastest = instructionSets()[0]

// Apply is [Op.Apply] on three buffers of n bytes each.
//
//direct:nosplit
func (k Kernel) Apply(dst, left, right unsafe.Pointer, n int) { k.apply(fastest, dst, left, right, n) }

// loop returns k as the Apply of an Op.
func (k Kernel) loop(set instructionSet) loop {
	return func(dst, left, right []byte) {
		if n := len(dst); n > 0 {
			_, _ = left[n-1], right[n-1]
			k.apply(set, unsafe.Pointer(&dst[0]), unsafe.Pointer(&left[0]), unsafe.Pointer(&right[0]), n)
		}
	}
}

//direct:nosplit
func (k Kernel) apply(set instructionSet, dst, left, right unsafe.Pointer, n int) {
	if whole := n &^ (block - 1); whole > 0 && k.simd(set, dst, left, right, whole) {
		if showToRaceDetector(dst, left, right, whole); whole == n {
			return
		}
		dst, left, right, n = unsafe.Add(dst, whole), unsafe.Add(left, whole), unsafe.Add(right, whole), n-whole
	}
	code, kind := k.code(), k.kind()
	if code > Max {
		switch kind {
		case datatype.Uint8:
			logic[uint8](code, dst, left, right, n)
		case datatype.Uint16:
			logic[uint16](code, dst, left, right, n)
		case datatype.Uint32:
			logic[uint32](code, dst, left, right, n)
		case datatype.Uint64:
			logic[uint64](code, dst, left, right, n)
		}
		return
	}
	switch kind {
	case datatype.Float64:
		arithmetic[float64](code, dst, left, right, n)
	case datatype.Float32:
		arithmetic[float32](code, dst, left, right, n)
	case datatype.Int8:
		arithmetic[int8](code, dst, left, right, n)
	case datatype.Int16:
		arithmetic[int16](code, dst, left, right, n)
	case datatype.Int32:
		arithmetic[int32](code, dst, left, right, n)
	case datatype.Int64:
		arithmetic[int64](code, dst, left, right, n)
	case datatype.Uint8:
		arithmetic[uint8](code, dst, left, right, n)
	case datatype.Uint16:
		arithmetic[uint16](code, dst, left, right, n)
	case datatype.Uint32:
		arithmetic[uint32](code, dst, left, right, n)
	case datatype.Uint64:
		arithmetic[uint64](code, dst, left, right, n)
	}
}

// The loops below touch only whole elements within the n bytes, at any alignment.

//direct:nosplit
func arithmetic[T ordered](code Code, dst, left, right unsafe.Pointer, n int) {
	size := int(unsafe.Sizeof(T(0)))
	switch n -= size; code {
	case Sum:
		for i := 0; i <= n; i += size {
			*(*T)(unsafe.Add(dst, i)) = *(*T)(unsafe.Add(left, i)) + *(*T)(unsafe.Add(right, i))
		}
	case Prod:
		for i := 0; i <= n; i += size {
			*(*T)(unsafe.Add(dst, i)) = *(*T)(unsafe.Add(left, i)) * *(*T)(unsafe.Add(right, i))
		}
	case Min:
		for i := 0; i <= n; i += size {
			*(*T)(unsafe.Add(dst, i)) = min(*(*T)(unsafe.Add(left, i)), *(*T)(unsafe.Add(right, i)))
		}
	case Max:
		for i := 0; i <= n; i += size {
			*(*T)(unsafe.Add(dst, i)) = max(*(*T)(unsafe.Add(left, i)), *(*T)(unsafe.Add(right, i)))
		}
	}
}

//direct:nosplit
func logic[T uint8 | uint16 | uint32 | uint64](code Code, dst, left, right unsafe.Pointer, n int) {
	size := int(unsafe.Sizeof(T(0)))
	for i := 0; i+size <= n; i += size {
		l, r := *(*T)(unsafe.Add(left, i)), *(*T)(unsafe.Add(right, i))
		if code <= LogicalXor {
			l, r = T(truth(l != 0)), T(truth(r != 0))
		}
		switch code {
		case LogicalAnd, BitAnd:
			l &= r
		case LogicalOr, BitOr:
			l |= r
		default:
			l ^= r
		}
		*(*T)(unsafe.Add(dst, i)) = l
	}
}
