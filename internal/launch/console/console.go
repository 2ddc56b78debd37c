// Package console writes the output of many processes, keeping their lines
// whole. It works on a goroutine of its own, so that a slow reader never holds
// up the launcher.
package console

import (
	"cmp"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/covey-mpi/covey/internal/launch/oob"
	"github.com/covey-mpi/covey/internal/paths"
)

// maxOpenFiles keeps the launcher's descriptors from growing with the ranks.
const maxOpenFiles = 256

// Options say where output goes.
type Options struct {
	Stdout, Stderr *os.File
	Tag            bool        // start each line with its rank
	Dir            string      // write to files here instead
	Failed         func(error) // called at the first write that fails
}

// A Console is safe from many goroutines, and its methods never block.
type Console struct {
	Options
	work    *oob.Queue[func()]
	mergers [2]*merger // the same one twice if both streams go to one place
	notes   source
	open    []*Stream // the last to open their files
	err     error
	closing sync.Mutex // keeps NoteNow from following the last line
	closed  bool
	done    chan struct{}
}

// A Stream is the standard output or error of one process.
type Stream struct {
	console *Console
	merger  *merger
	source  source
	path    string // its own file, if it has one
	file    *os.File
}

// New starts a console.
func New(options Options) *Console {
	c := &Console{Options: options, work: oob.NewQueue[func()](), mergers: [2]*merger{{}, {}}, done: make(chan struct{})}
	c.notes.w = c.Stderr
	if sameFile(c.Stdout, c.Stderr) {
		c.mergers[1] = c.mergers[0]
	}
	go c.run()
	return c
}

// Open returns the standard output and error of the process with a label.
func (c *Console) Open(label string) (stdout, stderr *Stream) {
	open := func(merger *merger, w *os.File, suffix string) *Stream {
		s := &Stream{console: c, merger: merger, source: source{w: w}}
		if c.Tag {
			s.source.prefix = []byte("[" + label + "] ")
		}
		if c.Dir != "" {
			s.path = paths.From(c.Dir, "rank."+label+suffix)
		}
		return s
	}
	return open(c.mergers[0], c.Stdout, ".out"), open(c.mergers[1], c.Stderr, ".err")
}

// Begin replaces the stream's file, if it has one. It is for when the process exists,
// so that a job that cannot start spares an earlier job's files.
func (s *Stream) Begin() {
	if s.path != "" {
		s.console.do(func() { s.console.check(os.WriteFile(s.path, nil, 0o666)) })
	}
}

// Write takes over a chunk, and calls written when there is room for the next.
func (s *Stream) Write(chunk []byte, written func()) {
	s.console.do(func() {
		defer written()
		if s.path == "" {
			s.merger.add(&s.source, chunk)
			return
		}
		var err error
		if s.file == nil {
			err = s.openFile()
		}
		if err == nil {
			_, err = s.file.Write(chunk)
		}
		s.console.check(err)
	})
}

// openFile opens the stream's file, in place of the one that has been open longest if there are many.
func (s *Stream) openFile() (err error) {
	c := s.console
	if len(c.open) == maxOpenFiles {
		c.open[0].closeFile()
		c.open = c.open[1:]
	}
	c.open = append(c.open, s)
	s.file, err = os.OpenFile(s.path, os.O_WRONLY|os.O_APPEND, 0)
	return err
}

func (s *Stream) closeFile() {
	if s.file != nil {
		s.console.check(s.file.Close())
		s.file = nil
	}
}

// Close ends the stream.
func (s *Stream) Close() {
	s.console.do(func() {
		s.merger.add(&s.source, nil)
		s.closeFile()
	})
}

// Note writes the launcher's own lines to standard error.
func (c *Console) Note(text string) {
	c.do(func() { c.mergers[1].add(&c.notes, []byte(text+"\n")) })
}

// NoteNow is Note for a line that must not wait for standard output to be
// read. It alone may block, and says nothing once the console has closed.
func (c *Console) NoteNow(line string) {
	c.closing.Lock()
	defer c.closing.Unlock()
	switch {
	case c.closed:
	case c.mergers[0] == c.mergers[1]:
		c.Note(line)
	default:
		fmt.Fprintln(c.Stderr, line)
	}
}

// LineEntered says that the user has ended a line at a terminal, whose echo ends
// any prompt that is showing there.
func (c *Console) LineEntered(terminal *os.File) {
	c.do(func() {
		for i, w := range []*os.File{c.Stdout, c.Stderr} {
			if sameFile(w, terminal) {
				c.mergers[i].open = nil
			}
		}
	})
}

func sameFile(a, b *os.File) bool {
	first, firstErr := a.Stat()
	second, secondErr := b.Stat()
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// Close writes what is pending, then last as a note if it is not empty. The
// channel that it returns closes when that is done.
func (c *Console) Close(last string) <-chan struct{} {
	c.do(func() {
		c.mergers[0].flush()
		c.mergers[1].flush()
		c.closing.Lock()
		defer c.closing.Unlock()
		if last != "" {
			c.mergers[1].add(&c.notes, []byte(last+"\n"))
			c.mergers[1].flush()
		}
		c.closed = true
	})
	return c.done
}

// Err returns the first failure to write, once Close is done.
func (c *Console) Err() error { return c.err }

func (c *Console) do(work func()) { c.work.Put(work, false) }

func (c *Console) check(err error) {
	if err != nil && c.err == nil {
		c.err = err
		c.Failed(err)
	}
}

// run advances the mergers' clocks only while it is idle, so that a slow reader does not make
// unfinished lines time out.
func (c *Console) run() {
	defer close(c.done)
	var idle, lastCheck time.Duration
	for !c.closed {
		var tick <-chan time.Time
		if len(c.mergers[0].waiting)+len(c.mergers[1].waiting) > 0 {
			tick = time.After(promptDelay / 4)
		}
		work, start := func() {}, time.Now()
		select {
		case <-c.work.Ready():
			work = c.work.Take()
		case <-tick:
		}
		idle += min(time.Since(start), promptDelay/4)
		c.mergers[0].now, c.mergers[1].now = idle, idle
		work()
		if idle-lastCheck >= promptDelay/4 {
			lastCheck = idle
			c.mergers[0].writeDue()
			c.mergers[1].writeDue()
		}
		c.check(cmp.Or(c.mergers[0].err, c.mergers[1].err))
	}
}
