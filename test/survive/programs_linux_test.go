package survive

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/covey-mpi/covey/mpi"
)

// programs are what this test binary runs when it is started with one's name.
var programs = map[string]func(c *mpi.Comm) error{
	"slow": afterADeath(func(c *mpi.Comm) error {
		if c.Rank() == 1 {
			time.Sleep(time.Second)
		}
		_, err := c.Shrink()
		return err
	}),
	"stuck": afterADeath(func(c *mpi.Comm) error {
		_, _, err := mpi.RecvValue[int](c, 1-c.Rank(), 0)
		return err
	}),
	"locked": dieHoldingALock,
	"spawn": func(c *mpi.Comm) (err error) {
		both := c.Parent()
		if both == nil {
			both, err = c.Spawn(0, mpi.Program{Args: []string{"spawn"}, Ranks: 2})
		}
		if err != nil {
			return err
		}
		if _, err := both.Agree(true); err != nil && !expected(err) {
			return err
		}
		if c.Parent() != nil && c.Rank() == 1 {
			die()
		}
		if err := both.Barrier(); !errors.Is(err, mpi.ErrProcFailed) {
			return fmt.Errorf("the barrier gave %w", err)
		}
		if both, err = both.Shrink(); err != nil {
			return err
		}
		fmt.Printf("%d here and %d there\n", both.Size(), both.RemoteGroup().Size())
		return both.Disconnect()
	},
}

func die() {
	dieIn(1)
	time.Sleep(time.Hour)
}

// afterADeath kills rank 2 of three, and has the others go on with f.
func afterADeath(f func(c *mpi.Comm) error) func(c *mpi.Comm) error {
	return func(c *mpi.Comm) error {
		if _, err := mpi.AllreduceValue(c, 1, mpi.Sum); c.Rank() == 2 {
			die()
		} else if err != nil && !expected(err) {
			return err
		}
		if err := c.Barrier(); !errors.Is(err, mpi.ErrProcFailed) {
			return fmt.Errorf("the barrier gave %w", err)
		}
		return f(c)
	}
}

// dieHoldingALock has rank 2 of three die with rank 0's lock, while the others wait for it.
func dieHoldingALock(c *mpi.Comm) error {
	w, err := mpi.AllocWin[int](c, 1)
	if err == nil && c.Rank() == 2 {
		err = w.Lock(0)
	}
	if err := errors.Join(err, c.Barrier()); err != nil && !expected(err) {
		return err
	}
	if c.Rank() == 2 {
		time.Sleep(100 * time.Millisecond)
		die()
	}
	all := func() error { // Across hosts, the first access takes the lock.
		if err := w.LockAll(); err != nil {
			return err
		}
		return errors.Join(w.Put([]int{1}, 0, 0), w.UnlockAll())
	}
	for _, err := range []error{w.Lock(0), w.LockShared(0), all()} { // One waits at the death, and the others come after it.
		if !errors.Is(err, mpi.ErrProcFailed) {
			return fmt.Errorf("locking gave %w", err)
		}
	}
	if err := w.Free(); !errors.Is(err, mpi.ErrProcFailed) {
		return fmt.Errorf("freeing gave %w", err)
	}
	return nil
}

func TestADeadHolderFailsThoseWhoWantItsLock(t *testing.T) {
	t.Parallel()
	launch(t, "-n", "3", self(t), "locked")
	launch(t, "-n", "3", "--tcp", self(t), "locked")
}

func TestASlowRecoveryIsNoDeadlock(t *testing.T) {
	t.Parallel()
	launch(t, "-n", "3", "--check", "--check-grace", "100ms", self(t), "slow")
}

func TestADeadlockAfterADeathIsReported(t *testing.T) {
	t.Parallel()
	output, err := try(t, t.TempDir(), "-n", "3", "--check", "--check-grace", "100ms", self(t), "stuck")
	if err == nil || !strings.Contains(output, "no progress for") {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestADeathInASpawnedJob(t *testing.T) {
	t.Parallel()
	output := launch(t, "-n", "3", self(t), "spawn")
	if strings.Count(output, "3 here and 1 there") != 3 || strings.Count(output, "1 here and 3 there") != 1 {
		t.Error(output)
	}
}

func self(t *testing.T) string {
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return path
}
