package file

import (
	"cmp"
	"errors"
	"io"
	"sync"

	"github.com/covey-mpi/covey/internal/datatype"
)

const (
	// stageBytes is the most that passes through memory of the library's at once.
	stageBytes = 1 << 20
	// sieveBytes is about as much as can be read in the time of one system call.
	sieveBytes = 4 << 10
	// reserveBytes is the least write for which reserving blocks first is worth a system call.
	reserveBytes = 128 << 10
)

var stages = sync.Pool{New: func() any { return new([stageBytes]byte) }}

// transfer carries out a checked access without the other ranks.
func (f *File) transfer(a *Access) (n int, err error) {
	if a.Data.Size == 0 {
		return 0, nil
	}
	step := func() error {
		n, err = f.transferData(a)
		return err
	}
	if f.Atomic() {
		err = f.exclusively(a.Direction, step)
	} else {
		err = step()
	}
	return n, cmp.Or(classify(err), f.shortfall(a, n))
}

func (f *File) transferData(a *Access) (done int, err error) {
	if a.Data.Type == nil {
		return f.transferPacked(a.Direction, a.View, a.Offset, a.Data.Bytes())
	}
	stage := stages.Get().(*[stageBytes]byte)
	defer stages.Put(stage)
	for done < a.Data.Size {
		packed := stage[:min(len(stage), a.Data.Size-done)]
		if a.Direction == Write {
			a.Data.Gather(packed, done)
		}
		n, err := f.transferPacked(a.Direction, a.View, a.Offset+done, packed)
		if a.Direction == Read {
			a.Data.Scatter(packed[:n], done)
		}
		if done += n; n < len(packed) {
			return done, err
		}
	}
	return done, nil
}

func (f *File) transferPacked(way Direction, v View, offset int, packed []byte) (done int, err error) {
	if runs := countRuns(v.Type, len(packed)); way == Read && runs > 2 && v.Type.Ordered() {
		if end := v.Position(offset+len(packed)-1) + 1; (end-v.Position(offset))/runs <= sieveBytes {
			return f.sieve(v, offset, end, packed)
		}
	}
	for at, size := range v.Type.Runs(offset, len(packed)) {
		var n int
		if way == Write {
			n, err = f.write(packed[done:done+size], v.Origin+at)
		} else {
			n, err = f.read(packed[done:done+size], v.Origin+at)
		}
		if done += n; n < size {
			break
		}
	}
	return done, err
}

// countRuns estimates the contiguous runs in size bytes of t.
func countRuns(t *datatype.Type, size int) int {
	if t.Dense() {
		return 1
	}
	run := max(t.Size()/t.RunsPerElement(), 1)
	return (size + run - 1) / run
}

// sieve reads the gaps too, up to the position end, and picks the view's bytes out.
func (f *File) sieve(v View, offset, end int, packed []byte) (done int, err error) {
	stage := stages.Get().(*[stageBytes]byte)
	defer stages.Put(stage)
	for done < len(packed) {
		start := v.Position(offset + done)
		chunk := stage[:min(len(stage), end-start)]
		n, err := f.read(chunk, start)
		found := v.Before(start+n) - offset
		v.Type.GatherAt(packed[done:found], chunk, start-v.Origin, offset+done)
		if done = found; n < len(chunk) {
			return done, err
		}
	}
	return done, nil
}

// read stops short at the end of the file, with no error.
func (f *File) read(p []byte, position int) (int, error) {
	n, err := f.os.ReadAt(p, int64(position))
	if errors.Is(err, io.EOF) {
		return n, nil
	}
	return n, err
}

func (f *File) write(p []byte, position int) (int, error) {
	if f.preallocates && len(p) >= reserveBytes {
		reserve(f.os, position, len(p))
	}
	return f.os.WriteAt(p, int64(position))
}
