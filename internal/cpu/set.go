package cpu

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Max is the most CPUs that Linux can be built for. Every CPU's number is less.
const Max = 8192

// A Set is the numbers of some CPUs, in ascending order.
type Set []int

// ParseSet reads a list as the kernel writes it, such as "0-15,128-143\n".
func ParseSet(text string) (s Set, err error) {
	if text = strings.TrimSpace(text); text == "" {
		return nil, nil
	}
	for span := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(span, "-")
		if !isRange {
			to = from
		}
		first, errFirst := strconv.Atoi(from)
		last, errLast := strconv.Atoi(to)
		if cmp.Or(errFirst, errLast) != nil || first > last || last >= Max || len(s) > 0 && first <= s[len(s)-1] {
			return nil, fmt.Errorf("%q is not an ascending list of CPUs below %d", text, Max)
		}
		for s = slices.Grow(s, last-first+1); first <= last; first++ {
			s = append(s, first)
		}
	}
	return s, nil
}

// String is the inverse of [ParseSet].
func (s Set) String() string {
	var spans []string
	for len(s) > 0 {
		n := 1
		for n < len(s) && s[n] == s[0]+n {
			n++
		}
		span := strconv.Itoa(s[0])
		if n > 1 {
			span += "-" + strconv.Itoa(s[n-1])
		}
		spans, s = append(spans, span), s[n:]
	}
	return strings.Join(spans, ",")
}

// Has reports whether a CPU is in s.
func (s Set) Has(cpu int) bool {
	_, found := slices.BinarySearch(s, cpu)
	return found
}

// Includes reports whether all of other is in s.
func (s Set) Includes(other Set) bool {
	return !slices.ContainsFunc(other, func(cpu int) bool { return !s.Has(cpu) })
}

// Cut returns the CPUs of s that are in other, and those that are not.
func (s Set) Cut(other Set) (inside, outside Set) {
	for _, cpu := range s {
		if other.Has(cpu) {
			inside = append(inside, cpu)
		} else {
			outside = append(outside, cpu)
		}
	}
	return inside, outside
}
