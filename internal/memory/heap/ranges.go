package heap

import "math/bits"

// Ranges hands out ranges of addresses or offsets, and merges those that come back.
// Both take constant time, since free ranges are kept in bins by their length.
type Ranges struct {
	bins [binCount]*Range
}

// A Range is a piece of what one call of [Ranges.Add] has added.
type Range struct {
	Start, Length int

	before, after  *Range // the pieces that it touches
	previous, next *Range // in its bin
	free           bool
}

const (
	// Each doubling of the length has 1<<binBits bins.
	binBits  = 3
	binCount = 64 << binBits
)

func binOf(length int) int {
	shift := max(bits.Len(uint(length))-1-binBits, 0)
	return shift<<binBits + length>>shift
}

// Add adds a free range, which is never merged with another that was added.
func (rs *Ranges) Add(start, length int) { rs.link(&Range{Start: start, Length: length}) }

// Take returns a range that starts at a multiple of align, or nil. It tries only the
// newest range of each bin, so it may miss one that is less than an eighth longer than
// length and align together.
func (rs *Ranges) Take(length, align int) *Range {
	for _, r := range rs.bins[binOf(length):] {
		if r == nil {
			continue
		}
		gap := -r.Start & (align - 1)
		if r.Length-gap < length {
			continue
		}
		if rs.Remove(r); gap > 0 {
			rest := r.split(gap)
			rs.link(r)
			r = rest
		}
		if r.Length > length {
			rs.link(r.split(length))
		}
		return r
	}
	return nil
}

// Put frees a result of Take, and returns the free range that now includes it.
func (rs *Ranges) Put(r *Range) *Range {
	if after := r.after; after != nil && after.free {
		rs.Remove(after)
		r.absorbNext()
	}
	if before := r.before; before != nil && before.free {
		rs.Remove(before)
		before.absorbNext()
		r = before
	}
	rs.link(r)
	return r
}

// Remove withdraws a free range.
func (rs *Ranges) Remove(r *Range) {
	if r.previous != nil {
		r.previous.next = r.next
	} else {
		rs.bins[binOf(r.Length)] = r.next
	}
	if r.next != nil {
		r.next.previous = r.previous
	}
	r.previous, r.next, r.free = nil, nil, false
}

func (rs *Ranges) link(r *Range) {
	bin := &rs.bins[binOf(r.Length)]
	if r.next = *bin; r.next != nil {
		r.next.previous = r
	}
	*bin, r.free = r, true
}

// split cuts r down to length, and returns the rest.
func (r *Range) split(length int) *Range {
	rest := &Range{Start: r.Start + length, Length: r.Length - length, before: r, after: r.after}
	if rest.after != nil {
		rest.after.before = rest
	}
	r.Length, r.after = length, rest
	return rest
}

func (r *Range) absorbNext() {
	r.Length += r.after.Length
	if r.after = r.after.after; r.after != nil {
		r.after.before = r
	}
}
