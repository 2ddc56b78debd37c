// Kmeans clusters the points of a file that may be larger than all ranks' memory. The
// file holds three float64s for each point, and its first points are the first guess.
//
//	covey run -n 4 ./examples/kmeans -k 8 points.bin
package main

import (
	"flag"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/covey-mpi/covey/mpi"
)

type point [3]float64

const (
	pointSize = 3 * 8
	batch     = 1 << 12 // points that a rank holds at once
	maxPasses = 100
)

// A tally is made of nothing but float64s, so it can be summed element-wise.
type tally struct {
	sum   point
	count float64
}

func main() {
	k := flag.Int("k", 8, "number of clusters")
	flag.Parse()
	mpi.Main(func(c *mpi.Comm) error {
		if flag.NArg() != 1 {
			if c.Rank() == 0 {
				fmt.Fprintln(os.Stderr, "usage: kmeans [-k CLUSTERS] FILE")
			}
			return mpi.Exit(2)
		}
		centres, err := cluster(c, flag.Arg(0), *k)
		if err == nil && c.Rank() == 0 {
			fmt.Println(centres)
		}
		return err
	})
}

// cluster returns the k centres on every rank.
func cluster(c *mpi.Comm, name string, k int) ([]point, error) {
	f, err := mpi.OpenFile(c, name, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	size, err := f.Size()
	if err != nil {
		return nil, err
	}
	if k < 1 || size%pointSize != 0 || size/pointSize < k {
		return nil, fmt.Errorf("%s: cannot make %d clusters of %g points", name, k, float64(size)/pointSize)
	}
	mine := mpi.Divide(size/pointSize, c.Size(), c.Rank())
	centres := make([]point, k)
	if err := mpi.ReadAt(f, centres, 0); err != nil {
		return nil, err
	}
	add := mpi.Elementwise[tally](mpi.Sum[float64])
	for range maxPasses {
		tallies, err := assign(f, mine, centres)
		if err != nil {
			return nil, err
		}
		if err := mpi.Allreduce(c, tallies, tallies, add); err != nil {
			return nil, err
		}
		before := slices.Clone(centres)
		for i, t := range tallies {
			if t.count > 0 {
				centres[i] = point{t.sum[0] / t.count, t.sum[1] / t.count, t.sum[2] / t.count}
			}
		}
		// All ranks have the same bits, so all stop together.
		if slices.Equal(centres, before) {
			break
		}
	}
	return centres, nil
}

// assign adds each point of a range to the tally of its nearest centre.
func assign(f *mpi.File, mine mpi.Range, centres []point) ([]tally, error) {
	tallies := make([]tally, len(centres))
	buf := make([]point, batch)
	for at := mine.Start; at < mine.End; at += batch {
		points := buf[:min(batch, mine.End-at)]
		if err := mpi.ReadAt(f, points, at*pointSize); err != nil {
			return nil, err
		}
		for _, p := range points {
			t := &tallies[nearest(centres, p)]
			t.sum = point{t.sum[0] + p[0], t.sum[1] + p[1], t.sum[2] + p[2]}
			t.count++
		}
	}
	return tallies, nil
}

func nearest(centres []point, p point) (best int) {
	least := math.Inf(1)
	for i, q := range centres {
		x, y, z := p[0]-q[0], p[1]-q[1], p[2]-q[2]
		if distance := x*x + y*y + z*z; distance < least {
			best, least = i, distance
		}
	}
	return best
}
