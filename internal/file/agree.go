package file

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/errclass"
)

// A rankValue is one rank's part of an allgather: a value, and whether the rank has failed.
type rankValue[T any] struct {
	value  T
	failed bool
}

const causeFormat = "%d %d %t %q"

func encodeCause(err error) []byte {
	c := errclass.CauseOf(err)
	return fmt.Appendf(nil, causeFormat, c.Class, c.Errno, c.Short, c.Text)
}

// decodeCause returns the error that a rank has encoded.
func decodeCause(message []byte, rank int) error {
	var theirs errclass.Cause
	if _, err := fmt.Sscanf(string(message), causeFormat, &theirs.Class, &theirs.Errno, &theirs.Short, &theirs.Text); err != nil {
		return errclass.Intern.Errorf("rank %d failed, but its error is unreadable: %w", rank, err)
	}
	return fmt.Errorf("on rank %d: %w", rank, theirs)
}

// bcastFailure returns own, or else the error of failedRank.
func bcastFailure(c *comm.Comm, failedRank int, own error) error {
	var message []byte
	if c.Rank() == failedRank {
		message = encodeCause(own)
	}
	message, err := c.BcastBytes(message, failedRank, nil)
	if own != nil || err != nil {
		return cmp.Or(own, err)
	}
	return decodeCause(message, failedRank)
}

// allgather returns every rank's value. If some ranks pass an error, each gets its own back,
// and the others get the lowest one's. Reads after it see all writes before it.
func allgather[T any](f *File, value T, own error) ([]rankValue[T], error) {
	defer f.refresh()
	values, err := comm.AllgatherValue(f.comm, rankValue[T]{value, own != nil})
	if err != nil {
		return nil, err
	}
	failedRank := slices.IndexFunc(values, func(v rankValue[T]) bool { return v.failed })
	if failedRank < 0 {
		return values, nil
	}
	return nil, bcastFailure(f.comm, failedRank, own)
}

// agree returns an error on every rank if any has one.
func (f *File) agree(own error) error {
	_, err := allgather(f, struct{}{}, own)
	return err
}

func (f *File) same(what string, value int, refused error) error {
	values, err := allgather(f, value, refused)
	for rank, v := range values {
		if v.value != values[0].value {
			return errclass.NotSame.Errorf("ranks 0 and %d disagree on %s: %d and %d", rank, what, values[0].value, v.value)
		}
	}
	return err
}
