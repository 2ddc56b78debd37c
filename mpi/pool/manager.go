package pool

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/covey-mpi/covey/internal/datatype/object"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/mpi"
)

const managerRank = 0

// The tags of the manager's orders.
const (
	inputTag mpi.Tag = iota
	quitTag
)

// The tags of the workers' answers, which have a communicator of their own since
// rank 0 receives both.
const (
	resultTag mpi.Tag = iota
	failedTag
	cancelledTag
	expiredTag
)

// aheadPerRank bounds the results that wait for one slow input to finish.
const aheadPerRank = 1024

type outcome[Out any] struct {
	value Out
	err   error
}

type manager[Out any] struct {
	orders   *mpi.Comm
	answers  *mpi.Comm
	idle     []int
	working  map[int]int // the index of each busy rank's input
	finished map[int]outcome[Out]
	started  int
	yielded  int
}

func newManager[Out any](orders, answers *mpi.Comm) *manager[Out] {
	m := &manager[Out]{orders: orders, answers: answers, working: map[int]int{}, finished: map[int]outcome[Out]{}}
	for rank := range orders.Size() {
		m.idle = append(m.idle, rank)
	}
	return m
}

func manage[In, Out any](ctx context.Context, m *manager[Out], inputs iter.Seq[In], yield func(Out, error) bool) error {
	// until collects and yields results until a condition holds.
	until := func(satisfied func() bool) (bool, error) {
		for {
			for next, ready := m.finished[m.yielded]; ready; next, ready = m.finished[m.yielded] {
				delete(m.finished, m.yielded)
				if m.yielded++; !yield(next.value, next.err) {
					return false, nil
				}
			}
			if err := context.Cause(ctx); err != nil || satisfied() {
				return err == nil, err
			}
			if err := m.collect(ctx); err != nil && !errors.Is(err, mpi.ErrCancelled) {
				return false, err
			}
		}
	}
	hasRoom := func() bool { return len(m.idle) > 0 && m.started-m.yielded < aheadPerRank*m.orders.Size() }
	for input := range inputs {
		if more, err := until(hasRoom); !more {
			return err
		}
		if encoded, err := object.Encode(nil, input); err != nil {
			m.finished[m.started] = outcome[Out]{err: &Error{m.started, managerRank, err}}
		} else if err := m.assign(encoded); err != nil {
			return err
		}
		m.started++
	}
	_, err := until(func() bool { return m.yielded == m.started })
	return err
}

func (m *manager[Out]) assign(input []byte) error {
	last := len(m.idle) - 1
	rank := m.idle[last]
	m.idle, m.working[rank] = m.idle[:last], m.started
	return mpi.Send(m.orders, input, rank, inputTag)
}

// collect waits for one answer.
func (m *manager[Out]) collect(ctx context.Context) error {
	var answer []byte
	receive := mpi.IrecvAppend(m.answers, &answer, mpi.AnySource, mpi.AnyTag)
	status, err := receive.WaitContext(ctx)
	if errors.Is(err, mpi.ErrPending) {
		status, err = receive.Wait()
	} else if errors.Is(err, mpi.ErrProcFailedPending) {
		death := errclass.ProcFailed.Errorf("pool: %s", err.Error())
		_ = receive.Cancel() // Left active, it would take an answer that dismiss waits for.
		if status, err = receive.Wait(); err != nil {
			err = death
		}
	}
	if err != nil {
		return err
	}
	var o outcome[Out]
	if status.Tag == resultTag {
		o.value, o.err = object.Decode[Out](answer)
	} else {
		o.err = failure{string(answer), status.Tag}
	}
	index := m.working[status.Source]
	if o.err != nil {
		o.err = &Error{index, status.Source, o.err}
	}
	delete(m.working, status.Source)
	m.finished[index], m.idle = o, append(m.idle, status.Source)
	return nil
}

// dismiss tells the workers to quit, and waits for the work under way.
func (m *manager[Out]) dismiss() (err error) {
	for rank := range m.orders.Size() {
		err = cmp.Or(err, mpi.Send(m.orders, []byte{}, rank, quitTag))
	}
	// Each is asked by name, so that one's death leaves no other waiting to answer.
	for rank := range m.working {
		_, _, answerErr := mpi.RecvAppend[byte](m.answers, nil, rank, mpi.AnyTag)
		err = cmp.Or(err, answerErr)
	}
	return err
}
