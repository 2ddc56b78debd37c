package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
)

// each runs f as every rank of jobs of each size, with a path in a directory of the job's own.
func each(t *testing.T, sizes []int, f func(t *testing.T, c *comm.Comm, path string)) {
	root := t.TempDir()
	jobtest.Each(t, sizes, func(t *testing.T, e *protocol.Engine) {
		dir := filepath.Join(root, t.Name())
		check(t, os.MkdirAll(dir, 0o700))
		f(t, comm.World(e), filepath.Join(dir, "data"))
	})
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func barrier(t *testing.T, c *comm.Comm) { check(t, c.Team.Run(&coll.Call{Kind: coll.Barrier})) }

var readWrite = Options{Flag: os.O_RDWR | os.O_CREATE, Perm: 0o600, Hints: Hints{ChunkBytes: minChunkBytes}}

func noise(seed, n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(b) // never fails
	return b
}

// A scene deals blocks of a file to ranks at random. Some blocks go to nobody.
type scene struct {
	view   View
	offset int
	places [][]int // each rank's positions in the file, in packed order
	length int
}

func newScene(seed, rank, size int) scene {
	r := rand.New(rand.NewPCG(uint64(seed), 0))
	longest, holes, origin := []int{3, 40, 3000}[seed%3], r.IntN(2), r.IntN(5000)
	lengths, starts := make([][]int, size+1), make([][]int, size+1)
	period := 0
	for range 1 + r.IntN(30) {
		owner, n := r.IntN(size+holes), 1+r.IntN(longest)
		lengths[owner], starts[owner] = append(lengths[owner], n), append(starts[owner], period)
		period += n
	}
	if r.IntN(5) == 0 {
		period += 20000
	}
	tiles := 1 + 30000/period
	s := scene{places: make([][]int, size), length: origin + tiles*period}
	for owner := range size {
		var places []int
		for tile := range tiles {
			for i, start := range starts[owner] {
				for b := range lengths[owner][i] {
					places = append(places, origin+tile*period+start+b)
				}
			}
		}
		skip := r.IntN(len(places)/8 + 1)
		s.places[owner] = places[skip : len(places)-r.IntN(len(places)/8+1)]
		if owner == rank {
			blocks := must(datatype.HIndexed(lengths[rank], starts[rank], datatype.Basic(datatype.Uint8)))
			s.view, s.offset = View{origin, must(datatype.Resized(blocks, 0, period))}, skip
		}
	}
	return s
}

// spread returns a buffer that holds data, in every other byte if sparse.
func spread(data []byte, sparse bool) datatype.Buffer {
	b := datatype.Bytes(make([]byte, 2*len(data)+1)[:len(data)])
	if sparse {
		b = must(datatype.Vector(len(data), 1, 2, datatype.Basic(datatype.Uint8))).Buffer(b.Base, 1)
	}
	b.Scatter(data, 0)
	return b
}

func TestAccessesTouchExactlyTheirViews(t *testing.T) {
	each(t, []int{1, 2, 5}, func(t *testing.T, c *comm.Comm, path string) {
		f := must(Open(c, path, readWrite))
		for seed := range 12 {
			s := newScene(seed+100*c.Size(), c.Rank(), c.Size())
			want := noise(seed, s.length)
			if c.Rank() == 0 {
				check(t, os.WriteFile(path, want, 0o600))
			}
			barrier(t, c)
			for rank, places := range s.places {
				for i, b := range noise(1000+rank, len(places)) {
					want[places[i]] = b
				}
			}
			mine := noise(1000+c.Rank(), len(s.places[c.Rank()]))
			a := Access{Direction: Write, Collective: seed%4 != 3, View: s.view, Offset: s.offset, Data: spread(mine, seed%2 == 1)}
			var status progress.Status
			if check(t, f.Start(a).Wait(&status)); status.Size != len(mine) {
				t.Fatalf("seed %d: wrote %d of %d bytes", seed, status.Size, len(mine))
			}
			barrier(t, c)
			if !bytes.Equal(must(os.ReadFile(path)), want) {
				t.Fatalf("seed %d: the file is wrong", seed)
			}
			// Reads stop at the end of the file, and leave the rest of the buffer alone.
			end := s.length - seed%3*s.length/4
			check(t, f.Truncate(end))
			left, _ := slices.BinarySearch(s.places[c.Rank()], end)
			a.Direction, a.Data = Read, spread(make([]byte, len(mine)), seed%4 < 2)
			got := make([]byte, len(mine))
			n := must(f.Do(a))
			clear(mine[left:])
			if a.Data.Gather(got, 0); n != left || !bytes.Equal(got, mine) {
				t.Fatalf("seed %d: read %d bytes, want %d, or the wrong ones", seed, n, left)
			}
			barrier(t, c)
		}
		check(t, f.Close())
	})
}

func TestIndependentWritesInterleaveInAGrowingFile(t *testing.T) {
	const perRank = 3 * 400_000
	each(t, []int{4}, func(t *testing.T, c *comm.Comm, path string) {
		f := must(Open(c, path, Options{Flag: os.O_WRONLY | os.O_CREATE, Perm: 0o600}))
		if !f.mappable {
			check(t, f.Close())
			return // a system call for every run would take too long
		}
		view := View{5 + 3*c.Rank(), must(datatype.Resized(datatype.Opaque(3), 0, 24))}
		must(f.Do(Access{Direction: Write, View: view, Data: datatype.Bytes(bytes.Repeat([]byte{'a' + byte(c.Rank())}, perRank))}))
		check(t, f.Close())
		want := append(make([]byte, 5), bytes.Repeat(append([]byte("aaabbbcccddd"), make([]byte, 12)...), perRank/3)...)
		if !bytes.Equal(must(os.ReadFile(path)), want[:len(want)-12]) {
			t.Error("the file is wrong")
		}
	})
}

func TestClustersOfShortRunsLeaveTheFileSparse(t *testing.T) {
	const clusters, runs = 4, 1024
	each(t, []int{1}, func(t *testing.T, c *comm.Comm, path string) {
		f := must(Open(c, path, readWrite))
		cluster := must(datatype.Vector(runs, 1, 2, datatype.Basic(datatype.Uint8)))
		view, data, back := View{Type: must(datatype.Resized(cluster, 0, mapBytes-1))}, noise(1, clusters*runs), make([]byte, clusters*runs)
		must(f.Do(Access{Direction: Write, View: view, Data: datatype.Bytes(data)}))
		must(f.Do(Access{View: view, Data: datatype.Bytes(back)}))
		check(t, f.Close())
		info := must(os.Stat(path))
		if stored := 512 * info.Sys().(*syscall.Stat_t).Blocks; f.mappable && stored > info.Size()/2 || !bytes.Equal(back, data) {
			t.Errorf("%d bytes take %d of storage, or are wrong", len(data), stored)
		}
	})
}

func TestOverlapDoesNotHideAHole(t *testing.T) {
	each(t, []int{2}, func(t *testing.T, c *comm.Comm, path string) {
		f := must(Open(c, path, readWrite))
		must(f.Do(Access{Direction: Write, Collective: true, View: Whole(), Data: datatype.Bytes([]byte("......"))}))
		view := View{Type: must(datatype.IndexedBlock(1, [][]int{{0, 1, 2}, {2, 4, 5}}[c.Rank()], datatype.Basic(datatype.Uint8)))}
		must(f.Do(Access{Direction: Write, Collective: true, View: view, Data: datatype.Bytes([]byte("xxx"))}))
		if got := must(os.ReadFile(path)); string(got) != "xxx.xx" {
			t.Errorf("got %q", got)
		}
		check(t, f.Close())
	})
}

func TestAViewMayRepeatBytesForReading(t *testing.T) {
	each(t, []int{2}, func(t *testing.T, c *comm.Comm, path string) {
		f := must(Open(c, path, readWrite))
		must(f.Do(Access{Direction: Write, Collective: true, View: Whole(), Data: datatype.Bytes([]byte("abcdef"))}))
		view, got := View{Type: must(datatype.IndexedBlock(2, []int{0, 1}, datatype.Basic(datatype.Uint8)))}, make([]byte, 9)
		n := must(f.Do(Access{Collective: true, View: view, Data: datatype.Bytes(got)}))
		if string(got[:n]) != "abbcdeef" || view.Before(6) != 8 || view.Before(4) != 5 {
			t.Errorf("got %q, and %d and %d bytes before 6 and 4", got[:n], view.Before(6), view.Before(4))
		}
		check(t, f.Close())
	})
}

func TestFailuresReachEveryRank(t *testing.T) {
	each(t, []int{3}, func(t *testing.T, c *comm.Comm, path string) {
		want := func(err, target error) {
			t.Helper()
			if !errors.Is(err, target) {
				t.Errorf("rank %d: got %v, want %v", c.Rank(), err, target)
			}
		}
		_, err := Open(c, filepath.Join(path, "missing", "file"), readWrite)
		want(err, errclass.NoSuchFile)
		want(err, os.ErrNotExist)
		_, err = Open(c, filepath.Dir(path), Options{})
		want(err, errclass.BadFile)
		_, err = Open(c, path, Options{Flag: c.Rank()})
		want(err, errclass.NotSame)
		_, err = Create(c, fmt.Sprint(path, c.Rank()))
		want(err, errclass.NotSame)
		_, err = Open(c, fmt.Sprint(path, c.Rank()), readWrite)
		if want(err, errclass.NoSuchFile); !strings.Contains(fmt.Sprint(err), "must name one file") {
			t.Errorf("%v does not say why a file that was to be created is missing", err)
		}

		f := must(Open(c, path, readWrite))
		_, err = f.Do(Access{Direction: Write, Collective: true, View: Whole(), Offset: 1 - c.Rank()})
		want(err, errclass.Arg)
		_, err = f.Do(Access{Direction: Direction(c.Rank() % 2), Collective: true, View: Whole()})
		want(err, errclass.NotSame)
		_, err = f.Do(Access{Collective: true, Exact: true, View: Whole(), Data: datatype.Bytes(make([]byte, c.Rank()/2))})
		want(err, io.ErrUnexpectedEOF)
		want(f.Truncate(c.Rank()), errclass.NotSame)
		check(t, f.Close())
		want(f.Close(), os.ErrClosed)

		if runtime.GOOS != "linux" {
			return
		}
		f = must(Open(c, "/dev/full", Options{Flag: os.O_WRONLY, Hints: Hints{Aggregators: 1}}))
		every := View{c.Rank(), must(datatype.Resized(datatype.Basic(datatype.Uint8), 0, c.Size()))}
		_, err = f.Do(Access{Direction: Write, Collective: true, View: every, Data: datatype.Bytes(make([]byte, 1<<20))})
		want(err, errclass.NoSpace)
		check(t, f.Close())
	})
}

func TestSharedPointer(t *testing.T) {
	const records = 50
	each(t, []int{1, 4}, func(t *testing.T, c *comm.Comm, path string) {
		f := must(Open(c, path, readWrite))
		var writers sync.WaitGroup
		for i := range records {
			writers.Go(func() {
				line := fmt.Appendln(nil, c.Rank(), i)
				must(f.Do(Access{Direction: Write, View: Whole(), Offset: must(f.AdvanceShared(len(line))), Data: datatype.Bytes(line)}))
			})
		}
		writers.Wait()
		offset := must(f.AdvanceInOrder(c.Rank(), nil))
		data := must(os.ReadFile(path))
		lines := slices.Compact(slices.Sorted(strings.Lines(string(data))))
		if len(lines) != records*c.Size() || offset != len(data)+c.Rank()*(c.Rank()-1)/2 {
			t.Errorf("%d distinct lines; offset %d after %d bytes", len(lines), offset, len(data))
		}
		check(t, f.SeekShared("", 0, nil, func(int) (int, error) { return 7, nil }))
		if got := must(f.AdvanceShared(0)); got != 7 {
			t.Errorf("offset %d after a seek to 7", got)
		}
		check(t, f.Close())
	})
}

func TestSharedPointerMovesWhileRankZeroComputes(t *testing.T) {
	each(t, []int{2}, func(t *testing.T, c *comm.Comm, path string) {
		f := must(Open(c, path, readWrite))
		if c.Rank() == 1 {
			time.Sleep(20 * time.Millisecond)
			must(f.Do(Access{Direction: Write, View: Whole(), Offset: must(f.AdvanceShared(1)), Data: datatype.Bytes([]byte{1})}))
		}
		for must(f.Size()) == 0 {
			time.Sleep(time.Millisecond)
		}
		check(t, f.Close())
	})
}

func TestAtomicAccessesAreIndivisible(t *testing.T) {
	each(t, []int{3}, func(t *testing.T, c *comm.Comm, path string) {
		f := must(Open(c, path, readWrite))
		check(t, f.SetAtomic(true))
		view, got := View{Type: must(datatype.Resized(datatype.Basic(datatype.Uint8), 0, 2))}, make([]byte, 200)
		for i := range 20 {
			must(f.Do(Access{Direction: Write, Collective: i%5 == 0, View: view, Data: datatype.Bytes(bytes.Repeat([]byte{byte(c.Rank())}, len(got)))}))
			if must(f.Do(Access{View: view, Data: datatype.Bytes(got)})); bytes.Count(got, got[:1]) != len(got) {
				t.Errorf("read a mixture of writes: %v", got)
			}
		}
		check(t, f.Close())
	})
}

func TestCommitIsAllOrNothing(t *testing.T) {
	each(t, []int{3}, func(t *testing.T, c *comm.Comm, path string) {
		link := path + ".link"
		if c.Rank() == 0 {
			check(t, os.WriteFile(path, []byte("old"), 0o640))
			check(t, os.Symlink("data", link))
			check(t, os.WriteFile(filepath.Join(filepath.Dir(path), tempPrefix(path)+strings.Repeat("K", 26)), nil, 0o600))
		}
		holds := func(want string) {
			t.Helper()
			barrier(t, c)
			got, entries := must(os.ReadFile(path)), must(os.ReadDir(filepath.Dir(path)))
			if string(got) != want || len(entries) != 2 || must(os.Stat(path)).Mode() != 0o640 {
				t.Errorf("the file holds %q, want %q, beside %v", got, want, entries)
			}
			barrier(t, c)
		}
		temp := func(offset int) *File {
			f := must(Create(c, link))
			_, _ = f.Do(Access{Direction: Write, View: Whole(), Offset: offset, Data: datatype.Bytes([]byte{"new"[c.Rank()]})}) // Commit must notice
			return f
		}
		check(t, temp(c.Rank()).Leave())
		holds("old")
		if err := temp(1 - c.Rank()).Commit(); !errors.Is(err, errclass.Arg) {
			t.Errorf("committed after a failed write: %v", err)
		}
		holds("old")
		first, second := temp(c.Rank()), temp(2-c.Rank())
		check(t, second.Commit())
		check(t, first.Commit())
		holds("new")
	})
}

func TestCommitKeepsTheOwnerAndGroup(t *testing.T) {
	user, group := os.Geteuid(), os.Getegid()
	if user == 0 {
		user, group = 1, 1
	}
	for _, other := range must(os.Getgroups()) {
		if other != os.Getegid() {
			group = other
		}
	}
	path := filepath.Join(t.TempDir(), "data")
	check(t, os.WriteFile(path, nil, 0o640))
	if group == os.Getegid() || os.Chown(path, user, group) != nil {
		t.Skip("this user cannot give a file to another group")
	}
	jobtest.Run(t, jobtest.InProcess.Start(t, 2, settings.Default()), func(e *protocol.Engine) {
		check(t, must(Create(comm.World(e), path)).Commit())
	})
	if got := must(os.Stat(path)).Sys().(*syscall.Stat_t); int(got.Uid) != user || int(got.Gid) != group {
		t.Errorf("the file belongs to %d:%d, want %d:%d", got.Uid, got.Gid, user, group)
	}
}

func TestOpeningAndClosingLeaksNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "data")
	jobtest.Run(t, jobtest.InProcess.Start(t, 2, settings.Default()), func(e *protocol.Engine) {
		c, options := comm.World(e), readWrite
		options.DeleteOnClose = true
		sparse := View{Origin: c.Rank(), Type: must(datatype.Resized(datatype.Basic(datatype.Untyped), 0, 2))}
		cycles := func(n int) {
			for i := range n { // An independent write of short runs maps the file.
				f := must(Open(c, path, options))
				check(t, f.Start(Access{Direction: Write, Collective: i%2 == 0, View: sparse, Data: datatype.Bytes(make([]byte, mapRuns))}).Wait(nil))
				check(t, f.Close())
			}
		}
		cycles(2)
		before := jobtest.Held()
		cycles(1000)
		check(t, before.Regained())
	})
	if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the file was not deleted: %v", err)
	}
}
