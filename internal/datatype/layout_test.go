package datatype

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	"github.com/covey-mpi/covey/internal/errclass"
)

// eachType runs check on many random types, with a count for each.
func eachType(t *testing.T, check func(r *rand.Rand, typ *Type, m model, count int) string) {
	t.Helper()
	for seed := range uint64(1200) {
		r := rand.New(rand.NewPCG(seed, 1))
		typ, m := randomType(r, 1+r.IntN(3))
		count := 1 + r.IntN(3)
		if len(m.entries) < 8 {
			count = 1 + r.IntN(70)
		}
		if fault := check(r, typ, m, count); fault != "" {
			t.Fatalf("seed %d: %d of %v: %s", seed, count, m, fault)
		}
	}
}

func noise(r *rand.Rand, n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(r.Int())}).Read(b) // never fails
	return b
}

// arena returns memory that holds the places and displacement 0, and the index of the latter.
func arena(r *rand.Rand, places []int) (memory []byte, zero int) {
	places = append(slices.Clone(places), 0)
	zero = 64 - slices.Min(places)
	return noise(r, zero+slices.Max(places)+64), zero
}

func overlaps(places []int) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(places)))) < len(places)
}

// fragments cuts n bytes at random, and shuffles the pieces.
func fragments(r *rand.Rand, n int) (pieces [][2]int) {
	longest := 1 + r.IntN(2*n+1)
	for at := 0; at < n; {
		end := min(n, at+1+r.IntN(longest))
		pieces, at = append(pieces, [2]int{at, end}), end
	}
	r.Shuffle(len(pieces), func(i, j int) { pieces[i], pieces[j] = pieces[j], pieces[i] })
	return pieces
}

func TestBoundsFollowTheTypeMap(t *testing.T) {
	eachType(t, func(_ *rand.Rand, typ *Type, m model, count int) string {
		if lower, extent := typ.Bounds(); lower != m.lower || extent != m.extent() || typ.Size() != len(m.bytes(1)) {
			return "wrong bounds or size"
		}
		low, high, err := typ.Span(count)
		if places := m.bytes(count); err != nil || len(places) > 0 && (low != slices.Min(places) || high != slices.Max(places)+1) {
			return "wrong span"
		}
		if places := m.bytes(2); len(places) > 0 && typ.Ordered() != (slices.IsSorted(places) && !overlaps(places)) {
			return "wrong about order"
		}
		return ""
	})
}

func checkMoves(r *rand.Rand, typ *Type, m model, count int) string {
	places := m.bytes(count)
	memory, zero := arena(r, places)
	b := typ.Buffer(unsafe.Pointer(&memory[zero]), count)
	got, want := make([]byte, len(places)), make([]byte, len(places))
	for i, at := range places {
		want[i] = memory[zero+at]
	}
	for _, piece := range fragments(r, len(places)) {
		b.Gather(got[piece[0]:piece[1]], piece[0])
	}
	if !bytes.Equal(got, want) {
		return "wrong gather"
	}
	if overlaps(places) {
		return ""
	}
	packed, want := noise(r, len(places)+9), slices.Clone(memory)
	for i, at := range places {
		want[zero+at] = packed[i]
	}
	for _, piece := range fragments(r, len(packed)) {
		if b.Scatter(packed[piece[0]:piece[1]], min(piece[0], b.Size)) != max(0, min(piece[1], len(places))-piece[0]) {
			return "scatter did not stop at capacity"
		}
	}
	if !bytes.Equal(memory, want) {
		return "wrong scatter"
	}
	return ""
}

func TestPackingFollowsTheTypeMap(t *testing.T) { eachType(t, checkMoves) }

func TestEveryBlockSizeAndStride(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for block := 1; block <= 70; block++ {
		for _, gap := range []int{1, 4, 8, 24, 56, 200} {
			m := model{upper: block + gap}
			m.placeBlock(model{entries: []entry{{Uint8, 0}}, upper: 1}, 0, block)
			typ := must(Resized(must(Contiguous(block, Basic(Uint8))), 0, block+gap))
			if fault := checkMoves(r, typ, m, 101); fault != "" {
				t.Fatalf("block %d, gap %d: %s", block, gap, fault)
			}
		}
	}
}

func TestCopyBetweenLayouts(t *testing.T) {
	src, dst := make([]int32, 9000), make([]int32, 4000)
	for i := range src {
		src[i] = int32(i)
	}
	from := must(Vector(3000, 1, 3, Basic(Int32))).Buffer(unsafe.Pointer(&src[0]), 1)
	to := must(Vector(2000, 1, 2, Basic(Int32))).Buffer(unsafe.Pointer(&dst[0]), 1)
	if n := Copy(to, from); n != 8000 {
		t.Fatalf("copied %d bytes", n)
	}
	for i, v := range dst {
		if want := i / 2 * 3 * (1 - i%2); int(v) != want {
			t.Fatalf("dst[%d] = %d, want %d", i, v, want)
		}
	}
	if n := testing.AllocsPerRun(10, func() { Copy(to, from) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestRunsAndDisplacements(t *testing.T) {
	eachType(t, func(r *rand.Rand, typ *Type, m model, count int) string {
		places := m.bytes(count)
		if len(places) == 0 {
			return ""
		}
		piece := fragments(r, len(places))[0]
		var got []int
		for at, n := range typ.Runs(piece[0], piece[1]-piece[0]) {
			if len(got) > 0 && got[len(got)-1]+1 == at {
				return "adjacent runs were not merged"
			}
			for i := range n {
				got = append(got, at+i)
			}
		}
		if !slices.Equal(got, places[piece[0]:piece[1]]) || typ.Displacement(piece[0]) != places[piece[0]] {
			return "wrong runs"
		}
		for _, at := range ints(r, 20, slices.Min(places)-3, slices.Max(places)) {
			if want, _ := slices.BinarySearch(places, at); typ.Ordered() && typ.PackedBefore(at) != want {
				return "wrong PackedBefore"
			}
		}
		return ""
	})
}

func TestSignatureDependsOnTheElementsAlone(t *testing.T) {
	eachType(t, func(r *rand.Rand, typ *Type, m model, count int) string {
		if len(m.entries) == 0 {
			return ""
		}
		n, size, want := r.IntN(count*len(m.entries)+1), 0, emptyDigest
		for i := range n {
			kind := m.entries[i%len(m.entries)].kind
			size, want = size+kind.Size(), want.then(Basic(kind).joined)
		}
		if got, whole := typ.Elements(size); got != n || !whole || typ.SizeOfElements(n) != size {
			return "wrong number of elements"
		}
		if _, whole := typ.Elements(size + 1); whole != (m.entries[n%len(m.entries)].kind == Uint8) {
			return "a partial element was counted"
		}
		if typ.Signature(size) != want.hash {
			return "wrong signature"
		}
		return ""
	})
	if Basic(Float32Int32).Signature(8) == Pair(Basic(Int32), Basic(Float32)).Signature(8) {
		t.Error("the order of elements does not change the signature")
	}
}

func TestEncodedLayoutsMoveTheSameBytes(t *testing.T) {
	eachType(t, func(r *rand.Rand, typ *Type, m model, count int) string {
		decoded, rest, err := Decode(append(typ.Encode(nil), 7))
		if err != nil || !bytes.Equal(rest, []byte{7}) || decoded.Kind() != typ.Kind() {
			return "not decoded"
		}
		return checkMoves(r, decoded, m, count)
	})
}

func FuzzDecode(f *testing.F) {
	for seed := range uint64(30) {
		typ, _ := randomType(rand.New(rand.NewPCG(seed, 1)), 3)
		f.Add(typ.Encode(nil))
	}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		typ, _, err := Decode(encoded)
		if err != nil {
			return
		}
		low, high, err := typ.Span(2)
		if err != nil {
			return
		}
		want, total := min(2*typ.Size(), 1000), 0
		for at, n := range typ.Runs(2*typ.Size()-want, want) {
			if total += n; at < low || at+n > high {
				t.Fatalf("run of %d at %d is outside %d to %d", n, at, low, high)
			}
		}
		if total != want {
			t.Fatalf("runs hold %d bytes, want %d", total, want)
		}
	})
}

func TestRegularLayoutsBecomeOneLoop(t *testing.T) {
	double := Basic(Float64)
	for name, typ := range map[string]*Type{
		"indexed":  must(Indexed([]int{1, 1, 2, 0, 2}, []int{0, 1, 5, 99, 10}, double)),
		"nested":   must(HVector(1<<20, 1, 24<<20, must(Vector(1<<20, 2, 3, double)))),
		"subarray": must(Subarray([]int{1 << 15, 1 << 15, 9}, []int{1 << 15, 1 << 15, 2}, []int{0, 0, 1}, RowMajor, double)),
	} {
		if !typ.isLoop() || typ.node.body != (shape{size: 16}) || len(typ.Encode(nil)) > 40 {
			t.Errorf("%s: %+v", name, typ.node)
		}
	}
	var x [8]float64
	if b := must(Indexed([]int{2, 3}, []int{1, 3}, double)).Buffer(unsafe.Pointer(&x), 1); b != must(Slice(x[1:6])) {
		t.Errorf("adjacent blocks gave %+v", b)
	}
}

func TestBadDescriptionsAreRefused(t *testing.T) {
	double := Basic(Float64)
	refused := func(class errclass.Class) func(*Type, error) {
		return func(_ *Type, err error) {
			t.Helper()
			if !errors.Is(err, class) {
				t.Errorf("got %v, want %v", err, class)
			}
		}
	}
	refused(errclass.Count)(Contiguous(-1, double))
	refused(errclass.Count)(Contiguous(math.MaxInt/4, double))
	refused(errclass.Count)(HVector(3, 1, math.MinInt, double))
	refused(errclass.Count)(Resized(double, math.MaxInt, 1))
	refused(errclass.Arg)(Vector(1, -1, 1, double))
	refused(errclass.Arg)(Indexed([]int{1}, nil, double))
	refused(errclass.Arg)(Subarray([]int{4}, []int{2}, []int{3}, RowMajor, double))
	refused(errclass.Arg)(Darray(0, []Distribution{{Size: 9, Processes: 2, Block: 4}}, RowMajor, double))
	refused(errclass.Rank)(Darray(2, []Distribution{{Size: 9, Processes: 2}}, RowMajor, double))
}

func TestEmptyBlocksMayBeAnywhere(t *testing.T) {
	const far = math.MaxInt
	double := Basic(Float64)
	typ := must(Struct([]int{1, 1, 1, 0}, []int{0, 0, 0, far}, []*Type{
		must(Indexed([]int{0, 1}, []int{far, 0}, double)), must(IndexedBlock(0, []int{far}, double)), must(Vector(5, 0, far, double)), double}))
	if typ.Size() != 8 || typ.Extent() != 8 {
		t.Errorf("size %d, extent %d", typ.Size(), typ.Extent())
	}
}

// Slices of one size class come out adjacent or evenly spaced, which merges them into runs and loops.
func TestJoinReachesAcrossAllocations(t *testing.T) {
	for _, size := range []int{1, 3, 8, 16, 20, 32, 100} {
		for _, step := range []int{1, 2} {
			var all, parts [][]byte
			for i := range 80 {
				all = append(all, bytes.Repeat([]byte{byte(i)}, size))
				if i%step == 0 && (size != 8 || i%7 != 0) {
					parts = append(parts, all[i])
				}
			}
			b, want := must(Join(parts)), slices.Concat(parts...)
			got := make([]byte, len(want))
			if b.Gather(got, 0); !bytes.Equal(got, want) {
				t.Fatalf("size %d, step %d: wrong gather", size, step)
			}
			slices.Reverse(want)
			if b.Scatter(want, 0); !bytes.Equal(slices.Concat(parts...), want) {
				t.Fatalf("size %d, step %d: wrong scatter", size, step)
			}
		}
	}
}

func TestJoinKeepsItsSlices(t *testing.T) {
	b := must(Join([][]int16{nil, {1, 2}, {}, {3}, {4, 5, 6}}))
	runtime.GC()
	got := make([]int16, 7)
	if n := Copy(must(Slice(got)), b); n != 12 || b.Kind != Int16 || !slices.Equal(got, []int16{1, 2, 3, 4, 5, 6, 0}) {
		t.Errorf("got %v (%d bytes of %v)", got, n, b.Kind)
	}
}
