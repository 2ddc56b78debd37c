package datatype

import (
	"encoding/binary"
	"math/bits"
	"runtime"
	"slices"
)

// ExternalSize returns the bytes of one element in external32, MPI's portable
// big-endian representation.
func (t *Type) ExternalSize() int { return t.external }

// GatherExternal packs b, which is elements of t, into dst in external32.
func GatherExternal(dst []byte, b Buffer, t *Type) { convertBuffer(dst, b, t, gather) }

// ScatterExternal unpacks the whole basic elements of src, which is in external32,
// into b, which is elements of t. It returns the number of b's packed bytes filled.
func ScatterExternal(src []byte, b Buffer, t *Type) int { return convertBuffer(src, b, t, scatter) }

func convertBuffer(external []byte, b Buffer, t *Type, way direction) (done int) {
	if b.Size == 0 {
		return 0
	}
	const stageBytes = 32 << 10
	stage := make([]byte, min(b.Size, max(stageBytes/t.size, 1)*t.size))
	for done < b.Size {
		packed := stage[:min(len(stage), b.Size-done)]
		if way == gather {
			b.Gather(packed, done)
		}
		c := converter{packed, external, way == gather}
		complete := c.convert(t, len(packed)/t.size)
		packed, external = packed[:len(packed)-len(c.packed)], c.external
		if way == scatter {
			b.Scatter(packed, done)
		}
		if done += len(packed); !complete {
			break
		}
	}
	return done
}

// A converter holds what is left of both forms. The machine is little-endian.
type converter struct {
	packed, external []byte
	outward          bool
}

// convert reports whether there was room for all count elements.
func (c *converter) convert(t *Type, count int) bool {
	switch {
	case t.size == 0:
		return true
	case len(t.parts) == 0:
		return c.convertBasic(t, count)
	case len(t.parts) == 1:
		p := t.parts[0]
		return c.convert(p.of, count*p.count)
	}
	for range count {
		for _, p := range t.parts {
			if !c.convert(p.of, p.count) {
				return false
			}
		}
	}
	return true
}

func (c *converter) convertBasic(t *Type, count int) bool {
	n := min(count, len(c.packed)/t.size, len(c.external)/t.external)
	packed, external := c.packed[:n*t.size], c.external[:n*t.external]
	c.packed, c.external = c.packed[len(packed):], c.external[len(external):]
	x87 := runtime.GOARCH == "amd64" && (t.kind == LongDouble || t.kind == LongDoubleComplex)
	word := 1
	if t.kind < NumKinds {
		word = kinds[t.kind].align
	}
	switch {
	case t.external < t.size:
		for i := range n {
			c.resizeInteger(packed[i*t.size:][:t.size], external[i*t.external:][:t.external], t.kind == Int64)
		}
	case x87 && c.outward:
		extendedToQuad(external, packed)
	case x87:
		quadToExtended(packed, external)
	case c.outward:
		reverseWords(external, packed, word)
	default:
		reverseWords(packed, external, word)
	}
	return n == count
}

// resizeInteger converts an integer whose external form holds only its low bytes.
func (c *converter) resizeInteger(native, external []byte, signed bool) {
	if c.outward {
		reverseWords(external, native[:len(external)], len(external))
		return
	}
	reverseWords(native[:len(external)], external, len(external))
	var fill byte
	if signed && int8(external[0]) < 0 {
		fill = 0xff
	}
	for i := len(external); i < len(native); i++ {
		native[i] = fill
	}
}

func reverseWords(dst, src []byte, word int) {
	switch word {
	case 4:
		for i := 0; i < len(src); i += 4 {
			binary.BigEndian.PutUint32(dst[i:], binary.LittleEndian.Uint32(src[i:]))
		}
	case 8:
		for i := 0; i < len(src); i += 8 {
			binary.BigEndian.PutUint64(dst[i:], binary.LittleEndian.Uint64(src[i:]))
		}
	default:
		copy(dst, src)
		for i := 0; word > 1 && i < len(src); i += word {
			slices.Reverse(dst[i : i+word])
		}
	}
}

// The x87 extended format and binary128 share their sign and exponent. The
// first has an explicit leading bit and 63 more; the second has 112.

func extendedToQuad(dst, src []byte) {
	for i := 0; i < len(src); i += 16 {
		fraction := binary.LittleEndian.Uint64(src[i:]) << 1
		exponent := uint64(binary.LittleEndian.Uint16(src[i+8:]))
		binary.BigEndian.PutUint64(dst[i:], exponent<<48|fraction>>16)
		binary.BigEndian.PutUint64(dst[i+8:], fraction<<48)
	}
}

func quadToExtended(dst, src []byte) {
	const leading, special = 1 << 63, 0x7fff
	for i := 0; i < len(src); i += 16 {
		high, low := binary.BigEndian.Uint64(src[i:]), binary.BigEndian.Uint64(src[i+8:])
		exponent, fraction, dropped := high>>48, high<<16>>1|low>>49, low<<15
		if exponent&special == special {
			if fraction == 0 && dropped != 0 {
				fraction = leading >> 1 // a NaN must not become an infinity
			}
		} else {
			_, roundUp := bits.Add64(dropped, leading-1, fraction&1) // to nearest, ties to even
			fraction += roundUp
			exponent += fraction >> 63
		}
		if exponent&special != 0 {
			fraction |= leading
		}
		binary.LittleEndian.PutUint64(dst[i:], fraction)
		binary.LittleEndian.PutUint64(dst[i+8:], exponent)
	}
}
