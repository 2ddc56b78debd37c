package rma

import "math/rand/v2"

// A tree is regions in the order of their displacements. It is a treap: each node has a
// random priority above its children's, which keeps it shallow in any order of changes.
type tree struct {
	region
	priority      uint32
	lower, higher *tree
}

// firstEndingAfter returns the first region that ends after a displacement, or nil.
func (t *tree) firstEndingAfter(disp int) (first *region) {
	for t != nil {
		if t.disp+t.size > disp {
			first, t = &t.region, t.lower
		} else {
			t = t.higher
		}
	}
	return first
}

func (t *tree) each(f func(region)) {
	if t != nil {
		t.lower.each(f)
		f(t.region)
		t.higher.each(f)
	}
}

// with returns t with a region added.
func (t *tree) with(r region) *tree {
	lower, higher := t.split(r.disp)
	return join(join(lower, &tree{region: r, priority: rand.Uint32()}), higher)
}

// without returns t without the region at a displacement, which it must have.
func (t *tree) without(disp int) *tree {
	switch {
	case disp < t.disp:
		t.lower = t.lower.without(disp)
	case disp > t.disp:
		t.higher = t.higher.without(disp)
	default:
		return join(t.lower, t.higher)
	}
	return t
}

// split divides t into the regions below a displacement, and the others.
func (t *tree) split(disp int) (lower, higher *tree) {
	switch {
	case t == nil:
		return nil, nil
	case t.disp < disp:
		t.higher, higher = t.higher.split(disp)
		return t, higher
	}
	lower, t.lower = t.lower.split(disp)
	return lower, t
}

// join is the reverse of split.
func join(lower, higher *tree) *tree {
	switch {
	case lower == nil:
		return higher
	case higher == nil:
		return lower
	case lower.priority > higher.priority:
		lower.higher = join(lower.higher, higher)
		return lower
	}
	higher.lower = join(lower, higher.lower)
	return higher
}
