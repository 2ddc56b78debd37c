package docs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/pprof"
	"testing"
	"time"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

func loop(ctx context.Context, c *mpi.Comm, step, save func() error) error {
	for {
		stop, err := c.ShouldStop(ctx)
		if err != nil {
			return err
		}
		if stop {
			return save()
		}
		if err := step(); err != nil {
			return err
		}
	}
}

func TestALoopStopsAndSaves(t *testing.T) {
	mpitest.Run(t, 3, func(t *testing.T, c *mpi.Comm) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(1+c.Rank())*time.Millisecond)
		defer cancel()
		steps, saved := 0, []int(nil)
		err := loop(ctx, c, func() error { steps++; return nil }, func() (err error) {
			saved, err = mpi.AllgatherValue(c, steps)
			return err
		})
		if err != nil || fmt.Sprint(saved) != fmt.Sprint([]int{steps, steps, steps}) {
			t.Errorf("saved %v, %v", saved, err)
		}
	})
}

func sumInTime(ctx context.Context, c *mpi.Comm, totals, counts []int) error {
	work, err := c.Dup()
	if err != nil {
		return err
	}
	defer func() { _ = work.Free() }()
	err = work.WithContext(ctx, func() error { return mpi.Allreduce(work, totals, counts, mpi.Sum) })
	if errors.Is(err, mpi.ErrAbandoned) {
		return c.Barrier() // work has ended, and c has not
	}
	return err
}

func TestGivingUpLeavesTheParent(t *testing.T) {
	mpitest.Run(t, 2, func(t *testing.T, c *mpi.Comm) {
		if c.Rank() == 1 {
			if _, err := c.Dup(); errors.Join(err, c.Barrier()) != nil {
				t.Error("the parent has failed")
			}
			return
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if err := sumInTime(ctx, c, []int{0}, []int{1}); err != nil {
			t.Error(err)
		}
	})
}

func profiled(c *mpi.Comm) error {
	f, err := os.Create(fmt.Sprintf("cpu.%d.pprof", c.Rank()))
	if err != nil {
		return err
	}
	defer f.Close()
	if err := pprof.StartCPUProfile(f); err != nil {
		return err
	}
	defer pprof.StopCPUProfile()
	return c.Barrier()
}

func TestARankWritesItsProfile(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	mpitest.Run(t, 1, func(t *testing.T, c *mpi.Comm) {
		err := profiled(c)
		if data, _ := os.ReadFile(filepath.Join(dir, "cpu.0.pprof")); err != nil || len(data) == 0 {
			t.Errorf("the profile has %d bytes: %v", len(data), err)
		}
	})
}

func TestStringsAreObjects(t *testing.T) {
	mpitest.Run(t, 2, func(t *testing.T, c *mpi.Comm) {
		host, _ := os.Hostname()
		hosts, err := mpi.AllgatherObject(c, host)
		if err != nil || len(hosts) != 2 || hosts[1] != host {
			t.Errorf("got %q, %v", hosts, err)
		}
	})
}
