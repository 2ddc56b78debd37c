package datatype

import (
	"math"
	"math/bits"
)

// A signature is MPI's type signature: a type's basic elements, without their displacements.
type signature struct {
	parts    []part // none for a basic or empty type
	elements int
	external int    // bytes in external32
	joined   digest // unset if there is one part, since most such types are never asked
}

// A part is count elements of a type that is not empty.
type part struct {
	of    *Type
	count int
}

func leafSignature(kind Kind, external int) signature {
	return signature{elements: 1, external: external, joined: digest{uint64(kind) + 1, digestBase}}
}

func joinSignatures(parts []part) signature {
	s := signature{parts: parts, joined: emptyDigest}
	for _, p := range parts {
		s.elements += p.count * p.of.elements
		s.external += p.count * p.of.external
		if len(parts) > 1 {
			s.joined = s.joined.then(p.digest())
		}
	}
	return s
}

func (p part) digest() digest {
	for len(p.of.parts) == 1 {
		p = part{p.of.parts[0].of, p.count * p.of.parts[0].count}
	}
	return p.of.joined.times(p.count)
}

// prefix visits whole elements that together measure up to amount, as t repeats
// without end, and returns what is left over: less than one basic element.
func (t *Type) prefix(amount int, measure func(*Type) int, visit func(part)) (rest int) {
	if t.size == 0 {
		return amount
	}
	for parts := []part{{t, math.MaxInt}}; len(parts) > 0 && amount > 0; {
		p := parts[0]
		n := min(p.count, amount/measure(p.of))
		visit(part{p.of, n})
		amount -= n * measure(p.of)
		if parts = parts[1:]; n < p.count {
			parts = p.of.parts
		}
	}
	return amount
}

// Elements returns how many basic elements are in the first size packed bytes of
// a message of t, and whether the bytes end at the end of one.
func (t *Type) Elements(size int) (n int, whole bool) {
	rest := t.prefix(size, (*Type).Size, func(p part) { n += p.count * p.of.elements })
	return n, rest == 0
}

// SizeOfElements returns the packed bytes of the first n basic elements of a message of t.
func (t *Type) SizeOfElements(n int) (size int) {
	t.prefix(n, func(t *Type) int { return t.elements }, func(p part) { size += p.count * p.of.size })
	return size
}

// Signature returns a hash of the kinds of the basic elements in the first size
// packed bytes of a message of t. It depends on that sequence alone, so a sender
// and a receiver whose types match get the same value.
func (t *Type) Signature(size int) uint64 {
	d := emptyDigest
	t.prefix(size, (*Type).Size, func(p part) { d = d.then(p.digest()) })
	return d.hash
}

// A digest is a polynomial hash of a sequence, modulo a prime. Digests can be
// joined and repeated without going through the sequence again.
type digest struct {
	hash  uint64
	shift uint64 // digestBase to the power of the length
}

const (
	digestPrime = 1<<61 - 1
	digestBase  = 0x1b873593cc9e2d51
)

var emptyDigest = digest{0, 1}

func (d digest) then(e digest) digest {
	return digest{(mulMod(d.hash, e.shift) + e.hash) % digestPrime, mulMod(d.shift, e.shift)}
}

func (d digest) times(n int) digest {
	result := emptyDigest
	for ; n > 0; n, d = n>>1, d.then(d) {
		if n&1 == 1 {
			result = result.then(d)
		}
	}
	return result
}

func mulMod(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return ((high<<3 | low>>61) + low&digestPrime) % digestPrime
}
