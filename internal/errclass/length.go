package errclass

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Bytes is a length among the arguments of [Class.Lengthf]. The verb %v gives its unit too, and %d does not.
type Bytes int

func (n Bytes) String() string { return fmt.Sprintf("%d bytes", int(n)) }

type elementCount int

func (n elementCount) String() string {
	if n == 1 {
		return "1 element"
	}
	return fmt.Sprintf("%d elements", int(n))
}

// Lengthf is [Class.Errorf] for an error whose [Bytes] a caller may restate, through [Elements.Explain].
func (c Class) Lengthf(format string, args ...any) error { return &lengthError{c, format, args} }

type lengthError struct {
	class  Class
	format string
	args   []any
}

func (e *lengthError) Error() string { return fmt.Sprintf(e.format, e.args...) }
func (e *lengthError) Unwrap() error { return e.class }

// in returns the text in elements of a size, or in bytes if a length is not a whole number of them.
func (e *lengthError) in(size int) string {
	args := slices.Clone(e.args)
	for i, arg := range args {
		if n, isLength := arg.(Bytes); isLength {
			if int(n)%size != 0 {
				return e.Error()
			}
			args[i] = elementCount(int(n) / size)
		}
	}
	return fmt.Sprintf(e.format, args...)
}

// Elements describes the slice that a Go call fills, for errors about its length. C passes the
// zero value, which leaves them in bytes.
type Elements struct {
	Size int
	// OnlyCapacity says that the slice is empty but has capacity, which the caller may have taken for room.
	OnlyCapacity bool
}

// Explain restates the lengths in err as elements, and points out a slice that has only
// capacity, with any alternatives to giving it a length. It returns other errors as they are.
func (e Elements) Explain(err error, alternatives ...string) error {
	if err == nil || e.Size == 0 {
		return err
	}
	text := err.Error()
	if cause, found := errors.AsType[*lengthError](err); found {
		text = strings.Replace(text, cause.Error(), cause.in(e.Size), 1)
	}
	if class := Of(err); e.OnlyCapacity && (class == Truncate || class == Count) && !strings.Contains(text, capacityHint) {
		first, _, _ := strings.Cut(text, "\n")
		text = first + strings.Join(append([]string{capacityHint}, alternatives...), ", or ") + text[len(first):]
	}
	if text == err.Error() {
		return err
	}
	return &explained{text, err}
}

const capacityHint = "; the slice to fill is empty, and its capacity does not count: use make([]T, n)"

type explained struct {
	text  string
	cause error
}

func (e *explained) Error() string { return e.text }
func (e *explained) Unwrap() error { return e.cause }
