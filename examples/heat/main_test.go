package main

import (
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

const testSteps = 100

func solveOn(t *testing.T, ranks int, p plate, steps int) (grid []float64) {
	mpitest.Run(t, ranks, func(t *testing.T, c *mpi.Comm) {
		whole, err := p.solve(c, steps)
		if err != nil {
			t.Fatal(err)
		}
		if c.Rank() == 0 {
			grid = whole
		}
	})
	return grid
}

func TestGridIsTheSameOnAnyNumberOfRanks(t *testing.T) {
	want := solveOn(t, 1, plate{65}, testSteps)
	for _, ranks := range []int{2, 4, 7} {
		if !slices.Equal(solveOn(t, ranks, plate{65}, testSteps), want) {
			t.Errorf("the grid on %d ranks differs from that on 1", ranks)
		}
	}
}

func TestGridConvergesOnTheAnalyticSolution(t *testing.T) {
	// Half the spacing takes four times the steps, and should leave a quarter of the error.
	coarse := plate{33}.worstError(solveOn(t, 4, plate{33}, testSteps/4), testSteps/4)
	fine := plate{65}.worstError(solveOn(t, 4, plate{65}, testSteps), testSteps)
	if fine > 2e-3 || coarse < 3.5*fine {
		t.Errorf("the errors are %g and then %g", coarse, fine)
	}
}

func TestPicture(t *testing.T) {
	path := filepath.Join(t.TempDir(), "heat.png")
	if err := draw(path, []float64{0, 1, -1, 0}, 2); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	picture, err := png.Decode(file)
	if err != nil {
		t.Fatal(err)
	}
	if red, _, blue, _ := picture.At(1, 0).RGBA(); red <= blue {
		t.Error("the hot point is not red")
	}
	if red, _, blue, _ := picture.At(0, 1).RGBA(); red >= blue {
		t.Error("the cold point is not blue")
	}
}
