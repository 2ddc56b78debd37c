package pool

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/covey-mpi/covey/internal/datatype/object"
	"github.com/covey-mpi/covey/mpi"
)

// aheadPerRank bounds the results that wait for one slow input to finish.
const aheadPerRank = 1024

// A task is an input that has not finished.
type task struct {
	index  int
	order  []byte
	rank   int // that has it, or had it last
	deaths int // of the ranks that had it
}

type outcome[Out any] struct {
	value Out
	err   error
}

type manager[Out any] struct {
	options
	team
	idle     []int
	working  map[int]task // by rank
	lost     []task       // whose workers have died
	dead     int          // how many deaths it has dealt with
	finished map[int]outcome[Out]
	started  int
	yielded  int
	progress Progress
}

func newManager[Out any](t team, o options) *manager[Out] {
	m := &manager[Out]{options: o, team: t, working: map[int]task{}, finished: map[int]outcome[Out]{}}
	for rank := range t.comm.Size() {
		if rank != managerRank || !t.survives || t.comm.Size() == 1 {
			m.idle = append(m.idle, rank)
		}
	}
	return m
}

func manage[In, Out any](ctx context.Context, m *manager[Out], inputs iter.Seq[In], yield func(Out, error) bool) error {
	// until collects and yields results until a condition holds.
	until := func(satisfied func() bool) (bool, error) {
		for {
			if err := m.retry(); err != nil {
				return false, err
			}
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
	hasRoom := func() bool { return len(m.idle) > 0 && m.started-m.yielded < aheadPerRank*m.comm.Size() }
	for in := range inputs {
		if more, err := until(hasRoom); !more {
			return err
		}
		encoded, err := object.Encode(nil, in)
		t := task{index: m.started, order: join(encoded, input), rank: managerRank}
		if m.started++; err != nil {
			m.finish(t, outcome[Out]{err: err})
		} else if err := m.assign(t); err != nil {
			return err
		}
	}
	_, err := until(func() bool { return m.yielded == m.started })
	return err
}

// assign gives a task to an idle worker. If that is dead, the task is lost but not blamed.
func (m *manager[Out]) assign(t task) (err error) {
	rank := m.idle[len(m.idle)-1]
	if t.deaths > 0 {
		// The notice of a death may be on its way, and must not use up another try.
		err = mpi.Ssend(m.comm, join(nil, ping), rank, orderTag)
	}
	if err == nil {
		err = mpi.Send(m.comm, t.order, rank, orderTag)
	}
	if err != nil {
		m.lost = append(m.lost, t)
		return m.recoverFrom(err)
	}
	t.rank = rank
	m.idle, m.working[rank] = m.idle[:len(m.idle)-1], t
	return nil
}

// collect waits for one answer, or for a death.
func (m *manager[Out]) collect(ctx context.Context) error {
	var answer []byte
	receive := mpi.IrecvAppend(m.comm, &answer, mpi.AnySource, answerTag)
	status, err := receive.WaitContext(ctx)
	if errors.Is(err, mpi.ErrPending) {
		status, err = receive.Wait()
	} else if death := err; errors.Is(err, mpi.ErrProcFailedPending) {
		_ = receive.Cancel() // Left active, it would take an answer that another receive waits for.
		if status, err = receive.Wait(); errors.Is(err, mpi.ErrCancelled) {
			err = death
		}
	}
	if err != nil {
		return m.recoverFrom(err)
	}
	t, alive := m.working[status.Source]
	if !alive {
		return nil // Its task has been counted as lost.
	}
	var o outcome[Out]
	if data, k := split(answer); k == result {
		o.value, o.err = object.Decode[Out](data)
	} else {
		o.err = failure{string(data), k}
	}
	delete(m.working, t.rank)
	m.idle = append(m.idle, t.rank)
	m.finish(t, o)
	return nil
}

func (m *manager[Out]) finish(t task, o outcome[Out]) {
	if m.progress.Finished++; o.err != nil {
		m.progress.Failed++
		o.err = &Error{t.index, m.callersRank(t.rank), o.err}
	}
	m.finished[t.index] = o
	m.reportProgress()
}

func (m *manager[Out]) reportProgress() {
	m.progress.Running, m.progress.Workers = m.started-m.progress.Finished, len(m.idle)+len(m.working)
	m.report(m.progress)
}

// dismiss tells the workers to quit, and waits for the work under way.
func (m *manager[Out]) dismiss() (err error) {
	note := func(cause error) {
		if !m.survivable(cause) {
			err = cmp.Or(err, cause)
		}
	}
	for rank := range m.comm.Size() {
		note(mpi.Send(m.comm, join(nil, quit), rank, orderTag))
	}
	// Each is asked by name, so that one's death leaves no other waiting to answer.
	for rank := range m.working {
		_, _, answerErr := mpi.RecvAppend[byte](m.comm, nil, rank, answerTag)
		note(answerErr)
	}
	return err
}
