package shmem

import (
	"bytes"
	crand "crypto/rand"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/covey-mpi/covey/internal/errclass"
)

func twoHeaps(t *testing.T) (a, b *Heap) {
	name, end := "covey-test-"+crand.Text(), new(atomic.Int64)
	end.Store(1 << 20)
	var heaps []*Heap
	for range 2 {
		f, err := Join(name, 1<<20)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { f.Close() })
		heaps = append(heaps, NewHeap(f, end))
	}
	return heaps[0], heaps[1]
}

func TestBlocksAreZeroedApartAndShared(t *testing.T) {
	a, b := twoHeaps(t)
	heaps := []*Heap{a, b}
	type block struct {
		owner int
		data  []byte
		mark  byte
	}
	rng := rand.New(rand.NewPCG(1, 1))
	var live []block
	for step := range 600 {
		if len(live) > 0 && rng.IntN(5) < 2 {
			i := rng.IntN(len(live))
			k := live[i]
			seen, err := heaps[1-k.owner].Map(heaps[k.owner].Locate(k.data), len(k.data))
			if err != nil || bytes.Count(seen, []byte{k.mark}) != len(k.data) {
				t.Fatalf("step %d: the other process does not see the block: %v", step, err)
			}
			first := unsafe.SliceData(k.data)
			if err := heaps[k.owner].Free(first); err != nil || errclass.Of(heaps[k.owner].Free(first)) != errclass.Base {
				t.Fatalf("step %d: freeing once gave %v, or twice was accepted", step, err)
			}
			copy(k.data, "a stale slice")
			live = slices.Delete(live, i, i+1)
			continue
		}
		k := block{owner: rng.IntN(2), mark: byte(1 + step%255)}
		n := rng.IntN(1 << rng.IntN(19))
		var err error
		if k.data, err = heaps[k.owner].Alloc(n); err != nil || len(k.data) != n || bytes.Count(k.data, []byte{0}) != n {
			t.Fatalf("step %d: no %d zeroed bytes: %v", step, n, err)
		}
		copy(k.data, bytes.Repeat([]byte{k.mark}, n))
		live = append(live, k)
	}
}

func TestFreedSpaceIsUsedAgain(t *testing.T) {
	h, _ := twoHeaps(t)
	for round := 1; round < 40; round++ {
		var blocks [][]byte
		for range round {
			data, err := h.Alloc(200 << 20 / round)
			if err != nil {
				t.Fatal(err)
			}
			blocks = append(blocks, data)
		}
		for _, i := range rand.Perm(round) {
			_ = h.Free(&blocks[i][0])
		}
	}
	if n := len(*h.own.Load()); n != 1 {
		t.Errorf("the heap has grown to %d arenas", n)
	}
	if _, err := h.Alloc(1 << 60); errclass.Of(err) != errclass.NoMem {
		t.Errorf("an absurd size gave %v", err)
	}
	if h.Locate(make([]byte, 8)) != 0 {
		t.Error("Go's memory was located in the heap")
	}
}

func TestAProbeTellsProcessesApart(t *testing.T) {
	self := Self()
	if err := self.Probe(); err != nil {
		t.Skip("the kernel does not copy here:", err)
	}
	if self.token[0]++; self.Probe() == nil {
		t.Error("a process with the same number passed for this one")
	}
}

// Unanswered rings are charged to the ringer's socket, which must not silence it.
func TestEveryDoorbellRings(t *testing.T) {
	name := "covey-test-" + crand.Text()
	var bells []*Doorbell
	for i := range 100 {
		d, err := NewDoorbell(name, i)
		if err != nil {
			t.Fatal(err)
		}
		defer d.Close()
		bells = append(bells, d)
		for range 10 {
			bells[0].Ring(i)
		}
	}
	for _, d := range bells {
		rung := make(chan struct{}, 10)
		go d.Answer(func() { rung <- struct{}{} })
		<-rung
	}
}
