package dist

import (
	"bufio"

	"github.com/covey-mpi/covey/mpi"
)

// WriteLines writes the lines of all ranks to one file, in rank order, each with a "\n"
// after it. The ranks write at the same time, and the file appears all at once: after
// an error or a crash, an older file of that name is untouched. See [mpi.CreateFile].
func WriteLines(c *mpi.Comm, name string, lines []string) error {
	_, err := call("WriteLines", c, func(c *mpi.Comm) (struct{}, error) { return struct{}{}, writeLines(c, name, lines) })
	return err
}

func writeLines(c *mpi.Comm, name string, lines []string) error {
	length := len(lines)
	for _, line := range lines {
		length += len(line)
	}
	offset, err := mpi.ExscanValue(c, length, mpi.Sum)
	if err != nil {
		return err
	}
	f, err := mpi.CreateFile(c, name)
	if err != nil {
		return err
	}
	defer f.Close()
	// If a write fails, w makes no more, and Commit gives the error to every rank.
	w := bufio.NewWriterSize(&offsetWriter{f, offset}, min(length, 1<<20))
	for _, line := range lines {
		_, _ = w.WriteString(line)
		_ = w.WriteByte('\n')
	}
	_ = w.Flush()
	return f.Commit()
}

type offsetWriter struct {
	file   *mpi.File
	offset int
}

func (w *offsetWriter) Write(data []byte) (int, error) {
	if err := mpi.WriteAt(w.file, data, w.offset); err != nil {
		return 0, err
	}
	w.offset += len(data)
	return len(data), nil
}
