//go:build !race

package datatype

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

const vectorBytes = 64

// A window moves several iterations of a loop with one AVX-512 permutation. Loads
// and stores are masked, so the gaps are neither read nor written.
type window struct {
	// memoryOf and packedOf give the place of each byte in the other form.
	memoryOf, packedOf [vectorBytes]byte
	memoryMask         uint64
	packedMask         uint64
	memoryStep         int
	packedStep         int
	iterations         int
	scatters           bool // whether masked stores beat plain ones too
}

// planWindow returns a plan for a loop, or nil if plain moves are as fast.
func planWindow(loop *node) *window {
	covered := loop.body.covered()
	if loop.columns == nil || !cpu.X86.HasAVX512VBMI || !cpu.X86.HasAVX512BW || covered.low < 0 || covered.high > min(loop.stride, vectorBytes) {
		return nil
	}
	iterations := (vectorBytes-covered.high)/loop.stride + 1
	if loop.body.size >= loop.stride || iterations*loop.body.size > vectorBytes || iterations*len(loop.columns) == 1 && loop.body.size <= 32 {
		return nil
	}
	if 0 < loop.count && loop.count < iterations {
		return nil // It would never fill one.
	}
	w := &window{memoryStep: iterations * loop.stride, iterations: iterations}
	w.scatters = len(loop.columns) > 1 || loop.body.size%8 != 0 || loop.body.size > 32
	for iteration := range iterations {
		for _, column := range loop.columns {
			for i := range column.size {
				at := iteration*loop.stride + column.offset + i
				w.memoryOf[w.packedStep], w.packedOf[at] = byte(at), byte(w.packedStep)
				w.memoryMask |= 1 << at
				w.packedMask |= 1 << w.packedStep
				w.packedStep++
			}
		}
	}
	for filled := w.packedStep; filled < vectorBytes; filled *= 2 { // for gatherFours
		copy(w.memoryOf[filled:], w.memoryOf[:filled])
	}
	return w
}

// move moves as many of count iterations as fill whole windows, and returns how many that is.
func (w *window) move(memory unsafe.Pointer, packed []byte, count int, way direction) int {
	n := count / w.iterations
	done := 0
	if way == gather && 4*w.packedStep <= vectorBytes && n >= 4 {
		done = n &^ 3
		gatherFours(unsafe.Pointer(&packed[:done*w.packedStep][0]), memory, w, n/4)
	}
	if done == n {
		return n * w.iterations
	}
	p := unsafe.Pointer(&packed[:n*w.packedStep][done*w.packedStep])
	if memory = unsafe.Add(memory, done*w.memoryStep); way == gather {
		permute(p, memory, w.packedStep, w.memoryStep, w.packedMask, w.memoryMask, &w.memoryOf, n-done)
	} else {
		permute(memory, p, w.memoryStep, w.packedStep, w.memoryMask, w.packedMask, &w.packedOf, n)
	}
	return n * w.iterations
}

// gatherFours does n > 0 times: pack four windows with one store.
//
//go:noescape
func gatherFours(packed, memory unsafe.Pointer, w *window, n int)

// permute does n > 0 times: load the masked bytes of src, store them at the
// masked bytes of dst in the order that from gives, and step both on.
//
//go:noescape
func permute(dst, src unsafe.Pointer, dstStep, srcStep int, dstMask, srcMask uint64, from *[vectorBytes]byte, n int)
