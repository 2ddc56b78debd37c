package comm

import (
	"errors"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/job"
	"github.com/covey-mpi/covey/internal/observe"
)

// Finish is [job.Job.Finalize] under the rules of Go. It fails if the program has left a request
// behind, or on rank 0 if the ranks have disagreed on a collective. Meanwhile, the calls
// of other ranks that need this one fail.
func Finish(j *job.Job) error {
	e := j.Engine
	sums := coll.SumsOf(e)
	allMet := job.Meet(j, &sums, (*coll.Sums).Add)
	faults := observe.Forgotten(e, allMet)
	if allMet && e.Self() == 0 {
		faults = errors.Join(faults, sums.Disagreement())
	}
	if err := j.Finalize(); err != nil {
		return err
	}
	return errors.Join(faults, e.Unreported())
}
