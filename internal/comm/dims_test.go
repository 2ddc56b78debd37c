package comm

import (
	"cmp"
	"errors"
	"slices"
	"testing"

	"github.com/covey-mpi/covey/internal/errclass"
)

// factorings lists every falling sequence of k factors of n, in lexical order.
func factorings(n, k, limit int) (all [][]int) {
	if k == 0 && n == 1 {
		return [][]int{nil}
	}
	for d := 1; d <= min(n, limit) && k > 0; d++ {
		if n%d == 0 {
			for _, rest := range factorings(n/d, k-1, d) {
				all = append(all, append([]int{d}, rest...))
			}
		}
	}
	return all
}

func TestFillDimsIsOptimal(t *testing.T) {
	for n := 1; n <= 1000; n++ {
		for k := 1; k <= 5; k++ {
			want := slices.MinFunc(factorings(n, k, n), func(a, b []int) int {
				return cmp.Or(a[0]-a[k-1]-(b[0]-b[k-1]), compareBackward(b, a))
			})
			got := make([]int, k)
			if err := FillDims(n, got); err != nil || !slices.Equal(got, want) {
				t.Fatalf("%d ranks in %d dimensions: got %v, %v, want %v", n, k, got, err, want)
			}
		}
	}
}

func TestFillDimsOfLargeCounts(t *testing.T) {
	for _, n := range []int{1<<31 - 1, 1 << 30, 2095133040, 1009 << 20, 31 * 69189120} {
		for _, k := range []int{2, 3, 6, 10, 16, 40} {
			dims, product := make([]int, k), 1
			err := FillDims(n, dims)
			for _, d := range dims {
				product *= d
			}
			if err != nil || product != n {
				t.Errorf("%d ranks: got %v, %v", n, dims, err)
			}
		}
	}
}

func TestFillDimsKeepsGivenLengths(t *testing.T) {
	dims := []int{0, 3, 0}
	if err := FillDims(24, dims); err != nil || !slices.Equal(dims, []int{4, 3, 2}) {
		t.Errorf("got %v, %v", dims, err)
	}
	for _, bad := range [][]int{{5, 0}, {-1, 0}, {2, 3}, {}} {
		if err := FillDims(24, bad); !errors.Is(err, errclass.Dims) {
			t.Errorf("%v: got %v", bad, err)
		}
	}
}
