package shmem

import (
	"bytes"
	crand "crypto/rand"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/memory/vm"
)

// neighbours returns the memory of two C processes that each own part bytes of a file.
func neighbours(t *testing.T, part int) (both [2]*Memory) {
	name := "covey-test-" + crand.Text()
	for i := range both {
		f, err := Join(name, 2*part)
		if err != nil {
			t.Fatal(err)
		}
		both[i] = NewMemory(f, i*part, part)
		both[i].ServeC(new(atomic.Uintptr))
		t.Cleanup(func() { both[i].UnmapAll(); f.Close() })
	}
	return both
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// The small file soon has no room, so blocks come from all three sources.
func TestNeighboursSeeEachOthersBlocks(t *testing.T) {
	type block struct {
		data         []byte
		ref          Ref
		owner, align int
		mark         byte
	}
	for _, part := range []int{1 << 40, 3 << 20} {
		memories, random := neighbours(t, part), rand.New(rand.NewPCG(1, 1))
		var live []block
		private, systemV := 0, 0
		for step := 0; step < 800 || len(live) > 0; step++ {
			if len(live) > 0 && (step >= 800 || random.IntN(5) < 2) {
				i := random.IntN(len(live))
				b := live[i]
				if b.ref != 0 {
					seen, kept, err := memories[1-b.owner].Keep(b.ref, len(b.data), b.align)
					if err != nil || bytes.Count(seen, []byte{b.mark}) != len(b.data) || vm.Address(seen)%b.align != 0 {
						t.Fatalf("step %d: the neighbour does not see the block, aligned to %d: %v", step, b.align, err)
					}
					kept.Release()
				}
				if tail := b.data[len(b.data)/3:]; memories[b.owner].Locate(tail) != 0 {
					seen, view, err := memories[1-b.owner].Map(memories[b.owner].Locate(tail), len(tail))
					if err != nil || !bytes.Equal(seen, tail) {
						t.Fatalf("step %d: the neighbour does not see the end of the block: %v", step, err)
					}
					view.Release()
				}
				if err := memories[b.owner].Free(unsafe.SliceData(b.data)); err != nil {
					t.Fatal(err)
				}
				live = slices.Delete(live, i, i+1)
				continue
			}
			b := block{owner: random.IntN(2), align: 1 << random.IntN(20), mark: byte(1 + step%255)}
			m, n := memories[b.owner], random.IntN(1<<random.IntN(21))
			var err error
			if random.IntN(2) == 0 {
				b.data, err = m.Alloc(n, b.align)
				b.ref = m.Locate(b.data)
			} else if b.data, b.ref, err = m.AllocShared(n, b.align); b.ref == 0 {
				t.Fatalf("step %d: %d bytes are not shared: %v", step, n, err)
			}
			if err != nil || bytes.Count(b.data, []byte{0}) != n {
				t.Fatalf("step %d: no %d zeroed bytes: %v", step, n, err)
			}
			if b.ref == 0 {
				private++
			} else if b.ref.InSystemV() {
				systemV++
			}
			copy(b.data, bytes.Repeat([]byte{b.mark}, n))
			live = append(live, b)
		}
		if small := part < 1<<30; small != (private > 0) || small != (systemV > 0) {
			t.Errorf("with %d bytes of the file, %d blocks were private and %d in System V segments", part, private, systemV)
		}
	}
}

func TestFreedPartsOfTheFileAreEmptiedAndUsedAgain(t *testing.T) {
	m := neighbours(t, 40<<20)[0]
	for size := 5 << 20; size < 40<<20; size += 5 << 20 {
		block := must(m.Alloc(size, 0))
		if m.Locate(block) == 0 || len(m.forks.arenas) != 1 || block[size/2] != 0 {
			t.Fatalf("%d bytes are private, not zero, or not the one entry in %v", size, m.forks.arenas)
		}
		block[size/2] = 1
		var status unix.Stat_t
		if err := m.Free(&block[0]); err != nil || unix.Fstat(m.file.fd, &status) != nil || status.Blocks != 0 {
			t.Fatalf("the file keeps %d blocks: %v", status.Blocks, err)
		}
	}
	if m.forks.published.Load() != 0 {
		t.Error("a forked child would still copy something")
	}
	if _, err := m.Alloc(1<<55, 0); errclass.Of(err) != errclass.NoMem {
		t.Errorf("an absurd size gave %v", err)
	}
	if m.Locate(make([]byte, 8)) != 0 {
		t.Error("Go's memory was located in the heap")
	}
}

func TestViewsInUseSurviveEviction(t *testing.T) {
	memories := neighbours(t, 1<<40)
	reader := memories[1]
	reader.permanent = maxPermanent
	var refs []Ref
	for i := range 8 {
		block := must(memories[0].Alloc(1<<20, 0))
		block[0], refs = byte(i), append(refs, memories[0].Locate(block))
	}
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			for i := range 2000 {
				seen, view, err := reader.Map(refs[i%len(refs)], 1)
				if i%7 == 0 {
					reader.emptyCache()
				}
				if err != nil || int(seen[0]) != i%len(refs) {
					t.Errorf("block %d starts with %v: %v", i%len(refs), seen, err)
					return
				}
				view.Release()
			}
		})
	}
	readers.Wait()
	if reader.emptyCache(); len(reader.all) != 0 || reader.cached != 0 {
		t.Errorf("%d views of %d bytes are left", len(reader.all), reader.cached)
	}
}

func TestTheCacheOfViewsIsBounded(t *testing.T) {
	m := neighbours(t, 1<<40)[0]
	for i := range maxPermanent + maxCached + 100 {
		_, view, err := m.Map(fileRef(2*i*minGranule, minGranule), 8)
		if err != nil {
			t.Fatal(err)
		}
		view.Release()
	}
	if len(m.all) != maxPermanent+maxCached {
		t.Errorf("it has %d", len(m.all))
	}
}
