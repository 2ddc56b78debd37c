package stablesort

// Merge sorts s, which consists of sorted runs of the given lengths. It uses spare as [Sort] does.
func Merge[T any](s []T, lengths []int, spare []T, cmp func(a, b T) int) {
	newSorter(len(s), spare, cmp).mergeRuns(s, lengths)
}

func (z *sorter[T]) mergeRuns(s []T, lengths []int) {
	if len(lengths) < 2 {
		return
	}
	left, right, middle := lengths[:len(lengths)/2], lengths[len(lengths)/2:], 0
	for _, n := range left {
		middle += n
	}
	z.mergeRuns(s[:middle], left)
	z.mergeRuns(s[middle:], right)
	z.mergeInPlace(s, middle)
}

// mergeInPlace joins the sorted runs before and after middle.
func (z *sorter[T]) mergeInPlace(s []T, middle int) {
	if middle == 0 || middle == len(s) || z.cmp(s[middle], s[middle-1]) >= 0 {
		return
	}
	if excess := middle - len(z.scratch); excess > 0 {
		z.mergeInPlace(s[excess:], middle-excess)
		middle = excess
	}
	copy(z.scratch, s[:middle])
	z.merge(s, z.scratch[:middle], s[middle:])
}

// merge fills dst from two sorted runs. The right one may be the end of dst.
func (z *sorter[T]) merge(dst, left, right []T) {
	// The strings of long runs are not in the cache. A comparison would wait for
	// each in turn, so they are fetched a window at a time.
	const cached, window = 1 << 13, 32
	fetch := len(z.strings) > 0 && len(dst) > cached
	i, j := 0, 0
	for i < len(left) && j < len(right) {
		l, r := left[i:], right[j:]
		if fetch {
			l, r = l[:min(window, len(l))], r[:min(window, len(r))]
			prefetch(l, z.strings)
			prefetch(r, z.strings)
		}
		di, dj := interleave(dst[i+j:], l, r, z.cmp)
		i, j = i+di, j+dj
	}
	copy(dst[i+j:], left[i:])
	copy(dst[len(left)+j:], right[j:])
}

// interleave merges until one run ends, and returns how much it has taken of each.
func interleave[T any](dst, left, right []T, cmp func(a, b T) int) (i, j int) {
	a, b := left[0], right[0]
	for {
		for cmp(b, a) < 0 {
			dst[i+j] = b
			if j++; j == len(right) {
				return i, j
			}
			b = right[j]
		}
		dst[i+j] = a
		if i++; i == len(left) {
			return i, j
		}
		a = left[i]
	}
}
