// Heat lets a square plate cool, with its edges held at zero, and draws the result.
//
//	covey run -n 4 ./examples/heat [-size 256] [-steps 2000] [-o heat.png]
//
// Each rank owns a band of rows. Before every step it trades its first and last
// rows with its neighbours: a halo exchange.
package main

import (
	"flag"
	"fmt"
	"math"
	"slices"

	"github.com/covey-mpi/covey/mpi"
)

func main() {
	size := flag.Int("size", 256, "points along each side of the plate")
	steps := flag.Int("steps", 2000, "steps in time")
	output := flag.String("o", "heat.png", "the picture's `file`")
	flag.Parse()

	mpi.Main(func(c *mpi.Comm) error {
		p := plate{*size}
		grid, err := p.solve(c, *steps)
		if err != nil || c.Rank() != 0 {
			return err
		}
		if err := draw(*output, grid, p.size); err != nil {
			return err
		}
		fmt.Printf("%d steps of %d by %d points on %d ranks: within %.1e of the exact solution; wrote %s\n",
			*steps, p.size, p.size, c.Size(), p.worstError(grid, *steps), *output)
		return nil
	})
}

// A plate is the unit square, as size by size points. The outermost are its edges.
type plate struct{ size int }

// rate is the time step over the square of the spacing. Above 1/4 the method is unstable.
const rate = 0.2

// solve returns the temperatures after some steps, row by row, on rank 0.
func (p plate) solve(c *mpi.Comm, steps int) ([]float64, error) {
	n, inner := p.size, p.size-2
	if inner < c.Size() || steps < 0 {
		return nil, fmt.Errorf("%d ranks need a size of at least %d, and 0 or more steps", c.Size(), c.Size()+2)
	}

	// This rank's band is its rows, with a halo row above and below.
	mine := mpi.Divide(inner, c.Size(), c.Rank())
	rows := mine.Len()
	band, next := make([]float64, (rows+2)*n), make([]float64, (rows+2)*n)
	for y := 1; y <= rows; y++ {
		for x := 1; x < n-1; x++ {
			band[y*n+x] = p.exact(x, mine.Start+y, 0)
		}
	}

	for range steps {
		if err := exchangeHalos(c, band, n); err != nil {
			return nil, err
		}
		for y := 1; y <= rows; y++ {
			above, here, below := band[(y-1)*n:][:n], band[y*n:][:n], band[(y+1)*n:][:n]
			for x := 1; x < n-1; x++ {
				next[y*n+x] = here[x] + rate*(above[x]+below[x]+here[x-1]+here[x+1]-4*here[x])
			}
		}
		band, next = next, band
	}

	bands, err := mpi.Gatherv(c, nil, band[n:][:rows*n], 0)
	edge := make([]float64, n)
	return slices.Concat(edge, slices.Concat(bands...), edge), err
}

// exchangeHalos fills a band's halo rows from the ranks above and below.
func exchangeHalos(c *mpi.Comm, band []float64, width int) error {
	up, down := c.Rank()-1, c.Rank()+1
	if up < 0 {
		up = mpi.ProcNull // The halo is the plate's edge, and stays zero.
	}
	if down == c.Size() {
		down = mpi.ProcNull
	}
	row := func(y int) []float64 { return band[y*width:][:width] }
	last := len(band)/width - 1
	return mpi.WaitAll(
		mpi.Irecv(c, row(0), up, 0),
		mpi.Irecv(c, row(last), down, 0),
		mpi.Isend(c, row(1), up, 0),
		mpi.Isend(c, row(last-1), down, 0),
	)
}

// waves are the sine waves that make up the first temperatures.
var waves = []struct{ across, down, height float64 }{{1, 1, 0.3}, {3, 2, 1}, {2, 5, 1.5}}

// exact returns the analytic solution, in which each wave fades at its own pace.
func (p plate) exact(x, y, step int) float64 {
	spacing := 1 / float64(p.size-1)
	time := float64(step) * rate * spacing * spacing
	sum := 0.0
	for _, w := range waves {
		a, b := w.across*math.Pi, w.down*math.Pi
		sum += w.height * math.Exp(-(a*a+b*b)*time) * math.Sin(a*float64(x)*spacing) * math.Sin(b*float64(y)*spacing)
	}
	return sum
}

func (p plate) worstError(grid []float64, steps int) float64 {
	worst := 0.0
	for i, t := range grid {
		worst = max(worst, math.Abs(t-p.exact(i%p.size, i/p.size, steps)))
	}
	return worst
}
