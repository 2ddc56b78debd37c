package comm

import (
	"math"
	"slices"

	"github.com/covey-mpi/covey/internal/errclass"
)

// FillDims replaces the zeros in dims so that their product is n. The new
// lengths are as close to each other as can be, and the longest comes first.
func FillDims(n int, dims []int) error {
	if n < 1 || n > math.MaxInt32 {
		return errclass.Arg.Errorf("a grid cannot have %d ranks", n)
	}
	rest, free := n, 0
	for _, d := range dims {
		switch {
		case d == 0:
			free++
		case d < 0:
			return errclass.Dims.Errorf("dimension %d is negative", d)
		case rest%d != 0:
			return errclass.Dims.Errorf("the dimensions %v do not divide %d ranks", dims, n)
		default:
			rest /= d
		}
	}
	if free == 0 && rest != 1 {
		return errclass.Dims.Errorf("the dimensions %v do not hold %d ranks", dims, n)
	}
	factors := balance(rest, free)
	for i, d := range dims {
		if d == 0 {
			dims[i], factors = factors[0], factors[1:]
		}
	}
	return nil
}

// balance returns k factors of n, falling, with the least spread between first
// and last. Of several such lists it returns the greatest, read from the end.
func balance(n, k int) []int {
	divisors, primes := factorise(n)
	factors, best := make([]int, k), slices.Repeat([]int{1}, k)
	spread := math.MaxInt
	var search func(i, rest, limit int)
	search = func(i, rest, limit int) {
		if rest == 1 {
			for j := i; j < k; j++ {
				factors[j] = 1
			}
			if s := factors[0] - factors[k-1]; s < spread || s == spread && compareBackward(factors, best) > 0 {
				spread = s
				copy(best, factors)
			}
			return
		}
		least := 0
		for _, p := range primes {
			if rest%p == 0 {
				least = p
			}
		}
		for _, d := range divisors {
			if d > limit {
				return
			}
			if d < least || rest%d != 0 || !reaches(d, k-i, rest) {
				continue
			}
			factors[i] = d
			// To do as well, every factor to come must be at least floor.
			if floor := factors[0] - spread; floor > 1 && reaches(floor, k-i-1, rest/d+1) {
				return
			}
			search(i+1, rest/d, d)
		}
	}
	if n > 1 {
		search(0, n, n)
	}
	return best
}

func compareBackward(a, b []int) int {
	for i, x := range slices.Backward(a) {
		if x != b[i] {
			return x - b[i]
		}
	}
	return 0
}

// reaches reports whether base, which is above 1, to the given power is at least n.
func reaches(base, power, n int) bool {
	product := 1
	for ; power > 0 && product < n; power-- {
		product *= base
	}
	return product >= n
}

// factorise returns n's divisors and its distinct prime factors, both rising.
func factorise(n int) (divisors, primes []int) {
	divisors = []int{1}
	for p := 2; n > 1; p++ {
		if p*p > n {
			p = n
		}
		if n%p == 0 {
			primes = append(primes, p)
		}
		for count := len(divisors); n%p == 0; n /= p {
			for _, d := range divisors[len(divisors)-count:] {
				divisors = append(divisors, d*p)
			}
		}
	}
	slices.Sort(divisors)
	return divisors, primes
}
