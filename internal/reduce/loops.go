package reduce

import "unsafe"

// A loop is the Apply of an Op.
type loop = func(dst, left, right []byte)

type (
	integer interface {
		int | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
	}
	float   interface{ float32 | float64 }
	ordered interface{ integer | float }
)

func sizeOf[T any]() int {
	var element T
	return int(unsafe.Sizeof(element))
}

// operands views three buffers as equally many elements, after checking that
// they are long enough. T holds no pointers, and Go's processors load unaligned values.
func operands[T any](dst, left, right []byte) (d, l, r []T) {
	var element T
	n := uintptr(len(dst)) / max(unsafe.Sizeof(element), 1)
	if n == 0 { // An empty tail may point too near the end of its memory to hold a T.
		return nil, nil, nil
	}
	_, _ = left[len(dst):], right[len(dst):]
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(dst))), n),
		unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(left))), n),
		unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(right))), n)
}

// loopOf costs a call for each element, which a [Kernel] avoids.
func loopOf[T any](f func(left, right T) T) loop {
	return func(dst, left, right []byte) {
		d, l, r := operands[T](dst, left, right)
		for i := range d {
			d[i] = f(l[i], r[i])
		}
	}
}

func complexProd[T float](dst, left, right []byte) {
	d, l, r := operands[[2]T](dst, left, right)
	for i := range d {
		a, b, x, y := l[i][0], l[i][1], r[i][0], r[i][1]
		d[i][0], d[i][1] = T(a*x)-T(b*y), T(a*y)+T(b*x) //nolint:unconvert // They forbid the compiler to fuse.
	}
}

func truth(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

func replace(dst, _, right []byte) { copy(dst, right[:len(dst)]) }
func keep(dst, left, _ []byte)     { copy(dst, left[:len(dst)]) }
