package datatype

import "unsafe"

// The kernels copy byte arrays, which the compiler moves in registers at any alignment.

// copyStrided copies count blocks of the given size, which is not 0.
//
//go:nocheckptr
func copyStrided(dst unsafe.Pointer, dstStride int, src unsafe.Pointer, srcStride, size, count int) {
	switch {
	case size == 8:
		copyEach[[8]byte](dst, dstStride, src, srcStride, count)
	case size == 4:
		copyEach[[4]byte](dst, dstStride, src, srcStride, count)
	case size == 16:
		copyEach[[16]byte](dst, dstStride, src, srcStride, count)
	case size == 1:
		copyEach[[1]byte](dst, dstStride, src, srcStride, count)
	case size < 4:
		copyEnds[[2]byte](dst, dstStride, src, srcStride, size, count)
	case size < 8:
		copyEnds[[4]byte](dst, dstStride, src, srcStride, size, count)
	case size < 16:
		copyEnds[[8]byte](dst, dstStride, src, srcStride, size, count)
	case size <= 32:
		copyEnds[[16]byte](dst, dstStride, src, srcStride, size, count)
	default:
		for i := range count {
			copy(unsafe.Slice((*byte)(unsafe.Add(dst, i*dstStride)), size), unsafe.Slice((*byte)(unsafe.Add(src, i*srcStride)), size))
		}
	}
}

// copyEach copies blocks of type B.
//
//go:nocheckptr
func copyEach[B any](dst unsafe.Pointer, dstStride int, src unsafe.Pointer, srcStride, count int) {
	// The pointers advance only while there is another block to point at.
	for ; count > 4; count -= 4 {
		dst2, src2 := unsafe.Add(dst, 2*dstStride), unsafe.Add(src, 2*srcStride)
		*(*B)(dst) = *(*B)(src)
		*(*B)(unsafe.Add(dst, dstStride)) = *(*B)(unsafe.Add(src, srcStride))
		*(*B)(dst2) = *(*B)(src2)
		*(*B)(unsafe.Add(dst2, dstStride)) = *(*B)(unsafe.Add(src2, srcStride))
		dst, src = unsafe.Add(dst2, 2*dstStride), unsafe.Add(src2, 2*srcStride)
	}
	for i := range count {
		*(*B)(unsafe.Add(dst, i*dstStride)) = *(*B)(unsafe.Add(src, i*srcStride))
	}
}

// copyEnds copies blocks of between one and two B as their first and last B.
//
//go:nocheckptr
func copyEnds[B any](dst unsafe.Pointer, dstStride int, src unsafe.Pointer, srcStride, size, count int) {
	var block B
	last := size - int(unsafe.Sizeof(block))
	for d, s := 0, 0; count > 0; d, s, count = d+dstStride, s+srcStride, count-1 {
		to, from := unsafe.Add(dst, d), unsafe.Add(src, s)
		*(*B)(to) = *(*B)(from)
		*(*B)(unsafe.Add(to, last)) = *(*B)(unsafe.Add(from, last))
	}
}

// moveWords moves one B at each place, counted from first.
//
//go:nocheckptr
func moveWords[B any](first, packed unsafe.Pointer, places []int32, way direction) {
	words := unsafe.Slice((*B)(packed), len(places))
	if way == gather {
		for i, at := range places {
			words[i] = *(*B)(unsafe.Add(first, at))
		}
		return
	}
	for i, at := range places {
		*(*B)(unsafe.Add(first, at)) = words[i]
	}
}
