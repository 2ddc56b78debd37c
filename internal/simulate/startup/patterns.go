package startup

import "iter"

// AllPairs is the [Job.Pairs] in which every rank sends to every other, the nearest first.
func AllPairs(ranks int) iter.Seq2[int, int] {
	return shifts(ranks, func(distance int) int { return distance + 1 })
}

// Dissemination is the [Job.Pairs] in which every rank sends to those 1, 2, 4 and so on above it.
func Dissemination(ranks int) iter.Seq2[int, int] {
	return shifts(ranks, func(distance int) int { return 2 * distance })
}

func shifts(ranks int, next func(distance int) int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for distance := 1; distance < ranks; distance = next(distance) {
			for from := range ranks {
				if !yield(from, (from+distance)%ranks) {
					return
				}
			}
		}
	}
}

// Gather is the [Job.Pairs] in which every rank sends to rank 0.
func Gather(ranks int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for from := 1; from < ranks && yield(from, 0); {
			from++
		}
	}
}
