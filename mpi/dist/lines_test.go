package dist

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

func files(t *testing.T, texts ...string) (names []string) {
	dir := t.TempDir()
	for i, text := range texts {
		names = append(names, filepath.Join(dir, fmt.Sprint(i)))
		if err := os.WriteFile(names[i], []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return names
}

// scanned returns the lines that one process would find.
func scanned(texts ...string) (lines []string) {
	for _, text := range texts {
		s := bufio.NewScanner(strings.NewReader(strings.TrimPrefix(text, byteOrderMark)))
		for s.Buffer(nil, len(text)+1); s.Scan(); {
			lines = append(lines, s.Text())
		}
	}
	return lines
}

func readLines(c *mpi.Comm, names ...string) (lines []string, last error) {
	for line, err := range Lines(c, names...) {
		if last = err; err == nil {
			lines = append(lines, line)
		}
	}
	return lines, last
}

func checkLines(t *testing.T, ranks int, names, want []string) [][]string {
	t.Helper()
	parts := onRanks(t, ranks, func(c *mpi.Comm) ([]string, error) { return readLines(c, names...) })
	if got := slices.Concat(parts...); !slices.Equal(got, want) {
		t.Errorf("%d ranks read %.20q, want %.20q", ranks, parts, want)
	}
	return parts
}

func TestEachLineComesOnceAndInOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"\n", "\n", "\r\n", "\r", "a", "bc", byteOrderMark, "\x00\xff"}
	for round := range 10 {
		texts := make([]string, round%5)
		for i := range texts {
			for range r.IntN(12) {
				texts[i] += pieces[r.IntN(len(pieces))]
			}
			if round > 5 && r.IntN(2) == 0 {
				texts[i] += strings.Repeat("long", r.IntN(2*bufferBytes)) + texts[i]
			}
		}
		names := files(t, texts...)
		for _, ranks := range rankCounts {
			checkLines(t, ranks, names, scanned(texts...))
		}
	}
}

func FuzzSections(f *testing.F) {
	for cut := range uint(12) {
		f.Add(byteOrderMark+"a\r\n\n"+byteOrderMark+"\r", cut, cut%3)
	}
	f.Fuzz(func(t *testing.T, text string, first, second uint) {
		name, size := files(t, text)[0], uint(len(text))
		a := first % (size + 1)
		b := a + second%(size-a+1)
		var sections []section
		for _, part := range []mpi.Range{{End: int(a)}, {Start: int(a), End: int(b)}, {Start: int(b), End: toEnd}} {
			sections = append(sections, section{name, part, len(text)})
		}
		var got []string
		err := scanAll(sections, func(line string, _ error) bool { got = append(got, line); return true })
		if want := scanned(text); err != nil || !slices.Equal(got, want) {
			t.Errorf("cuts at %d and %d give %q, %v; want %q", a, b, got, err, want)
		}
	})
}

func TestSmallFilesAreDividedEvenly(t *testing.T) {
	texts := slices.Repeat([]string{"one\ntwo\n", ""}, 30)
	checkShares(t, checkLines(t, 4, files(t, texts...), scanned(texts...)), scanned(texts...))
}

func TestFilesOfUnknownSize(t *testing.T) {
	texts := []string{"a\nb\n", "from a\r\npipe", "c\nd\ne\n"}
	names := files(t, texts...)
	if err := errors.Join(os.Remove(names[1]), syscall.Mkfifo(names[1], 0o666)); err != nil {
		t.Fatal(err)
	}
	written := make(chan error)
	go func(name, text string) { written <- os.WriteFile(name, []byte(text), 0) }(names[1], texts[1])
	for _, name := range []string{"/proc/filesystems", "/sys/devices/system/cpu/possible", os.DevNull} {
		if text, err := os.ReadFile(name); err == nil {
			names, texts = append(names, name), append(texts, string(text))
		}
	}
	names, texts = append(names, names[2]), append(texts, texts[2])
	if parts := checkLines(t, 3, names, scanned(texts...)); len(parts[2]) != 1 {
		t.Errorf("the last file is not divided: %q", parts)
	}
	if err := <-written; err != nil {
		t.Error(err)
	}
}

func TestTheStandardInputIsNotDivided(t *testing.T) {
	names := files(t, "a\nb\n")
	stdin, err := os.Open(names[0])
	if err != nil {
		t.Fatal(err)
	}
	defer stdin.Close()
	defer func(usual *os.File) { os.Stdin = usual }(os.Stdin)
	os.Stdin = stdin
	if parts := checkLines(t, 2, names, []string{"a", "b"}); len(parts[1]) > 0 {
		t.Errorf("the ranks read %q", parts)
	}
}

func TestBadNamesFailOnEveryRank(t *testing.T) {
	names := files(t, "a\n", "b\n")
	mpitest.Run(t, 3, func(t *testing.T, c *mpi.Comm) {
		wantCause(t, "Lines", errOf(readLines(c, names[0], "missing.txt")), fs.ErrNotExist, "missing.txt")
		wantCause(t, "Lines", errOf(readLines(c, ".")), syscall.EISDIR, "is a directory")
		wantCause(t, "Lines", errOf(readLines(c, names[c.Rank()/2])), mpi.ErrNotSame, "ranks 0 and 2 name different files")
	})
}

func TestAFileThatShrinksIsAnError(t *testing.T) {
	names := files(t, "a\n", "b\nc\n")
	mpitest.Run(t, 1, func(t *testing.T, c *mpi.Comm) {
		var last error
		for _, err := range Lines(c, names...) {
			last = errors.Join(err, os.Truncate(names[1], 2))
		}
		wantCause(t, "Lines", last, io.ErrUnexpectedEOF, names[1])
	})
}

func TestARankMayLeaveEarly(t *testing.T) {
	names := files(t, strings.Repeat("line\n", 30))
	totals := onRanks(t, 3, func(c *mpi.Comm) (n int, err error) {
		for range Lines(c, names...) {
			if n++; c.Rank() == 1 {
				break
			}
		}
		return mpi.AllreduceValue(c, n, mpi.Sum)
	})
	if totals[0] != 21 {
		t.Errorf("the ranks read %d lines", totals[0])
	}
}

func TestWriteLines(t *testing.T) {
	name := files(t, "an old text, which is longer than some new ones")[0]
	for _, parts := range [][][]string{{nil, nil}, {{"a", ""}, nil, {strings.Repeat("b", 3<<20), "c"}, {"d"}}, {{"e"}}} {
		onRanks(t, len(parts), func(c *mpi.Comm) (any, error) { return nil, WriteLines(c, name, parts[c.Rank()]) })
		if got, err := os.ReadFile(name); err != nil || string(got) != strings.Join(append(slices.Concat(parts...), ""), "\n") {
			t.Errorf("%.20q gives %.20q, %v", parts, got, err)
		}
	}
	mpitest.Run(t, 2, func(t *testing.T, c *mpi.Comm) {
		wantCause(t, "WriteLines", WriteLines(c, name+"/file", nil), syscall.ENOTDIR, name)
	})
}
