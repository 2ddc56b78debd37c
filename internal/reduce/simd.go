package reduce

import "github.com/covey-mpi/covey/internal/datatype"

//go:generate go run ./kernelgen

// block is the number of bytes that a kernel takes at a time.
const block = 64

// An instructionSet lists the kernels for one kind of processor. Each takes a
// positive multiple of block bytes.
type instructionSet []struct {
	code   Code
	kind   datatype.Kind
	kernel func(dst, left, right *byte, n int)
}

// accelerate returns plain, with whole blocks handed to a kernel if s has one.
func (s instructionSet) accelerate(code Code, kind datatype.Kind, plain loop) loop {
	for _, entry := range s {
		if entry.code != code || entry.kind != kind {
			continue
		}
		kernel := entry.kernel
		return func(dst, left, right []byte) {
			if n := len(dst) &^ (block - 1); n > 0 {
				tail, leftTail, rightTail := dst[n:], left[n:], right[n:]
				showToRaceDetector(dst[:n], left[:n], right[:n])
				kernel(&dst[0], &left[0], &right[0], n)
				if len(tail) == 0 {
					return
				}
				dst, left, right = tail, leftTail, rightTail
			}
			plain(dst, left, right)
		}
	}
	return plain
}
