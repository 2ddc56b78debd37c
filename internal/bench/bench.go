// Package bench times the operations that MPI programs live on, through package
// mpi alone. Its rows and its method are those of bench/yardstick.c, so that the
// two tables can be compared.
package bench

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/covey-mpi/covey/mpi"
)

const (
	batches      = 7
	elementSize  = 8
	bufferLength = 64 << 20 / elementSize
)

// Options say what to time, and how to print it.
type Options struct {
	// Prefixes choose rows by the start of their names. None chooses all but
	// threads, select, put and get.
	Prefixes []string
	// MaxBytes, unless it is 0, leaves out the rows of larger sizes.
	MaxBytes int
	// Alloc takes the buffers from mpi.Alloc.
	Alloc bool
	// Aligned prints a table for people, in place of tab-separated values.
	Aligned bool
	// Batch is the least time that a batch of calls takes.
	Batch time.Duration
}

// A suite is one rank's state.
type suite struct {
	Options
	c                *mpi.Comm
	rank, size, peer int
	out, in          []float64
	table            io.Writer
	sink             float64
}

// A row is one line of the table.
type row struct {
	name string
	n    int          // elements
	call func() error // does per operations
	per  int
	// Afterwards in[last] must hold expect, unless that is 0.
	last   int
	expect float64
}

// CheckPrefix returns an error unless prefix starts the name of a row.
func CheckPrefix(prefix string) error {
	if slices.ContainsFunc(Names, func(name string) bool { return strings.HasPrefix(name, prefix) }) {
		return nil
	}
	return fmt.Errorf("no row starts with %q; the rows are %s", prefix, strings.Join(Names, ", "))
}

// Run times the chosen rows on all ranks of c. Rank 0 writes the table.
func Run(c *mpi.Comm, options Options, table io.Writer) error {
	if c.Size() < 2 {
		return fmt.Errorf("the benchmark needs at least 2 ranks, not %d", c.Size())
	}
	s := &suite{Options: options, c: c, rank: c.Rank(), size: c.Size(), peer: c.Rank() ^ 1, table: table}
	if s.rank != 0 {
		s.table = io.Discard
	}
	for buffer, value := range map[*[]float64]int{&s.out: s.rank + 1, &s.in: 0} {
		if err := s.allocate(buffer); err != nil {
			return err
		}
		fill(*buffer, float64(value)) // also with zeros, so that every page is there
	}
	if s.Aligned {
		fmt.Fprintf(s.table, "%-16s%10s%14s\n", "row", "bytes", "microseconds")
	}
	for _, part := range []func() error{s.messageRows, s.fetchAddRow, s.accessRows} {
		if err := part(); err != nil {
			return err
		}
	}
	return nil
}

func (s *suite) allocate(buffer *[]float64) (err error) {
	if s.Alloc {
		*buffer, err = mpi.Alloc[float64](s.c, bufferLength)
	} else {
		*buffer = make([]float64, bufferLength)
	}
	return err
}

func (s *suite) wanted(name string) bool { return len(s.Prefixes) == 0 || s.named(name) }

func (s *suite) named(name string) bool {
	return slices.ContainsFunc(s.Prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func (s *suite) tooLong(n int) bool { return s.MaxBytes > 0 && elementSize*n > s.MaxBytes }

// batch returns the time that the slowest rank takes for so many calls.
func (s *suite) batch(call func() error, calls int) (time.Duration, error) {
	if err := s.c.Barrier(); err != nil {
		return 0, err
	}
	start := time.Now()
	for range calls {
		if err := call(); err != nil {
			return 0, err
		}
	}
	return mpi.AllreduceValue(s.c, time.Since(start), mpi.Max)
}

// median returns the microseconds of one call, in the median of several batches.
func (s *suite) median(call func() error) (float64, error) {
	if _, err := s.batch(call, 2); err != nil {
		return 0, err
	}
	var times []time.Duration
	calls := 1
	for calibrated := false; len(times) < batches; {
		took, err := s.batch(call, calls)
		switch {
		case err != nil:
			return 0, err
		case calibrated:
			times = append(times, took)
		case took < s.Batch:
			calls *= 2
		default:
			calibrated = true
		}
	}
	slices.Sort(times)
	return times[batches/2].Seconds() * 1e6 / float64(calls), nil
}

// measure times the rows that are wanted, checks their data, and prints them.
func (s *suite) measure(rows ...row) error {
	format := "%s\t%d\t%.4f\n"
	if s.Aligned {
		format = "%-16s%10d%14.4f\n"
	}
	for _, r := range rows {
		if !s.wanted(r.name) || s.tooLong(r.n) {
			continue
		}
		if err := s.c.Barrier(); err != nil {
			return err
		}
		s.in[r.last] = 0
		micros, err := s.median(r.call)
		if err != nil {
			return err
		}
		if r.expect != 0 && s.in[r.last] != r.expect {
			return wrongData(r.name)
		}
		if _, err := fmt.Fprintf(s.table, format, r.name, elementSize*r.n, micros/float64(r.per)); err != nil {
			return err
		}
	}
	return nil
}

func wrongData(row string) error { return fmt.Errorf("wrong data in %s", row) }
