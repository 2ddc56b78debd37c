package datatype

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"
)

func TestFootprintAgainstAModel(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	memory := make([]byte, 8*pageSize)
	taken := make([]bool, len(memory))
	visit := func(b Buffer, f func(i int)) {
		for offset, length := range b.Runs(0, b.Size) {
			for i := range length {
				f(int(uintptr(b.Base)-uintptr(unsafe.Pointer(&memory[0]))) + offset + i)
			}
		}
	}
	var f Footprint
	var held []Buffer
	for range 3000 {
		if len(held) > 0 && rng.IntN(3) == 0 {
			i := rng.IntN(len(held))
			f.Remove(held[i])
			visit(held[i], func(i int) { taken[i] = false })
			held = slices.Delete(held, i, i+1)
			continue
		}
		start := rng.IntN(5 * pageSize)
		b := Bytes(memory[start:][:1+rng.IntN(3*pageSize>>rng.IntN(14))])
		if rng.IntN(2) == 0 {
			strided, err := Vector(1+rng.IntN(100), 1+rng.IntN(4), 8<<rng.IntN(5), Basic(Uint8))
			if err != nil {
				t.Fatal(err)
			}
			b = strided.Buffer(b.Base, 1)
		}
		want := false
		visit(b, func(i int) { want = want || taken[i] })
		if f.Overlaps(b) != want {
			t.Fatalf("%d bytes from %d: overlaps should be %t", b.Size, start, want)
		}
		if !want {
			f.Add(b)
			visit(b, func(i int) { taken[i] = true })
			held = append(held, b)
		}
	}
	for _, b := range held {
		f.Remove(b)
	}
	if len(f.pages) != 0 {
		t.Errorf("%d pages are left", len(f.pages))
	}
}
