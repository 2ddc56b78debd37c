package pool

import (
	"context"
	"errors"
	"sync"

	"github.com/covey-mpi/covey/internal/datatype/object"
	"github.com/covey-mpi/covey/mpi"
)

func work[In, Out any](ctx context.Context, orders, answers *mpi.Comm, f func(context.Context, In) (Out, error)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// Orders are read by a goroutine of their own, so that one to quit is heard
	// while f runs. A worker has one input at a time, so the channel never fills.
	inputs := make(chan []byte, 1)
	var orderErr error
	go func() {
		defer close(inputs)
		for {
			input, status, err := mpi.RecvAppend[byte](orders, nil, managerRank, mpi.AnyTag)
			if orderErr = err; err != nil || status.Tag == quitTag {
				cancel()
				return
			}
			inputs <- input
		}
	}()
	var err error
	for input := range inputs {
		answer, tag := apply(ctx, input, f)
		err = errors.Join(err, mpi.Send(answers, answer, managerRank, tag))
	}
	return errors.Join(err, orderErr)
}

func apply[In, Out any](ctx context.Context, input []byte, f func(context.Context, In) (Out, error)) (answer []byte, tag mpi.Tag) {
	var out Out
	in, err := object.Decode[In](input)
	if err == nil {
		out, err = f(ctx, in)
	}
	if err == nil {
		answer, err = object.Encode(nil, out)
	}
	switch {
	case err == nil:
		return answer, resultTag
	case errors.Is(err, context.DeadlineExceeded):
		return []byte(err.Error()), expiredTag
	case errors.Is(err, context.Canceled):
		return []byte(err.Error()), cancelledTag
	}
	return []byte(err.Error()), failedTag
}

var errNoReturn = errors.New("the function did not return")

// apart gives each call of f a goroutine, which f may end, as t.Fatal does. If
// rank 0's worker ended with it, the manager would wait for ever.
func apart[In, Out any](f func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (out Out, err error) {
		err = errNoReturn
		var call sync.WaitGroup
		call.Go(func() { out, err = f(ctx, in) })
		call.Wait()
		return out, err
	}
}

// A failure is an error of the function, as it arrives at the manager.
type failure struct {
	text string
	tag  mpi.Tag
}

func (f failure) Error() string { return f.text }

func (f failure) Is(target error) bool {
	return f.tag == expiredTag && target == context.DeadlineExceeded || f.tag == cancelledTag && target == context.Canceled
}
