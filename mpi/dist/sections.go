package dist

import (
	"errors"
	"io"
	"os"
	"slices"
	"syscall"

	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/dist/internal/keyhash"
)

// unknown is the size of a file that can only be read from its start to its end.
const unknown = -1

// divideFiles returns this rank's sections of the files.
func divideFiles(c *mpi.Comm, names []string) (sections []section, err error) {
	sizes, err := fileSizes(c, names)
	if err != nil {
		return nil, err
	}
	// Only rank 0 has the standard input, and the order of the lines gives it all before that.
	undivided := len(sizes)
	for undivided > 0 && sizes[undivided-1] != unknown {
		undivided--
	}
	if c.Rank() == 0 {
		for _, name := range names[:undivided] {
			sections = append(sections, section{name, mpi.Range{End: toEnd}, 0})
		}
	}
	names, sizes = names[undivided:], sizes[undivided:]
	starts := offsets(sizes)
	share := mpi.Divide(starts[len(sizes)], c.Size(), c.Rank())
	for i, size := range sizes {
		part := overlap(mpi.Range{End: size}, mpi.Range{Start: share.Start - starts[i], End: share.End - starts[i]})
		if part.Len() == 0 {
			continue
		}
		if part.End == size {
			part.End = toEnd
		}
		sections = append(sections, section{names[i], part, size})
	}
	return sections, nil
}

// fileSizes returns the same sizes on every rank. Each file is opened by only one.
func fileSizes(c *mpi.Comm, names []string) ([]int, error) {
	if err := sameNames(c, names); err != nil {
		return nil, err
	}
	var err error
	mine := mpi.Divide(len(names), c.Size(), c.Rank())
	sizes := make([]int, mine.Len())
	for i := 0; i < len(sizes) && err == nil; i++ {
		sizes[i], err = fileSize(names[mine.Start+i])
	}
	if err := agree(c, err); err != nil {
		return nil, err
	}
	all, err := mpi.Allgatherv(c, nil, sizes)
	return slices.Concat(all...), err
}

func sameNames(c *mpi.Comm, names []string) error {
	hasher, hash := keyhash.New[entry[uint64, string]](), uint64(0)
	for _, name := range names {
		hash = hasher.Hash(entry[uint64, string]{hash, name})
	}
	first, err := mpi.BcastValue(c, hash, 0)
	if err == nil && first != hash {
		err = errclass.NotSame.Errorf("ranks 0 and %d name different files", c.Rank())
	}
	return agree(c, err)
}

func fileSize(name string) (int, error) {
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return 0, err
	case info.IsDir():
		return 0, &os.PathError{Op: "read", Path: name, Err: syscall.EISDIR}
	case !info.Mode().IsRegular(): // Opening and closing a FIFO would end its writer.
		return unknown, nil
	}
	if stdin, err := os.Stdin.Stat(); err == nil && os.SameFile(info, stdin) {
		return unknown, nil // The name may be /dev/stdin, which is empty on the other ranks.
	}
	f, err := os.Open(name)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	// The files of /proc claim to be empty, and those of /sys to fill a page.
	size := int(info.Size())
	n, err := f.ReadAt(make([]byte, 1), int64(max(size-1, 0)))
	if n != min(size, 1) || err != nil && !errors.Is(err, io.EOF) {
		return unknown, nil
	}
	return size, nil
}
