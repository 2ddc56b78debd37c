package pool

import (
	"context"
	"errors"
	"slices"

	"github.com/covey-mpi/covey/mpi"
)

const managerRank = 0

// Rank 0 is a worker too, so the tags keep its orders from its answers.
const (
	orderTag mpi.Tag = iota
	answerTag
)

// A kind is the last byte of a message, and says what the others hold.
type kind byte

// The kinds of order.
const (
	input kind = iota
	ping       // needs no answer, since it is sent synchronously
	quit
)

// The kinds of answer. All but the first hold the text of an error.
const (
	result kind = iota
	failed
	cancelled
	expired
	panicked
)

func join(data []byte, k kind) []byte { return append(data, byte(k)) }

func split(message []byte) ([]byte, kind) {
	last := len(message) - 1
	return message[:last], kind(message[last])
}

// sentinels has the errors that [errors.Is] still finds after the trip to the manager.
var sentinels = [...]error{cancelled: context.Canceled, expired: context.DeadlineExceeded, panicked: ErrPanic}

func kindOf(err error) kind {
	for k, sentinel := range slices.Backward(sentinels[:]) {
		if errors.Is(err, sentinel) {
			return kind(k)
		}
	}
	return failed
}

// A failure is an error of the function, as it arrives at the manager.
type failure struct {
	text string
	kind kind
}

func (f failure) Error() string { return f.text }
func (f failure) Unwrap() error { return sentinels[f.kind] }
