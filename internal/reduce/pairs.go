package reduce

import (
	"unsafe"

	"github.com/covey-mpi/covey/internal/datatype"
)

// locate returns MinLoc or MaxLoc on pairs of unit bytes, with the value first
// and the index at indexAt. A NaN wins, and equal values go to the lower index.
func locate[V, I ordered](code Code, indexAt, unit int) loop {
	return func(dst, left, right []byte) {
		_, _ = left[len(dst):], right[len(dst):]
		for at := 0; at+unit <= len(dst); at += unit {
			// Each pointer is to a whole pair, inside a buffer whose length was checked.
			d, l, r := unsafe.Pointer(&dst[at]), unsafe.Pointer(&left[at]), unsafe.Pointer(&right[at])
			value, index := *(*V)(l), *(*I)(unsafe.Add(l, indexAt))
			rival, rivalIndex := *(*V)(r), *(*I)(unsafe.Add(r, indexAt))
			rivalWins := rivalIndex < index
			switch {
			case rival < value:
				rivalWins = code == MinLoc
			case rival > value:
				rivalWins = code == MaxLoc
			case isNaN(rival) != isNaN(value):
				rivalWins = isNaN(rival)
			}
			if rivalWins {
				value, index = rival, rivalIndex
			}
			*(*V)(d), *(*I)(unsafe.Add(d, indexAt)) = value, index
		}
	}
}

func isNaN[T ordered](x T) bool { return x != x }

func packedPairs[V, I ordered](code Code) (unit int, apply loop) {
	unit = sizeOf[V]() + sizeOf[I]()
	return unit, locate[V, I](code, sizeOf[V](), unit)
}

// goPairs is for a Go struct of a V and an int, which travels with its padding.
func goPairs[V ordered](code Code) (unit int, apply loop) {
	var pair struct {
		value V
		index int
	}
	unit = int(unsafe.Sizeof(pair))
	return unit, locate[V, int](code, int(unsafe.Offsetof(pair.index)), unit)
}

func pairLoop(code Code, kind datatype.Kind) (unit int, apply loop) {
	switch kind {
	case datatype.Float32Int32:
		return packedPairs[float32, int32](code)
	case datatype.Float64Int32:
		return packedPairs[float64, int32](code)
	case datatype.Int64Int32:
		return packedPairs[int64, int32](code)
	case datatype.Int32Int32:
		return packedPairs[int32, int32](code)
	case datatype.Int16Int32:
		return packedPairs[int16, int32](code)
	case datatype.Float32Float32:
		return packedPairs[float32, float32](code)
	case datatype.Float64Float64:
		return packedPairs[float64, float64](code)
	case datatype.Int8:
		return goPairs[int8](code)
	case datatype.Int16:
		return goPairs[int16](code)
	case datatype.Int32:
		return goPairs[int32](code)
	case datatype.Int64:
		return goPairs[int64](code)
	case datatype.Uint8:
		return goPairs[uint8](code)
	case datatype.Uint16:
		return goPairs[uint16](code)
	case datatype.Uint32:
		return goPairs[uint32](code)
	case datatype.Uint64:
		return goPairs[uint64](code)
	case datatype.Float32:
		return goPairs[float32](code)
	case datatype.Float64:
		return goPairs[float64](code)
	}
	return 0, nil
}
