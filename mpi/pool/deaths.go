package pool

import (
	"errors"
	"slices"

	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/mpi"
)

// survivable reports whether err tells of a death, after which the job goes on.
func (t team) survivable(err error) bool {
	return t.survives && (errors.Is(err, mpi.ErrProcFailed) || errors.Is(err, mpi.ErrProcFailedPending))
}

// recoverFrom takes back the tasks of the workers that have died. It returns any other error.
func (m *manager[Out]) recoverFrom(err error) error {
	if !m.survivable(err) {
		return err
	}
	dead, all := m.comm.AckFailed(), m.comm.Group()
	for ; m.dead < dead.Size(); m.dead++ {
		rank, _ := dead.Translate(m.dead, all) // It is a member of both.
		m.idle = slices.DeleteFunc(m.idle, func(idle int) bool { return idle == rank })
		if t, busy := m.working[rank]; busy {
			delete(m.working, rank)
			t.deaths++
			m.lost = append(m.lost, t)
		}
	}
	if len(m.idle)+len(m.working) == 0 {
		m.idle = append(m.idle, managerRank)
	}
	m.reportProgress()
	return nil
}

// retry gives out the lost tasks that it can, and fails those that may be tried no more.
func (m *manager[Out]) retry() error {
	for len(m.lost) > 0 {
		t := m.lost[0]
		// The manager does not risk its life on an input that may have killed another rank.
		alone := m.dead == m.comm.Size()-1
		givenUp := t.deaths > 0 && (t.deaths > m.retries || alone)
		if !givenUp && len(m.idle) == 0 {
			break
		}
		if m.lost = m.lost[1:]; givenUp {
			m.finish(t, outcome[Out]{err: errclass.ProcFailed.Errorf("the rank died while it had this input, on try %d", t.deaths)})
		} else if err := m.assign(t); err != nil {
			return err
		}
	}
	return nil
}
