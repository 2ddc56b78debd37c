package main

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

// runUntil returns the highest temperature.
func runUntil(t *testing.T, name string, ranks, side, steps int) (hottest float64) {
	mpitest.Run(t, ranks, func(t *testing.T, c *mpi.Comm) {
		got, err := simulate(c, name, side, steps, nil)
		if err != nil {
			t.Fatal(err)
		}
		if c.Rank() == 0 {
			hottest = got
		}
	})
	return hottest
}

func TestACornerHasThreeWarmNeighbours(t *testing.T) {
	if got := runUntil(t, filepath.Join(t.TempDir(), "cube"), 8, 2, 1); got != 400.0/7 {
		t.Errorf("got %v", got)
	}
}

func TestRestartingOnOtherRanksChangesNoBit(t *testing.T) {
	straight, resumed := filepath.Join(t.TempDir(), "straight"), filepath.Join(t.TempDir(), "resumed")
	runUntil(t, straight, 1, 7, 12)
	saved := runUntil(t, resumed, 8, 7, 5)
	if loaded := runUntil(t, resumed, 2, 7, 0); loaded != saved {
		t.Errorf("saved %v, but loaded %v", saved, loaded)
	}
	runUntil(t, resumed, 3, 7, 12)
	want, wantErr := os.ReadFile(straight)
	got, err := os.ReadFile(resumed)
	if err := errors.Join(wantErr, err); err != nil || !bytes.Equal(got, want) {
		t.Errorf("the checkpoints differ: %v", err)
	}
}
