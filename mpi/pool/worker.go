package pool

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/covey-mpi/covey/internal/datatype/object"
	"github.com/covey-mpi/covey/mpi"
)

func work[In, Out any](ctx context.Context, c *mpi.Comm, f func(context.Context, In) (Out, error)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// Orders are read by a goroutine of their own, so that one to quit is heard
	// while f runs. A worker has one input at a time, so the channel never fills.
	inputs := make(chan []byte, 1)
	var orderErr error
	go func() {
		defer close(inputs)
		defer cancel()
		orderErr = readOrders(c, inputs)
	}()
	var err error
	for encoded := range inputs {
		err = errors.Join(err, mpi.Send(c, answerTo(ctx, encoded, f), managerRank, answerTag))
	}
	return errors.Join(err, orderErr)
}

func readOrders(c *mpi.Comm, inputs chan<- []byte) error {
	for {
		order, _, err := mpi.RecvAppend[byte](c, nil, managerRank, orderTag)
		if err != nil {
			return err
		}
		if encoded, k := split(order); k == quit {
			return nil
		} else if k == input {
			inputs <- encoded
		}
	}
}

func answerTo[In, Out any](ctx context.Context, encoded []byte, f func(context.Context, In) (Out, error)) []byte {
	var answer []byte
	err := isolate(func() error {
		in, err := object.Decode[In](encoded)
		if err != nil {
			return err
		}
		out, err := f(ctx, in)
		if err != nil {
			return failure{err.Error(), kindOf(err)} // Error may panic too.
		}
		answer, err = object.Encode(nil, out)
		return err
	})
	if err != nil {
		return join([]byte(err.Error()), kindOf(err))
	}
	return join(answer, result)
}

// isolate turns a panic of f into an error. It gives f a goroutine, which f may end, as t.Fatal does.
func isolate(f func() error) error {
	ended := make(chan error, 1)
	go func() {
		returned := false
		defer func() {
			if cause := recover(); cause != nil {
				ended <- fmt.Errorf("%w: %v\n\n%s", ErrPanic, cause, debug.Stack())
			} else if !returned {
				ended <- fmt.Errorf("the function did not return\n\n%s", debug.Stack())
			}
		}()
		ended <- f()
		returned = true
	}()
	return <-ended
}
