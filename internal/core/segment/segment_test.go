package segment

import (
	"fmt"
	"slices"
	"testing"
)

func TestARegionIsInUseUntilEveryRankHasReleasedIt(t *testing.T) {
	for _, n := range []int{1, 63, 64, 65, MaxRanks} {
		r := make(Region, rowsEnd(n))
		r.Acquire(n)
		for rank := range n {
			if !r.InUse() {
				t.Fatalf("a region of %d ranks is free after %d have left", n, rank)
			}
			r.Release(rank)
			r.Release(rank)
		}
		if r.InUse() {
			t.Errorf("a region of %d ranks stays in use", n)
		}
	}
}

// views returns each rank's view of a new segment.
func views(ranks int) []*Segment {
	const size = 512 << 10
	regions, all := make([]Region, ranks), make([]*Segment, ranks)
	for i := range regions {
		regions[i] = make(Region, size)
	}
	for rank := range all {
		all[rank] = New(NewLayout(ranks, size, false), rank, nil, regions)
	}
	return all
}

func TestRoomIsReusedOnlyAfterAllHaveAcknowledged(t *testing.T) {
	for size, fit := range map[int]uint64{8: rowCount, 1 << 10: rowCount, 8 << 10: 8, 100 << 10: 2} {
		all := views(3)
		writer := all[0]
		for seq := range fit {
			if writer.Reserve(FirstRound(seq), size) == nil {
				t.Fatalf("no room for post %d of %d bytes", seq, size)
			}
			writer.Publish(FirstRound(seq), 0, 0, 0)
		}
		for _, reader := range all[1:] {
			if writer.Reserve(FirstRound(fit), size) != nil || writer.Slowest() != reader.Rank {
				t.Fatalf("a post of %d bytes does not wait for rank %d", size, reader.Rank)
			}
			reader.Finish(FirstRound(0), false)
		}
		if writer.Reserve(FirstRound(fit), size) == nil {
			t.Errorf("the room for %d bytes did not come back", size)
		}
	}
}

func TestSleepersAreListedInOrderWithoutTheCaller(t *testing.T) {
	all := views(70)
	for _, rank := range []int{0, 5, 6, 31, 40, 64, 69} {
		all[rank].SetSleeping(true)
	}
	all[40].SetSleeping(false)
	var got []int
	for rank := all[5].FirstSleeper(); rank >= 0; rank = all[5].NextSleeper(rank) {
		got = append(got, rank)
	}
	if want := []int{0, 6, 31, 64, 69}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestMergesFollowTheFixedTree(t *testing.T) {
	var tree func(lo, hi int) string
	tree = func(lo, hi int) string {
		if hi-lo == 1 {
			return fmt.Sprint(lo)
		}
		mid := lo + 1
		for lo+2*(mid-lo) < hi {
			mid += mid - lo
		}
		return "(" + tree(lo, mid) + " " + tree(mid, hi) + ")"
	}
	for n := 2; n <= 70; n++ {
		values := make([]string, n+1+Temporaries(n))
		for i := range n {
			values[i] = fmt.Sprint(i)
		}
		for _, m := range AppendMerges(nil, n) {
			if m.Dst < n || values[n] != "" {
				t.Fatalf("%d posts: %+v writes a post, or follows the result", n, m)
			}
			values[m.Dst] = "(" + values[m.Left] + " " + values[m.Right] + ")"
		}
		if want := tree(0, n); values[n] != want {
			t.Errorf("got %s, want %s", values[n], want)
		}
	}
}
