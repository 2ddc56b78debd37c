package engine

import "math/bits"

// A parcel is a payload that the engine holds in memory of its own.
type parcel struct {
	bytes    []byte
	filled   int
	arriving bool
	dropped  bool     // its send was cancelled while it was arriving
	heir     *request // matched it while it was arriving
	nextFree *parcel
}

const (
	parcelCost     = 64
	smallestParcel = 5  // as a power of two
	largestPooled  = 20 // likewise
	pooledBytes    = 4 << 20
)

// A parcelPool keeps some parcels of each power of two for reuse.
type parcelPool struct {
	free  [largestPooled + 1]*parcel
	bytes int
}

func (pool *parcelPool) get(size int) *parcel {
	class := max(smallestParcel, bits.Len(uint(size-1)))
	if class > largestPooled {
		return &parcel{bytes: make([]byte, size)}
	}
	p := pool.free[class]
	if p == nil {
		return &parcel{bytes: make([]byte, size, 1<<class)}
	}
	pool.free[class] = p.nextFree
	pool.bytes -= cap(p.bytes)
	*p = parcel{bytes: p.bytes[:size]}
	return p
}

func (pool *parcelPool) put(p *parcel) {
	if size := cap(p.bytes); size <= 1<<largestPooled && pool.bytes+size <= pooledBytes {
		class := bits.Len(uint(size - 1))
		p.nextFree, pool.free[class] = pool.free[class], p
		pool.bytes += size
	}
}
