package file

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
)

// pretend makes every file system pass for one of some coherence until the test ends.
func pretend(t *testing.T, c coherence) {
	traitsOf = func(*os.File, os.FileInfo) traits { return traits{coherence: c} }
	t.Cleanup(func() { traitsOf = systemTraits })
}

// onHosts runs f as three ranks on three hosts.
func onHosts(t *testing.T, f func(c *comm.Comm, path string)) {
	path := filepath.Join(t.TempDir(), "data")
	jobtest.Run(t, jobtest.Hosts.Start(t, 3, settings.Default()), func(e *protocol.Engine) { f(comm.World(e), path) })
}

// A local file system wants direct I/O aligned, so this also covers doing without it.
func TestEverythingWorksOnAnUnknownFileSystem(t *testing.T) {
	pretend(t, unknown)
	t.Run("views", TestAccessesTouchExactlyTheirViews)
	t.Run("pointer", TestSharedPointer)
	t.Run("atomic", TestAtomicAccessesAreIndivisible)
	t.Run("commit", TestCommitIsAllOrNothing)
}

func TestNothingNeedsLocks(t *testing.T) {
	pretend(t, coherent)
	working := flock
	defer func() { flock = working }()
	for _, refusal := range []error{syscall.ENOLCK, syscall.ENOSYS} {
		flock = func(*os.File, int) error { return refusal }
		t.Run("atomic", TestAtomicAccessesAreIndivisible)
	}
	onHosts(t, func(c *comm.Comm, path string) {
		unlocked := must(Create(c, path))
		if barrier(t, c); c.Rank() == 0 {
			flock = working // for the next job, which must not take the temporary file for an abandoned one
		}
		check(t, must(Create(c, path)).Commit())
		check(t, unlocked.Commit())
	})
}

func TestOneRankIsTheClientOfAnUnknownFileSystem(t *testing.T) {
	const size = 2*stageBytes + 7
	pretend(t, unknown)
	onHosts(t, func(c *comm.Comm, path string) {
		f := must(Open(c, path, readWrite))
		if c.Rank() != 0 { // so that any use of its own descriptor fails
			check(t, f.close())
			f.os, f.buffered = nil, nil
		}
		for _, sparse := range []bool{false, true} {
			must(f.Do(Access{Direction: Write, View: Whole(), Offset: c.Rank() * size, Data: spread(noise(c.Rank(), size), sparse)}))
			check(t, f.Sync())
			if got := must(f.Size()); got != 3*size {
				t.Errorf("the size is %d", got)
			}
			for _, length := range []int{size, stageBytes, 0} { // what the file has of a longer read
				a, got := Access{View: Whole(), Offset: 3*size - length, Data: spread(make([]byte, size+1), sparse), Exact: true}, make([]byte, length)
				n, err := f.Do(a)
				if a.Data.Gather(got, 0); n != length || !errors.Is(err, io.ErrUnexpectedEOF) || !bytes.Equal(got, noise(2, size)[size-length:]) {
					t.Errorf("read %d of %d bytes, or the wrong ones: %v", n, length, err)
				}
			}
			barrier(t, c)
		}
		check(t, f.Close())
	})
}

func TestRanksDoNotForwardWithoutNeed(t *testing.T) {
	pretend(t, unknown)
	path := filepath.Join(t.TempDir(), "data")
	for _, test := range []struct {
		fabric  jobtest.Fabric
		options Options
	}{{jobtest.InProcess, readWrite}, {jobtest.Hosts, Options{}}} {
		jobtest.Run(t, test.fabric.Start(t, 3, settings.Default()), func(e *protocol.Engine) {
			f := must(Open(comm.World(e), path, test.options))
			if f.oneClient {
				t.Errorf("the ranks of %s forward, with the flags %#x", test.fabric.Name, test.options.Flag)
			}
			check(t, f.Close())
		})
	}
}

func TestRanksUseACacheThatNobodyElseCanDisturb(t *testing.T) {
	pretend(t, unknown)
	path, unique := filepath.Join(t.TempDir(), "data"), readWrite
	unique.Unique = true
	probe := must(os.Create(path))
	defer probe.Close()
	direct, err := openDirect(probe, os.O_RDONLY)
	if err != nil {
		t.Skip(err)
	}
	check(t, direct.Close())
	for _, fabric := range []jobtest.Fabric{jobtest.InProcess, jobtest.Hosts} {
		jobtest.Run(t, fabric.Start(t, 3, settings.Default()), func(e *protocol.Engine) {
			c, oneHost := comm.World(e), fabric.Name == jobtest.InProcess.Name
			for _, test := range []struct {
				name   string
				file   *File
				cached bool
			}{
				{"a temporary file", must(Create(c, path)), oneHost},
				{"a unique file", must(Open(c, path, unique)), oneHost},
				{"a file to read", must(Open(c, path, Options{})), oneHost},
				{"a file to write", must(Open(c, path, readWrite)), false},
			} {
				if cached := test.file.buffered == nil; cached != test.cached {
					t.Errorf("%s on %s: cached is %t", test.name, fabric.Name, cached)
				}
				check(t, test.file.Close())
			}
		})
	}
}

func TestAServersFailureReachesItsClient(t *testing.T) {
	pretend(t, unknown)
	onHosts(t, func(c *comm.Comm, path string) {
		f := must(Open(c, path, readWrite))
		if c.Rank() == 0 {
			check(t, f.close())
			f.os, f.buffered = must(os.Open(filepath.Dir(path))), nil // it can be neither read nor written
		}
		check(t, f.Same("", 0, nil))
		for way, class := range map[Direction]errclass.Class{Read: errclass.BadFile, Write: errclass.IO} {
			if n, err := f.Do(Access{Direction: way, View: Whole(), Data: datatype.Bytes(make([]byte, 3*stageBytes))}); n != 0 || errclass.Of(err) != class {
				t.Errorf("moved %d bytes, with the error %v", n, err)
			}
		}
		check(t, f.Close())
	})
}

func TestAServerOutlastsItsOwnClose(t *testing.T) {
	pretend(t, unknown)
	onHosts(t, func(c *comm.Comm, path string) {
		cycles := func(n int) {
			for i := range n {
				f := must(Open(c, path, readWrite))
				if c.Rank() == 0 {
					check(t, f.Leave())
				}
				if barrier(t, c); c.Rank() != 0 {
					must(f.Do(Access{Direction: Write, View: Whole(), Offset: c.Rank() - 1, Data: datatype.Bytes([]byte{byte(i)})}))
					check(t, f.Leave())
				}
				if barrier(t, c); !bytes.Equal(must(os.ReadFile(path)), []byte{byte(i), byte(i)}) {
					t.Errorf("round %d is not in the file", i)
				}
			}
		}
		cycles(2)
		before := jobtest.Held()
		cycles(30)
		check(t, before.Regained())
	})
}

func TestConcurrentWritesCountUpToTheFirstFailure(t *testing.T) {
	path := filepath.Join(t.TempDir(), "data")
	d := descriptor{os: must(os.Create(path))}
	defer d.close()
	const runs, bad = 5 * maxDirectWrites, 2*maxDirectWrites + 1
	n, err := d.writeConcurrently(func(yield func(int, []byte) bool) {
		for i := range runs {
			if i == bad {
				i = -1
			}
			if !yield(2*i, []byte("ab")) {
				return
			}
		}
	})
	if n != 2*bad || err == nil || !bytes.HasPrefix(must(os.ReadFile(path)), bytes.Repeat([]byte("ab"), bad)) {
		t.Errorf("wrote %d bytes, or the wrong ones: %v", n, err)
	}
}

func TestStartingTheServerIsNoOverlap(t *testing.T) {
	pretend(t, coherent)
	onHosts(t, func(c *comm.Comm, path string) {
		f := must(Open(c, path, readWrite))
		f.comm.Guard()
		check(t, f.comm.Exclusively(func() error { return f.SetAtomic(true) }))
		if f.server == nil {
			t.Error("atomic mode started no server")
		}
		check(t, f.Close())
	})
}
