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
	merge(s, z.scratch[:middle], s[middle:], z.cmp)
}

// merge fills dst from two sorted runs that are not empty. The right one may be the end of dst.
func merge[T any](dst, left, right []T, cmp func(a, b T) int) {
	a, b := left[0], right[0]
	i, j := 0, 0
	for {
		for cmp(b, a) < 0 {
			dst[i+j] = b
			if j++; j == len(right) {
				copy(dst[i+j:], left[i:])
				return
			}
			b = right[j]
		}
		dst[i+j] = a
		if i++; i == len(left) {
			copy(dst[i+j:], right[j:])
			return
		}
		a = left[i]
	}
}
