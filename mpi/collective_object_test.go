package mpi_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

func TestAlltoallOfObjects(t *testing.T) {
	text := func(from, to int) string { return strings.Repeat(fmt.Sprint(from, to), from*to*500) }
	onRanks(t, func(t *testing.T, c *mpi.Comm) {
		got, err := mpi.AlltoallObject(c, tabulate(c.Size(), func(to int) string { return text(c.Rank(), to) }))
		succeed(t, err)
		same(t, "the parts", got, tabulate(c.Size(), func(from int) string { return text(from, c.Rank()) }))
	})
}

// A fragile is an object that fails in the step that it names.
type fragile struct{ step string }

var errBroken = errors.New("it broke")

func (f fragile) MarshalBinary() ([]byte, error) {
	if f.step == "encode" {
		return nil, errBroken
	}
	return []byte(f.step), nil
}

func (f *fragile) UnmarshalBinary(data []byte) error {
	if f.step = string(data); f.step == "decode" {
		return errBroken
	}
	return nil
}

// objectCollectives returns every collective of objects, each of which sends v. source is the root
// of those in which only one rank sends.
func objectCollectives(c *mpi.Comm, v fragile, source int) []func() error {
	each := tabulate(c.Size(), func(int) fragile { return v })
	merge := func(a, _ fragile) fragile { return a }
	return []func() error{
		func() error { return errorOf(mpi.BcastObject(c, v, source)) },
		func() error { return errorOf(mpi.ScatterObject(c, each, source)) },
		func() error { return errorOf(mpi.GatherObject(c, v, 1)) },
		func() error { return errorOf(mpi.AllgatherObject(c, v)) },
		func() error { return errorOf(mpi.AlltoallObject(c, each)) },
		func() error { return errorOf(mpi.AllreduceObject(c, v, merge)) },
		func() error { return errorOf(mpi.ReduceObject(c, v, merge, 1)) },
		func() error { return errorOf(mpi.ScanObject(c, v, merge)) },
		func() error { return errorOf(mpi.ExscanObject(c, v, merge)) },
		func() error { return errorOf(mpi.SparseAlltoall(c, map[int][]fragile{0: {v}})) },
	}
}

func TestAnObjectThatCannotBeSentGivesItsCauseOnEveryRank(t *testing.T) {
	withAndWithoutChecks(t, 5, func(t *testing.T, c *mpi.Comm) {
		for culprit := range c.Size() {
			tr := trial{bad: c.Rank() == culprit}
			for _, call := range objectCollectives(c, fragile{either(tr, "", "encode")}, culprit) {
				err := call()
				says(t, err, mpi.ErrType, "it broke", fmt.Sprint("rank ", culprit))
				same(t, "the cause is wrapped", errors.Is(err, errBroken), tr.bad)
			}
		}
		for _, call := range objectCollectives(c, fragile{}, 0) {
			succeed(t, call())
		}
	})
}

func TestAnObjectThatCannotBeDecodedLeavesNoRankWaiting(t *testing.T) {
	withAndWithoutChecks(t, 5, func(t *testing.T, c *mpi.Comm) {
		for culprit := range c.Size() - 1 { // An exclusive scan does not read the last.
			for i, call := range objectCollectives(c, fragile{either(trial{bad: c.Rank() == culprit}, "", "decode")}, culprit) {
				err := call()
				if err != nil {
					says(t, err, mpi.ErrType, "it broke")
				}
				noticed, err := mpi.AllreduceValue(c, err != nil, mpi.LogicalOr)
				succeed(t, err)
				same(t, fmt.Sprint("some rank has failed in call ", i), noticed, true)
			}
		}
	})
}

func TestAGatherThatFailsOnItsRootLeavesTheRanksInStep(t *testing.T) {
	mpitest.Run(t, 3, func(t *testing.T, c *mpi.Comm) {
		if c.Rank() == 2 { // It makes as many collectives as the others, but the first sends no lengths.
			_, _, _ = mpi.Gather(c, nil, []int{1}, 0), mpi.Bcast(c, []int{0}, -1), mpi.Bcast(c, []int{0}, -1)
		} else if _, err := mpi.GatherObject(c, "text", 0); err == nil {
			t.Error("the gather has succeeded")
		}
		succeed(t, c.Barrier())
	}, mpitest.Unchecked())
}
