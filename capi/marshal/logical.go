package marshal

import (
	"bytes"
	"math/bits"
	"sync/atomic"

	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/reduce"
)

// Booleans has the bytes of .TRUE. and .FALSE. for one size of LOGICAL.
type Booleans struct{ True, False []byte }

// UsualBooleans returns 1 and 0, which the reductions' own kernels give.
func UsualBooleans(size int) Booleans {
	b := Booleans{make([]byte, size), make([]byte, size)}
	b.True[0] = 1
	return b
}

// unusualBooleans has those that are not 1 and 0, by the logarithm of their size.
var unusualBooleans [8]atomic.Pointer[Booleans]

// UseBooleans makes the logical reductions of Fortran's types read and give b.
func UseBooleans(b Booleans) {
	if usual := UsualBooleans(len(b.True)); !bytes.Equal(b.True, usual.True) || !bytes.Equal(b.False, usual.False) {
		unusualBooleans[bits.TrailingZeros(uint(len(b.True)))].Store(&b)
	}
}

// booleans returns nil unless t is made of a Fortran LOGICAL with unusual values. Direct calls need it to be inlined.
func (t *Datatype) booleans() *Booleans {
	if b := t.Basic; b != nil && b.Category == Logical && b.Handle&^1 != abi.MPI_C_BOOL { // or MPI_CXX_BOOL, which follows
		return unusualBooleans[bits.TrailingZeros(uint(b.Layout.Size()))&7].Load()
	}
	return nil
}

// operation returns a logical reduction of b, or nil for any other code.
func (b *Booleans) operation(code reduce.Code) *reduce.Op {
	combine := map[reduce.Code]func(x, y bool) bool{
		reduce.LogicalAnd: func(x, y bool) bool { return x && y },
		reduce.LogicalOr:  func(x, y bool) bool { return x || y },
		reduce.LogicalXor: func(x, y bool) bool { return x != y },
	}[code]
	if combine == nil {
		return nil
	}
	size := len(b.True)
	return &reduce.Op{Code: reduce.User, Unit: size, Apply: func(dst, left, right []byte) {
		for i := 0; i < len(dst); i += size {
			result := b.False
			if combine(!bytes.Equal(left[i:][:size], b.False), !bytes.Equal(right[i:][:size], b.False)) {
				result = b.True
			}
			copy(dst[i:], result)
		}
	}}
}
