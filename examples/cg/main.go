// Cg solves Poisson's equation on the unit square by conjugate gradients.
//
//	covey run -n 4 ./examples/cg [-size 300]
//
// The ranks form a Cartesian grid, and each owns one tile of the points. Every
// iteration has one halo exchange, by persistent requests on views of the tile's
// rows and columns, and two global sums.
package main

import (
	"errors"
	"flag"
	"fmt"
	"math"

	"github.com/covey-mpi/covey/mpi"
)

func main() {
	size := flag.Int("size", 300, "inner points along each side of the square")
	flag.Parse()

	mpi.Main(func(c *mpi.Comm) error {
		iterations, worst, err := solve(c, *size)
		if err == nil && c.Rank() == 0 {
			fmt.Printf("%d iterations on %d ranks: within %.1e of the exact solution\n", iterations, c.Size(), worst)
		}
		return err
	})
}

// The equation is −∇²u = source, with u = 0 on the edges. The five-point stencil
// makes no error on this solution.
func exact(x, y float64) float64  { return x * (1 - x) * y * (1 - y) }
func source(x, y float64) float64 { return 2 * (x*(1-x) + y*(1-y)) }

// tolerance is the factor by which the residual must shrink.
const tolerance = 1e-10

// solve returns the number of iterations, and the largest error that is left.
func solve(c *mpi.Comm, size int) (iterations int, worst float64, err error) {
	t, err := newTile(c, size)
	if err != nil {
		return 0, 0, err
	}
	spacing := 1 / float64(size+1)
	u, residual, direction, image := t.vector(), t.vector(), t.vector(), t.vector()
	t.each(func(i, row, column int) {
		residual[i] = spacing * spacing * source(float64(column+1)*spacing, float64(row+1)*spacing)
	})
	copy(direction, residual)
	halo, err := t.haloRequests(direction)
	if err != nil {
		return 0, 0, err
	}

	norm, err := t.dot(residual, residual)
	for goal := norm * tolerance * tolerance; norm > goal && err == nil; iterations++ {
		if err := errors.Join(mpi.StartAll(halo...), mpi.WaitAll(halo...)); err != nil {
			return 0, 0, err
		}
		t.each(func(i, _, _ int) {
			image[i] = 4*direction[i] - direction[i-1] - direction[i+1] - direction[i-t.width] - direction[i+t.width]
		})
		var curvature float64
		if curvature, err = t.dot(direction, image); err != nil {
			break
		}
		step, previous := norm/curvature, norm
		t.each(func(i, _, _ int) {
			u[i] += step * direction[i]
			residual[i] -= step * image[i]
		})
		norm, err = t.dot(residual, residual)
		kept := norm / previous
		t.each(func(i, _, _ int) { direction[i] = residual[i] + kept*direction[i] })
	}
	if err != nil {
		return 0, 0, err
	}

	for _, request := range halo {
		request.Free()
	}
	t.each(func(i, row, column int) {
		worst = max(worst, math.Abs(u[i]-exact(float64(column+1)*spacing, float64(row+1)*spacing)))
	})
	worst, err = mpi.AllreduceValue(t.grid, worst, mpi.Max)
	return iterations, worst, errors.Join(err, t.grid.Free())
}
