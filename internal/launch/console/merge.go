package console

import (
	"bytes"
	"io"
	"slices"
	"time"
)

const (
	// promptDelay is how long text with no newline waits for one before it shows.
	promptDelay = 100 * time.Millisecond
	// lineTimeout is how long others wait for the end of a line that is showing.
	lineTimeout = time.Second
	// stdioBlock is the unit in which C's stdio writes to a pipe, lines regardless.
	stdioBlock = 4 << 10
	// longLine is how much of a line is gathered before it starts to show.
	longLine = 1 << 20
	// maxHeld is how much is held back for the sake of one unfinished line.
	maxHeld = 64 << 20
)

// A source is one stream of one process.
type source struct {
	w       io.Writer
	prefix  []byte
	pending []byte
	since   time.Duration // when the pending text began
	total   int64
	ended   bool
	waiting bool // it is in its merger's list
}

// A merger merges sources so that their lines stay whole. Its only clock is now, which its
// user advances.
type merger struct {
	now     time.Duration
	open    *source       // whose unfinished line is showing
	stalled time.Duration // when that line began to hold others up
	waiting []*source     // those with pending text, oldest first
	held    int
	err     error
}

// add takes over the next bytes of a source; none means its end.
func (s *merger) add(src *source, data []byte) {
	if src == s.open && len(data) >= stdioBlock || src != s.open && len(s.waiting) == 0 {
		s.stalled = s.now
	}
	if len(src.pending) == 0 {
		src.since, src.pending = s.now, data
	} else {
		src.pending = append(src.pending, data...)
	}
	src.total += int64(len(data))
	src.ended = len(data) == 0
	s.held += len(data)
	wasOpen := s.open
	s.writeReady(src)
	if len(src.pending) > 0 && !src.waiting {
		src.waiting = true
		s.waiting = append(s.waiting, src)
	}
	if wasOpen == src && (s.open != src || src.ended) || s.held > maxHeld {
		s.writeDue()
	}
}

// writeDue writes the pending text whose wait is over.
func (s *merger) writeDue() {
	for _, src := range s.waiting {
		s.writeReady(src)
	}
	s.waiting = slices.DeleteFunc(s.waiting, func(src *source) bool {
		src.waiting = len(src.pending) > 0
		return !src.waiting
	})
}

// flush shows everything.
func (s *merger) flush() {
	for len(s.waiting) > 0 {
		for _, src := range s.waiting {
			src.ended = true
		}
		s.now += lineTimeout
		s.writeDue()
	}
}

func (s *merger) writeReady(src *source) {
	if s.open != nil && s.open != src && !s.open.ended && s.now-s.stalled < lineTimeout && s.held <= maxHeld {
		return
	}
	n := bytes.LastIndexByte(src.pending, '\n') + 1
	if n > 0 {
		src.since = s.now
	}
	isPrompt := s.now-src.since >= promptDelay && src.total%stdioBlock != 0
	if src.ended || isPrompt || src == s.open && n == 0 || len(src.pending)-n >= longLine {
		n = len(src.pending)
	}
	if n == 0 {
		return
	}
	if s.open != nil && s.open != src {
		s.write(s.open.w, []byte{'\n'})
		s.open = nil
	}
	text := src.pending[:n]
	s.write(src.w, tagged(text, src.prefix, s.open == src))
	if text[n-1] == '\n' {
		s.open = nil
	} else if s.open != src {
		s.open, s.stalled = src, s.now
	}
	s.held -= n
	src.pending = bytes.Clone(src.pending[n:])
}

func (s *merger) write(w io.Writer, text []byte) {
	if s.err == nil {
		_, s.err = w.Write(text)
	}
}

func tagged(text, prefix []byte, midLine bool) []byte {
	if len(prefix) == 0 {
		return text
	}
	var out []byte
	for line := range bytes.Lines(text) {
		if !midLine {
			out = append(out, prefix...)
		}
		out, midLine = append(out, line...), false
	}
	return out
}
