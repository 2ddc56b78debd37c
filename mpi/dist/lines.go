package dist

import (
	"bufio"
	"errors"
	"io"
	"iter"
	"math"
	"os"
	"strings"

	"github.com/covey-mpi/covey/mpi"
)

const (
	bufferBytes   = 64 << 10
	byteOrderMark = "\uFEFF"
)

// Lines divides text files among the ranks by their bytes, and yields this rank's lines.
// In rank order, the ranks get each line of each file once. A line has any length, and
// comes without its "\n" or "\r\n", or a byte order mark at the start of its file. It has
// memory of its own, so a word that is cut from it keeps only that line alive.
//
// Every rank must start the loop, with the same names. If a file cannot be opened then,
// all get that error. After that the ranks do not communicate, so each may leave the
// loop when it likes, and an error in reading is only its own. An error ends the loop.
//
// A file of unknown length, such as a pipe, cannot be divided. Rank 0 reads it whole,
// and so also the files before it.
//
//go:noinline
func Lines(c *mpi.Comm, names ...string) iter.Seq2[string, error] {
	// If Lines were inlined, deadlock reports would take this closure for the program's.
	return func(yield func(string, error) bool) {
		sections, err := call("Lines", c, func(c *mpi.Comm) ([]section, error) { return divideFiles(c, names) })
		if err == nil {
			err = named("Lines", scanAll(sections, yield))
		}
		if err != nil && !errors.Is(err, errStopped) {
			yield("", err)
		}
	}
}

var errStopped = errors.New("the loop has ended")

func scanAll(sections []section, yield func(string, error) bool) error {
	r := bufio.NewReaderSize(nil, bufferBytes)
	for _, s := range sections {
		if err := s.scan(r, yield); err != nil {
			return err
		}
	}
	return nil
}

// A section stands for the lines of a file that start within a range of bytes.
type section struct {
	name string
	mpi.Range
	size int // of the file when it was divided, or 0 if that is unknown
}

// toEnd is the End of a file's last section, which takes whatever the file has by then.
const toEnd = math.MaxInt

func (s section) scan(r *bufio.Reader, yield func(string, error) bool) error {
	f, err := os.Open(s.name)
	if err != nil {
		return err
	}
	defer f.Close()
	r.Reset(f)
	offset, err := s.seek(f, r)
	for err == nil && offset < s.End {
		var line string
		line, err = r.ReadString('\n')
		if offset += len(line); offset == len(line) {
			line = strings.TrimPrefix(line, byteOrderMark)
		}
		whole := err == nil || errors.Is(err, io.EOF) && line != ""
		if whole && !yield(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"), nil) {
			return errStopped
		}
	}
	switch {
	case !errors.Is(err, io.EOF):
		return err
	case offset < s.size:
		return &os.PathError{Op: "read", Path: s.name, Err: io.ErrUnexpectedEOF}
	}
	return nil
}

// seek moves r to the section's first line, or past its end, and returns that offset.
func (s section) seek(f *os.File, r *bufio.Reader) (offset int, err error) {
	if s.Start == 0 {
		return 0, nil
	}
	offset = s.Start - 1
	if _, err := f.Seek(int64(offset), io.SeekStart); err != nil {
		return 0, err
	}
	for offset < s.End {
		skipped, err := r.ReadSlice('\n')
		if offset += len(skipped); !errors.Is(err, bufio.ErrBufferFull) {
			return offset, err
		}
	}
	return offset, nil
}
