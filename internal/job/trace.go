package job

import (
	"errors"
	"fmt"
	"os"

	"github.com/covey-mpi/covey/internal/bootstrap/control"
	"github.com/covey-mpi/covey/internal/observe/trace"
	"github.com/covey-mpi/covey/internal/protocol"
)

// startTrace gives the engine a recorder, if the user wants one. A job whose files
// nobody can write still runs, since it may have queued for hours.
func (j *Job) startTrace(config *protocol.Config) {
	if config.Settings.Trace == "" && config.Settings.Report == "" {
		return
	}
	err := errors.New("only Covey's launcher writes them; start the program with covey run or its mpiexec")
	if j.Control != nil {
		j.recorder, err = trace.New(j.Control, config.Size)
	}
	if err != nil {
		if config.Rank == 0 {
			fmt.Fprintln(os.Stderr, "covey: there will be no trace or report:", err)
		}
		return
	}
	config.Calls = j.recorder
	j.Control.Handle(control.TagTrace, func([]byte) ([]byte, error) {
		j.recorder.Flush()
		return nil, nil
	})
	go j.keepSending()
}

// keepSending is in this package so that deadlock detection knows the goroutine as the
// library's.
func (j *Job) keepSending() { j.recorder.Run() }
