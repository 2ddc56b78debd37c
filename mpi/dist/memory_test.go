package dist

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

const mebibyte = 1 << 20

// allocated returns the bytes that all ranks allocate in a call, garbage included.
// That bounds what the call adds to their peak, whenever the collector runs.
func allocated(t *testing.T, c *mpi.Comm, call func() error) int {
	total := func() int {
		var stats runtime.MemStats
		err := c.Barrier()
		runtime.ReadMemStats(&stats)
		if err = cmp.Or(err, c.Barrier()); err != nil {
			t.Fatal(err)
		}
		return int(stats.TotalAlloc)
	}
	before := total()
	if err := call(); err != nil {
		t.Fatal(err)
	}
	return total() - before
}

func TestCallsAllocateLittleButTheirOutput(t *testing.T) {
	const ranks, total, constant = 3, 48 * mebibyte, 3 * mebibyte // the last for each rank
	if testing.Short() {
		t.Skip("moves 500 MiB")
	}
	stageOnly(t, mebibyte/4)
	type wide struct {
		Key int
		_   [2040]byte
	}
	for name, lengths := range map[string][ranks]int{"even": {total / 3, total / 3, total / 3}, "on one rank": {1: total}} {
		t.Run(name, func(t *testing.T) {
			mpitest.Run(t, ranks, func(t *testing.T, c *mpi.Comm) {
				check := func(function string, output int, call func() error) {
					if got := allocated(t, c, call); got > output+ranks*constant && c.Rank() == 0 {
						t.Errorf("%s allocates %d MiB, for an output of %d", function, got/mebibyte, output/mebibyte)
					}
				}
				s, texts := make([]wide, lengths[c.Rank()]/2048), map[int]string{}
				for i := range s {
					s[i].Key = i * 7919 % len(s)
				}
				text := strings.Repeat("x", 32<<10)
				for i := range lengths[c.Rank()] / len(text) {
					texts[i*ranks+c.Rank()] = text
				}
				check("Rebalance", total, func() error { return errOf(Rebalance(c, s)) })
				check("Shuffle", total, func() error { return errOf(Shuffle(c, s, func(w wide) int { return w.Key })) })
				check("Shuffle to one rank", total, func() error { return errOf(Shuffle(c, s, func(wide) int { return 0 })) })
				// A third of the strings stay on their rank.
				check("ReduceByKey", total*2/3, func() error { return errOf(ReduceByKey(c, texts, sum)) })
				scratch := 0
				if lengths[1] == total { // Each rank then needs half of its larger side.
					scratch = total/2 + total/3
				}
				check("SortFunc", total+scratch, func() error {
					return errOf(SortFunc(c, s, func(a, b wide) int { return cmp.Compare(a.Key, b.Key) }))
				})
			}, mpitest.Unchecked())
		})
	}
}

func liveBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestKeptWordsDoNotKeepTheFile(t *testing.T) {
	var text strings.Builder
	for i := range 400 {
		fmt.Fprintf(&text, "rare%d\n%s", i, strings.Repeat(strings.Repeat("-", 1000)+"\n", 20))
	}
	names := files(t, text.String())
	mpitest.Run(t, 1, func(t *testing.T, c *mpi.Comm) {
		before, counts := liveBytes(), map[string]int{}
		for line := range Lines(c, names...) {
			counts[line]++
		}
		if kept := liveBytes() - before; len(counts) != 401 || kept > text.Len()/8 {
			t.Errorf("%d words keep %d of %d bytes", len(counts), kept, text.Len())
		}
	})
}
