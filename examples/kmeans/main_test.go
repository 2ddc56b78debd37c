package main

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

func TestFindsTheCentresOnAnyNumberOfRanks(t *testing.T) {
	want := []point{{0, 0, 0}, {100, 0, 50}, {0, -100, 20}}
	var points []point
	for i := range 2 * batch {
		offset := float64(i%2*2-1) * float64(1+i/2%7) // pairs cancel
		for _, p := range want {
			points = append(points, point{p[0] + offset, p[1] - offset, p[2]})
		}
	}
	name := filepath.Join(t.TempDir(), "points")
	data, err := binary.Append(nil, binary.NativeEndian, points)
	if err := errors.Join(err, os.WriteFile(name, data, 0o600)); err != nil {
		t.Fatal(err)
	}
	for _, ranks := range []int{1, 5} {
		mpitest.Run(t, ranks, func(t *testing.T, c *mpi.Comm) {
			if got, err := cluster(c, name, len(want)); err != nil || !slices.Equal(got, want) {
				t.Errorf("got %v, %v", got, err)
			}
		})
	}
}

func TestAMissingFileFailsEveryRank(t *testing.T) {
	name := filepath.Join(t.TempDir(), "missing")
	mpitest.Run(t, 3, func(t *testing.T, c *mpi.Comm) {
		if _, err := cluster(c, name, 2); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("got %v", err)
		}
	})
}
