package heap

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/memory/vm"
)

// A ledger is a source that counts what a heap has mapped, and not discarded since it was written.
type ledger struct {
	mapped, calls int
	touched       map[int]bool // pages
}

func newHeap(t *testing.T) (*Heap, *ledger) {
	l := &ledger{touched: map[int]bool{}}
	h := New(l.source)
	t.Cleanup(func() {
		for _, a := range *h.arenas.Load() {
			a.Unmap()
		}
	})
	return h, l
}

func (l *ledger) source(length, align int) (Mapping, error) {
	m, err := Private(length, align)
	if err != nil {
		return m, err
	}
	l.mapped += length
	l.calls++
	return Mapping{
		Data: m.Data,
		Discard: func(pages []byte) bool {
			l.calls++
			for i := 0; i < len(pages) && len(l.touched) > 0; i += vm.PageSize {
				delete(l.touched, vm.Address(pages[i:]))
			}
			return m.Discard(pages)
		},
		Unmap: func() { l.mapped -= length; m.Unmap() },
	}, nil
}

func (l *ledger) fill(block []byte, mark byte) {
	for i := range block {
		block[i] = mark
	}
	for page := vm.Address(block) &^ (vm.PageSize - 1); page < vm.Address(block)+len(block); page += vm.PageSize {
		l.touched[page] = true
	}
}

func mustAlloc(t *testing.T, h *Heap, n, align int) []byte {
	t.Helper()
	block, err := h.Alloc(n, align)
	if err != nil {
		t.Fatal(err)
	}
	return block
}

func mustFree(t *testing.T, h *Heap, blocks ...[]byte) {
	t.Helper()
	for _, block := range blocks {
		if err := h.Free(unsafe.SliceData(block)); err != nil {
			t.Fatal(err)
		}
	}
}

// The model is a list of the live blocks, each filled with its mark.
func TestAgainstAModel(t *testing.T) {
	type block struct {
		data []byte
		mark byte
	}
	for _, unmaps := range []bool{false, true} {
		h, l := newHeap(t)
		if unmaps {
			h.AlwaysUnmap()
		}
		random := rand.New(rand.NewPCG(1, 2))
		var live []block
		for step := 0; step < 6000 || len(live) > 0; step++ {
			// The heap grows and shrinks by turns.
			if len(live) > 0 && (step >= 6000 || random.IntN(10) < 3+step/1000%2*4) {
				i := random.IntN(len(live))
				b := live[i]
				if bytes.Count(b.data, []byte{b.mark}) != len(b.data) {
					t.Fatalf("step %d: a block of %d bytes has changed", step, len(b.data))
				}
				if len(b.data) > MinAlign && errclass.Of(h.Free(&b.data[MinAlign])) != errclass.Base {
					t.Fatalf("step %d: the middle of a block was freed", step)
				}
				if mustFree(t, h, b.data); errclass.Of(h.Free(unsafe.SliceData(b.data))) != errclass.Base {
					t.Fatalf("step %d: a block was freed twice", step)
				}
				if !h.unmaps() {
					copy(b.data, "a stale slice")
				}
				live = slices.Delete(live, i, i+1)
				continue
			}
			n, align := random.IntN(1<<random.IntN(1+random.IntN(22)+1)), 1<<random.IntN(22)*random.IntN(2)
			b := block{mustAlloc(t, h, n, align), byte(1 + step%255)}
			start := vm.Address(b.data)
			if len(b.data) != n || start%max(align, MinAlign) != 0 || bytes.Count(b.data, []byte{0}) != n {
				t.Fatalf("step %d: %d bytes at %#x are not %d zeros aligned to %d", step, len(b.data), start, n, align)
			}
			if slices.ContainsFunc(live, func(other block) bool {
				return start < vm.Address(other.data)+cap(other.data) && vm.Address(other.data) < start+cap(b.data)
			}) {
				t.Fatalf("step %d: blocks overlap", step)
			}
			l.fill(b.data, b.mark)
			live = append(live, b)
		}
		if unmaps && l.mapped > idleSlack+minArena {
			t.Errorf("%d bytes are mapped with nothing live", l.mapped)
		}
		if held := len(l.touched) * vm.PageSize; held > classCount*slabSize {
			t.Errorf("%d bytes are held with nothing live", held)
		}
	}
}

func TestSmallBlocksServeOtherSizesAndAreReturned(t *testing.T) {
	const total = 16 << 20
	h, l := newHeap(t)
	for size := MinAlign; size <= 4*largestSmall; size *= 2 {
		var blocks [][]byte
		for range total / size {
			blocks = append(blocks, mustAlloc(t, h, size, 0))
			l.fill(blocks[len(blocks)-1][:1], 1)
		}
		mustFree(t, h, blocks...)
	}
	if held := len(l.touched) * vm.PageSize; held > total/8 || l.mapped > total*3/2 {
		t.Errorf("%d bytes are held and %d mapped, after at most %d were live", held, l.mapped, total)
	}
}

func TestHolesAreFilledBeforeTheHeapGrows(t *testing.T) {
	for _, size := range []int{200, 5000, 100 << 10} {
		h, l := newHeap(t)
		var blocks [][]byte
		for range 2000 {
			blocks = append(blocks, mustAlloc(t, h, size, 0))
		}
		before := l.mapped
		for i := 0; i < len(blocks); i += 2 {
			mustFree(t, h, blocks[i])
		}
		for range len(blocks) / 2 {
			mustAlloc(t, h, size, 0)
		}
		if l.mapped != before {
			t.Errorf("blocks of %d bytes: the heap grew from %d to %d bytes", size, before, l.mapped)
		}
	}
}

func TestEverLongerBlocksTakeBoundedAddressSpace(t *testing.T) {
	const longest = 256 << 20
	h, l := newHeap(t)
	for size := 1 << 20; size <= longest; size += 1 << 20 {
		mustFree(t, h, mustAlloc(t, h, size, 0))
	}
	if l.mapped > 10*longest {
		t.Errorf("%d bytes are mapped", l.mapped)
	}
}

func TestALoopOfSmallBlocksMakesNoSystemCall(t *testing.T) {
	for _, beside := range []int{0, 256 << 20} {
		h, l := newHeap(t)
		h.AlwaysUnmap()
		lasting := mustAlloc(t, h, beside, 0)
		round := func() { mustFree(t, h, mustAlloc(t, h, 8, 0), mustAlloc(t, h, largestSmall, 0)) }
		round()
		before := l.calls
		if round(); l.calls != before {
			t.Errorf("beside a block of %d bytes it made %d", beside, l.calls-before)
		}
		if mustFree(t, h, lasting); l.mapped > idleSlack+minArena {
			t.Errorf("%d bytes are mapped with nothing live", l.mapped)
		}
	}
}

func TestWhatCannotBeMappedIsRefused(t *testing.T) {
	h := New(func(int, int) (Mapping, error) { return Mapping{}, errors.New("full") })
	for _, request := range [][2]int{{-1, 0}, {8, 0}, {1 << 62, 0}, {8, 1 << 62}, {maxBlock, maxBlock}} {
		if _, err := h.Alloc(request[0], request[1]); errclass.Of(err) != errclass.NoMem {
			t.Errorf("%v gave %v", request, err)
		}
	}
	if errclass.Of(h.Free(new(byte))) != errclass.Base {
		t.Error("Go's memory was freed")
	}
}

func TestSizeClasses(t *testing.T) {
	for n := MinAlign; n <= largestSmall; n += MinAlign {
		class, size := classOf(n)
		if same, _ := classOf(size); class >= classCount || same != class || size < n || size > n+n/4 || size%(n&-n) != 0 {
			t.Fatalf("%d bytes are in class %d, of %d", n, class, size)
		}
	}
}
