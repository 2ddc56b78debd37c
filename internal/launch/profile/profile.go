// Package profile turns the batches that ranks record into the files of --trace
// and --report. It writes the timeline as it comes, and keeps only each rank's totals.
package profile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/covey-mpi/covey/internal/launch/plan"
	"github.com/covey-mpi/covey/internal/observe/place"
	"github.com/covey-mpi/covey/internal/observe/trace"
)

// Files are the outputs of one launch. They are for one goroutine at a time.
type Files struct {
	job      *plan.Job
	timeline *timeline // nil without --trace
	report   *os.File  // nil without --report
	trace    *os.File  // the timeline's
	undo     func()    // leaves the paths as they were; nil once the files have begun

	ranks   map[*plan.Process]*rank
	clocks  map[*plan.Host]*clock
	scratch []trace.Event
	err     error
}

// A rank is what a process has told so far.
type rank struct {
	*plan.Process
	trace.Summary
	places []place.Place
}

// Create opens the files with the given paths, of which one may be empty. If
// either cannot be written, neither is touched.
func Create(tracePath, reportPath string, job *plan.Job) (*Files, error) {
	traceFile, undoTrace, err := open("--trace", tracePath)
	if err != nil {
		return nil, err
	}
	reportFile, undoReport, err := open("--report", reportPath)
	if err == nil && sameRegularFile(traceFile, reportFile) {
		undoReport()
		err = fmt.Errorf("--trace and --report both name %s", tracePath)
	}
	if err != nil {
		undoTrace()
		return nil, err
	}
	f := &Files{job: job, trace: traceFile, report: reportFile, ranks: map[*plan.Process]*rank{}, clocks: map[*plan.Host]*clock{}}
	f.undo = func() {
		undoTrace()
		undoReport()
	}
	if traceFile != nil {
		f.timeline = newTimeline(traceFile, len(job.Processes))
	}
	return f, nil
}

// Begin empties the files. It is for when a process exists, so that a job that
// cannot start spares an earlier job's files.
func (f *Files) Begin() {
	if f.undo != nil {
		f.undo = nil
		_, _ = f.trace.Truncate(0), f.report.Truncate(0) // a pipe, a device or no file has nothing to lose
	}
}

// open opens a file for writing and leaves its content alone.
func open(option, path string) (f *os.File, undo func(), err error) {
	if path == "" {
		return nil, func() {}, nil
	}
	if isProgram(path) {
		return nil, nil, fmt.Errorf("%s %s would overwrite a program: give the name of a file to write", option, path)
	}
	_, missing := os.Lstat(path)
	if f, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", option, err)
	}
	return f, func() {
		if f.Close(); missing != nil {
			os.Remove(path)
		}
	}, nil
}

// isProgram catches a user who has left out the option's value. Some file systems
// call everything executable, so it lets earlier output pass.
func isProgram(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 && !strings.HasSuffix(path, ".go") {
		return false
	}
	f, err := os.Open(path)
	if err != nil {
		return true
	}
	defer f.Close()
	first, _ := io.ReadAll(io.LimitReader(f, 1)) // what cannot be read cannot be run
	return len(bytes.Trim(first, "[<")) > 0
}

func sameRegularFile(a, b *os.File) bool {
	first, errA := a.Stat()
	second, errB := b.Stat()
	return errA == nil && errB == nil && first.Mode().IsRegular() && os.SameFile(first, second)
}

// Compare takes a reading of a host's clock, from a ping that arrived at the given time.
func (f *Files) Compare(host *plan.Host, ping trace.Ping, arrived int64) {
	f.clock(host).compare(ping, arrived)
}

func (f *Files) clock(host *plan.Host) *clock {
	if f.clocks[host] == nil {
		f.clocks[host] = newClock()
	}
	return f.clocks[host]
}

// WantEvents reports whether the timeline takes more.
func (f *Files) WantEvents() bool { return f.timeline != nil && f.timeline.takesMore() }

// Add takes a process's next batch.
func (f *Files) Add(p *plan.Process, data []byte) {
	r := f.ranks[p]
	if r == nil {
		r = &rank{Process: p}
	}
	b, err := trace.Decode(data, len(r.places), f.scratch)
	if err != nil {
		f.err = fmt.Errorf("%v: %w", p, err)
		return
	}
	f.ranks[p], f.scratch = r, b.Events
	r.Summary, r.places = b.Summary, append(r.places, b.Places...)
	if f.WantEvents() {
		f.timeline.add(p, &b, f.clock(p.Host))
	}
}

// Close completes the files, and returns what the user should know of them. The
// outcome says why the job failed, or is empty.
func (f *Files) Close(outcome string) (remarks []string, err error) {
	if f.undo != nil {
		f.undo()
		return nil, nil
	}
	if len(f.ranks) == 0 {
		remarks = append(remarks, "no rank began MPI with Covey's library, so there is nothing to trace or report")
	}
	errs := []error{f.err}
	if t := f.timeline; t != nil {
		if err := t.close(); err != nil {
			errs = append(errs, fmt.Errorf("cannot write the trace: %w", err))
		} else if !t.takesMore() {
			remarks = append(remarks, fmt.Sprintf("the trace stops after %s of the job, at %s events, so that Perfetto can open it", duration(t.end), count(t.events)))
		}
	}
	if f.report != nil {
		ranks := slices.SortedFunc(maps.Values(f.ranks), func(a, b *rank) int { return plan.Compare(a.Process, b.Process) })
		if err := errors.Join(render(f.report, newPage(f.job, ranks, outcome)), f.report.Close()); err != nil {
			errs = append(errs, fmt.Errorf("cannot write the report: %w", err))
		}
	}
	return remarks, errors.Join(errs...)
}
