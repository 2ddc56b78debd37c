package file

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"

	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/errclass"
)

// A vote is what each rank tells all others: a value, and whether it has failed.
type vote[T any] struct {
	value  T
	failed bool
}

// A cause is what a rank that has failed tells the others, so that [errors.Is] answers alike on all.
type cause struct {
	Class errclass.Class
	Text  string
	Errno syscall.Errno
	Short bool
}

func (c *cause) Error() string { return c.Text }

func (c *cause) Unwrap() []error {
	wrapped := []error{c.Class}
	if c.Errno != 0 {
		wrapped = append(wrapped, c.Errno)
	}
	if c.Short {
		wrapped = append(wrapped, io.ErrUnexpectedEOF)
	}
	return wrapped
}

// spreadFailure returns own, or else the error that the culprit gives.
func spreadFailure(c *comm.Comm, culprit int, own error) error {
	var message []byte
	if c.Rank() == culprit {
		errno, _ := errors.AsType[syscall.Errno](own)
		message = fmt.Appendf(nil, causeFormat, errclass.Of(own), errno, errors.Is(own, io.ErrUnexpectedEOF), own)
	}
	message, err := c.BcastBytes(message, culprit)
	if own != nil || err != nil {
		return cmp.Or(own, err)
	}
	var theirs cause
	if _, err := fmt.Sscanf(string(message), causeFormat, &theirs.Class, &theirs.Errno, &theirs.Short, &theirs.Text); err != nil {
		return errclass.Intern.Errorf("rank %d failed, but its error is unreadable: %w", culprit, err)
	}
	return fmt.Errorf("on rank %d: %w", culprit, &theirs)
}

const causeFormat = "%d %d %t %q"

// poll returns every rank's value. If some give an error, each of those gets its
// own back, and the others get that of the lowest.
func poll[T any](f *File, value T, own error) ([]vote[T], error) {
	c, own := f.comm, cmp.Or(own, f.refresh())
	defer f.refresh() //nolint:errcheck // Nothing has been written since the call above.
	votes, err := comm.AllgatherValue(c, vote[T]{value, own != nil})
	if err != nil {
		return nil, err
	}
	culprit := slices.IndexFunc(votes, func(v vote[T]) bool { return v.failed })
	if culprit < 0 {
		return votes, nil
	}
	return nil, spreadFailure(c, culprit, own)
}

// refresh opens and closes a file on NFS, which is when a client drops stale
// pages and sends its own. With that on both sides of every [poll], ranks on all
// hosts see what any wrote before it, and a full server is noticed in time.
func (f *File) refresh() error {
	if !f.cached || f.closed.Load() {
		return nil
	}
	again, err := os.OpenFile(f.path, f.access, 0)
	if err != nil {
		return nil // the file has lost its name
	}
	return classify(again.Close())
}

// agree returns an error on every rank if any has one.
func (f *File) agree(own error) error {
	_, err := poll(f, struct{}{}, own)
	return err
}

func (f *File) same(what string, value int, refused error) error {
	votes, err := poll(f, value, refused)
	for rank, v := range votes {
		if v.value != votes[0].value {
			return errclass.NotSame.Errorf("ranks 0 and %d disagree on %s: %d and %d", rank, what, votes[0].value, v.value)
		}
	}
	return err
}
