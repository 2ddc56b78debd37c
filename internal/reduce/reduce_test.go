package reduce

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
)

func pack(values ...any) []byte {
	var packed []byte
	for _, v := range values {
		packed, _ = binary.Append(packed, binary.NativeEndian, v)
	}
	return packed
}

func apply(t testing.TB, code Code, kind datatype.Kind, left, right []byte) []byte {
	t.Helper()
	op, err := Builtin(code, kind)
	if err != nil {
		t.Fatal(err)
	}
	dst := make([]byte, len(left))
	op.Apply(dst, left, right)
	return dst
}

// awkward returns n bytes in which elements of the given size are often zero, extreme or NaN.
func awkward(random *rand.Rand, n, size int) []byte {
	data := make([]byte, n)
	for element := range slices.Chunk(data, size) {
		top := len(element) - 1
		switch random.IntN(7) {
		case 0:
		case 1:
			element[top] = 0x80
		case 2:
			element[random.IntN(len(element))] = byte(random.Uint32())
		case 3:
			copy(element, bytes.Repeat([]byte{0xff}, size))
			element[top] = byte(random.IntN(2))<<7 | 0x7f
		default:
			for i := range element {
				element[i] = byte(random.Uint32())
			}
		}
	}
	return data
}

// forgetPayloads makes all NaNs alike: which operand's payload survives is the compiler's choice.
func forgetPayloads(data []byte, kind datatype.Kind) []byte {
	for element := range slices.Chunk(data, kind.Size()) {
		if kind == datatype.Float32 && isNaN(math.Float32frombits(binary.NativeEndian.Uint32(element))) ||
			kind == datatype.Float64 && isNaN(math.Float64frombits(binary.NativeEndian.Uint64(element))) {
			copy(element, bytes.Repeat([]byte{0xff}, len(element)))
		}
	}
	return data
}

func TestKernelsEqualTheGoLoop(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var kernels []Kernel
	for code := range BitXor + 1 {
		for kind := range datatype.NumKinds {
			if k := define(code, kind, scalar).Kernel; k != 0 && !slices.Contains(kernels, k) {
				kernels = append(kernels, k)
			}
		}
	}
	for _, set := range instructionSets() {
		for _, k := range kernels {
			size, fast, plain := k.kind().Size(), k.loop(set), k.loop(scalar)
			for n := 0; n <= 4*block+size; n += size {
				place := func(data []byte) []byte { // at any alignment, with a guard after it
					offset := random.IntN(block)
					return slices.Concat(make([]byte, offset), data, []byte{0xa5})[offset : offset+n]
				}
				left, right, want := awkward(random, n, size), awkward(random, n, size), make([]byte, n)
				plain(want, left, right)
				for alias := range 3 {
					buffers := [3][]byte{place(make([]byte, n)), place(left), place(right)}
					got := buffers[alias]
					fast(got, buffers[1], buffers[2])
					if !bytes.Equal(forgetPayloads(got, k.kind()), forgetPayloads(want, k.kind())) || got[:n+1][n] != 0xa5 {
						t.Fatalf("%v on %v, alias %d:\nleft  %x\nright %x\ngot   %x\nwant  %x", k.code(), k.kind(), alias, left, right, got, want)
					}
				}
			}
		}
	}
}

func TestIntegersAgainstBigInt(t *testing.T) {
	number := func(b bool) *big.Int { return big.NewInt(int64(truth(b))) }
	models := map[Code]func(a, b *big.Int) *big.Int{
		Sum: new(big.Int).Add, Prod: new(big.Int).Mul,
		BitAnd: new(big.Int).And, BitOr: new(big.Int).Or, BitXor: new(big.Int).Xor,
		Min:        func(a, b *big.Int) *big.Int { return slices.MinFunc([]*big.Int{a, b}, (*big.Int).Cmp) },
		Max:        func(a, b *big.Int) *big.Int { return slices.MaxFunc([]*big.Int{a, b}, (*big.Int).Cmp) },
		LogicalAnd: func(a, b *big.Int) *big.Int { return number(a.Sign() != 0 && b.Sign() != 0) },
		LogicalOr:  func(a, b *big.Int) *big.Int { return number(a.Sign() != 0 || b.Sign() != 0) },
		LogicalXor: func(a, b *big.Int) *big.Int { return number((a.Sign() != 0) != (b.Sign() != 0)) },
		Replace:    func(_, b *big.Int) *big.Int { return b },
		NoOp:       func(a, _ *big.Int) *big.Int { return a },
	}
	random := rand.New(rand.NewPCG(3, 4))
	for kind, signed := range map[datatype.Kind]bool{
		datatype.Int8: true, datatype.Int16: true, datatype.Int32: true, datatype.Int64: true, datatype.Int128: true,
		datatype.Uint8: false, datatype.Uint16: false, datatype.Uint32: false, datatype.Uint64: false, datatype.Uint128: false,
	} {
		size := kind.Size()
		modulus := new(big.Int).Lsh(big.NewInt(1), uint(8*size))
		read := func(data []byte, i int) *big.Int {
			digits := slices.Clone(data[i*size:][:size])
			slices.Reverse(digits)
			x := new(big.Int).SetBytes(digits)
			if signed && digits[0] >= 0x80 {
				x.Sub(x, modulus)
			}
			return x
		}
		for code, model := range models {
			const count = 131
			left, right := awkward(random, count*size, size), awkward(random, count*size, size)
			got := apply(t, code, kind, left, right)
			for i := range count {
				difference := new(big.Int).Sub(read(got, i), model(read(left, i), read(right, i)))
				if difference.Mod(difference, modulus).Sign() != 0 {
					t.Fatalf("%v on %v: %v and %v gave %v", code, kind, read(left, i), read(right, i), read(got, i))
				}
			}
		}
	}
}

func TestKnownResults(t *testing.T) {
	nan, minusZero := math.NaN(), math.Copysign(0, -1)
	const tiny = 0x1p-30
	for _, c := range []struct {
		code              Code
		kind              datatype.Kind
		left, right, want []byte
	}{
		{Sum, datatype.Uint8, []byte{200}, []byte{200}, []byte{144}},
		{BitXor, datatype.Untyped, []byte{6}, []byte{3}, []byte{5}},
		{LogicalXor, datatype.Bool, pack(true, true), pack(true, false), pack(false, true)},
		{Min, datatype.Float64, pack(0.0, minusZero), pack(minusZero, 0.0), pack(minusZero, minusZero)},
		{Max, datatype.Float64, pack(0.0, minusZero), pack(minusZero, 0.0), pack(0.0, 0.0)},
		{Max, datatype.Float64, pack(nan, 1.0), pack(1.0, nan), pack(nan, nan)},
		{Sum, datatype.Complex64, pack(complex64(1 + 2i)), pack(complex64(3 + 5i)), pack(complex64(4 + 7i))},
		{Prod, datatype.Complex64, pack(complex64(1 + 2i)), pack(complex64(3 + 5i)), pack(complex64(-7 + 11i))},
		// A fused multiply and add would leave tiny squared in the real part.
		{Prod, datatype.Complex128, pack(1+tiny, 1+tiny), pack(1+tiny, 1+tiny), pack(0.0, 2+4*tiny)},
		{Sum, datatype.Float16, pack(narrow(2048), narrow(2050)), pack(narrow(1), narrow(1)), pack(narrow(2048), narrow(2052))},
		{Prod, datatype.Float16, pack(narrow(256)), pack(narrow(-256)), pack(uint16(0xfc00))},
		{Prod, datatype.Complex32, pack(narrow(1), narrow(2)), pack(narrow(3), narrow(5)), pack(narrow(-7), narrow(11))},
		{MinLoc, datatype.Float64Int32, pack(2.0, int32(7)), pack(1.0, int32(9)), pack(1.0, int32(9))},
		{MinLoc, datatype.Float64Int32, pack(2.0, int32(7)), pack(nan, int32(9)), pack(nan, int32(9))},
		{MaxLoc, datatype.Float64Int32, pack(nan, int32(7)), pack(2.0, int32(1)), pack(nan, int32(7))},
		{MaxLoc, datatype.Int16Int32, pack(int16(-1), int32(7)), pack(int16(-1), int32(3)), pack(int16(-1), int32(3))},
		{MaxLoc, datatype.Int64Int32, pack(int64(4), int32(7)), pack(int64(-1), int32(3)), pack(int64(4), int32(7))},
		{MinLoc, datatype.Float64Float64, pack(1.0, 3.0), pack(1.0, 5.0), pack(1.0, 3.0)},
	} {
		const copies = 67 // reaches both a kernel and its tail
		got := apply(t, c.code, c.kind, bytes.Repeat(c.left, copies), bytes.Repeat(c.right, copies))
		if want := bytes.Repeat(c.want, copies); !bytes.Equal(forgetPayloads(got, c.kind), forgetPayloads(want, c.kind)) {
			t.Errorf("%v on %v: %x and %x gave %x", c.code, c.kind, c.left, c.right, got)
		}
	}
}

func TestFloat16RoundsToNearestEven(t *testing.T) {
	for bits, want := range map[float16]float32{1: 0x1p-24, 0x3c00: 1, 0xc000: -2, 0x7bff: 65504} {
		if bits.widen() != want {
			t.Errorf("%#x is %v, want %v", bits, bits.widen(), want)
		}
	}
	for h := range float16(float16Infinity) {
		middle := (h.widen() + min((h+1).widen(), 0x1p16)) / 2
		got := [...]float16{narrow(h.widen()), narrow(math.Nextafter32(middle, 0)), narrow(middle), narrow(math.Nextafter32(middle, 1e9))}
		if want := [...]float16{h, h, h + h&1, h + 1}; got != want {
			t.Fatalf("around %#x: got %#x, want %#x", h, got, want)
		}
	}
}

func TestInapplicableOperations(t *testing.T) {
	for code, kind := range map[Code]datatype.Kind{
		BitAnd: datatype.Float64, Min: datatype.Complex128, Sum: datatype.Bool, MinLoc: datatype.Complex64,
		Max: datatype.Int32Int32, LogicalOr: datatype.Float32, Prod: 300, User: datatype.Int32,
	} {
		if _, err := Builtin(code, kind); !errors.Is(err, errclass.Op) {
			t.Errorf("%v on %v: %v", code, kind, err)
		}
	}
}

func BenchmarkSum(b *testing.B) {
	for _, n := range []int{8, 56, 1 << 10, 8 << 10, 1 << 20} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			dst, left, right := make([]byte, n), make([]byte, n), make([]byte, n)
			b.SetBytes(int64(n))
			for b.Loop() {
				op, _ := Builtin(Sum, datatype.Float64)
				op.Apply(dst, left, right)
			}
		})
	}
}
