package dist

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/mpi"
)

// call runs the steps of the named function on a duplicate of parent.
func call[R any](name string, parent *mpi.Comm, steps func(c *mpi.Comm) (R, error)) (none R, _ error) {
	if parent.IsInter() {
		return none, named(name, errclass.Comm.Errorf("the ranks of an intercommunicator have no single order: merge it first"))
	}
	c, err := parent.Dup()
	if err != nil {
		return none, named(name, err)
	}
	result, err := steps(c)
	if errors.Is(err, mpi.ErrProcFailed) { // Ranks that have not needed the dead one may wait for this one.
		_ = c.Revoke()
	}
	if err = cmp.Or(err, c.Free()); err != nil {
		return none, named(name, err)
	}
	return result, nil
}

func named(function string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("dist.%s: %w", function, err)
}

// agree returns an error on every rank if any has one: its own, or else the lowest rank's.
func agree(c *mpi.Comm, own error) error {
	failed, theirs := c.Size(), errclass.Cause{}
	if own != nil {
		failed, theirs = c.Rank(), errclass.CauseOf(own)
	}
	failed, err := mpi.AllreduceValue(c, failed, mpi.Min)
	if err != nil || failed == c.Size() {
		return err
	}
	theirs, err = mpi.BcastObject(c, theirs, failed)
	return cmp.Or(err, own, fmt.Errorf("on rank %d: %w", failed, theirs))
}
