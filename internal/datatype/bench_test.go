package datatype

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"
)

var sink int

func BenchmarkSlice(b *testing.B) {
	s := make([]particle, 4)
	for range b.N {
		buffer, _ := Slice(s)
		sink += buffer.Size
	}
}

func BenchmarkMove(b *testing.B) {
	double, r := Basic(Float64), rand.New(rand.NewPCG(1, 1))
	picks := r.Perm(16384)[:4096]
	slices.Sort(picks)
	record := must(Struct([]int{1, 3, 1}, []int{0, 8, 40}, []*Type{Basic(Int32), double, Basic(Uint8)}))
	wide := must(Struct([]int{3, 1, 3}, []int{0, 48, 96}, []*Type{double, Basic(Int32), double}))
	cube := func(lengths ...int) *Type {
		return must(Subarray([]int{66, 66, 66}, lengths, []int{1, 1, 1}, RowMajor, double))
	}
	for _, c := range []struct {
		name string
		typ  *Type
	}{
		{"strided-8", must(Vector(8, 1, 4, double))},
		{"strided-512", must(Vector(512, 1, 4, double))},
		{"strided-32768", must(Vector(32768, 1, 4, double))},
		{"floats", must(Vector(1024, 1, 2, Basic(Float32)))},
		{"bytes", must(Vector(4096, 1, 3, Basic(Uint8)))},
		{"face-x", cube(1, 64, 64)},
		{"face-z", cube(64, 64, 1)},
		{"slab-z", cube(64, 64, 3)},
		{"struct", must(Contiguous(512, record))},
		{"wide-struct", must(Contiguous(256, wide))},
		{"indexed", must(IndexedBlock(1, picks, double))},
	} {
		memory, packed := noise(r, c.typ.Extent()), noise(r, c.typ.Size())
		buffer := c.typ.Buffer(unsafe.Pointer(&memory[0]), 1)
		for name, move := range map[string]func([]byte, int) int{"gather": buffer.Gather, "scatter": buffer.Scatter} {
			b.Run(c.name+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(len(packed)))
				for b.Loop() {
					move(packed, 0)
				}
			})
		}
	}
}

func BenchmarkCreate(b *testing.B) {
	double, r := Basic(Float64), rand.New(rand.NewPCG(1, 1))
	picks := slices.Sorted(slices.Values(r.Perm(16384)[:4096]))
	b.Run("vector", func(b *testing.B) {
		for b.Loop() {
			must(Vector(100, 1, 4, double))
		}
	})
	b.Run("indexed", func(b *testing.B) {
		for b.Loop() {
			must(IndexedBlock(1, picks, double))
		}
	})
}
