package coll

import "math/bits"

// tileSize keeps the partial results of a reduction in the first-level cache.
const tileSize = 4 << 10

// tile returns how many bytes are reduced at a time, and the room that each partial result takes.
func tile(unit, width int) (size, room int) {
	size = min(max(tileSize/unit, 1)*unit, width)
	return size, roundUp(size, lineSize)
}

// fold sets sum to the reduction of pieces, in the fixed order. Sum may be one of them.
func (o *operation) fold(sum []byte, pieces [][]byte) {
	op := o.call.Op
	switch len(pieces) {
	case 1:
		copy(sum, pieces[0])
	case 2:
		op.Apply(sum, pieces[0], pieces[1])
	default:
		size, room := tile(op.Unit, min(o.relay.width, o.relay.longest))
		f := folder{op.Apply, o.relay.tiles.bytes(), room, 0, 0}
		for ; f.lo < len(sum); f.lo += size {
			f.hi = min(f.lo+size, len(sum))
			f.fold(sum[f.lo:f.hi], pieces, 0)
		}
	}
}

// A folder reduces the bytes from lo to hi of many pieces.
type folder struct {
	apply        func(dst, left, right []byte)
	tiles        []byte
	room, lo, hi int
}

// fold returns the reduction of pieces, which is in dst unless there is only one.
// It uses the tiles from free on.
func (f *folder) fold(dst []byte, pieces [][]byte, free int) []byte {
	switch len(pieces) {
	case 1:
		return pieces[0][f.lo:f.hi]
	case 2:
		f.apply(dst, pieces[0][f.lo:f.hi], pieces[1][f.lo:f.hi])
		return dst
	}
	split := 1 << (bits.Len(uint(len(pieces)-1)) - 1)
	left := f.fold(f.tiles[free*f.room:][:len(dst)], pieces[:split], free+1)
	right := f.fold(f.tiles[(free+1)*f.room:][:len(dst)], pieces[split:], free+2)
	f.apply(dst, left, right)
	return dst
}

// tilesFor returns how many tiles a fold of n pieces uses at most.
func tilesFor(n int) int { return 2 * bits.Len(uint(n-1)) }
