package segment

import (
	"slices"
	"testing"
)

func TestARegionIsInUseUntilEveryRankHasReleasedIt(t *testing.T) {
	for _, n := range []int{1, 63, 64, 65, MaxRanks} {
		r := new(Head)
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
	const size = 352 << 10
	regions, all := make([]Region, ranks), make([]*Segment, ranks)
	for i := range regions {
		regions[i] = Region{new(Head), make([]byte, ShortSlotsSize), make([]byte, size)}
	}
	for rank := range all {
		all[rank] = New(NewLayout(ranks, size, false), rank, nil, regions)
	}
	return all
}

func setOf(ranks ...int) *RankSet {
	set := new(RankSet)
	for _, rank := range ranks {
		set.Add(rank)
	}
	return set
}

func TestRoomIsReusedOnceItsReadersHaveAcknowledged(t *testing.T) {
	readers := []int{2, 65}
	for size, fit := range map[int]uint64{8: rowCount, 1 << 10: rowCount, 8 << 10: 8, 100 << 10: 2} {
		all := views(70)
		writer := all[0]
		for seq := range fit {
			if writer.Reserve(FirstRound(seq), size) == nil {
				t.Fatalf("no room for post %d of %d bytes", seq, size)
			}
			writer.Publish(FirstRound(seq), setOf(readers...), 0, 0, 0)
		}
		for _, reader := range readers {
			if writer.Reserve(FirstRound(fit), size) != nil || writer.Slowest() != reader {
				t.Fatalf("a post of %d bytes does not wait for rank %d", size, reader)
			}
			all[reader].Finish(FirstRound(0))
		}
		if writer.Reserve(FirstRound(fit), size) == nil {
			t.Errorf("the room for %d bytes did not come back", size)
		}
	}
}

// A rank that touched the region of any other than its readers would fault.
func TestAWriterLooksOnlyAtItsReaders(t *testing.T) {
	all := views(40)
	writer, reader := all[8], all[9]
	for rank := range all {
		if rank != writer.Rank && rank != reader.Rank {
			writer.regions[rank] = Region{}
		}
	}
	for seq := range uint64(3 * rowCount) {
		round := FirstRound(seq)
		if writer.Reserve(round, 2<<10) == nil {
			t.Fatalf("post %d waits for rank %d", seq, writer.Slowest())
		}
		writer.Publish(round, setOf(reader.Rank), 0, 0, 0)
		if writer.Finish(round); writer.FirstSleeper() >= 0 || !reader.Cell(round, writer.Rank).Arrived(round) {
			t.Fatalf("post %d did not arrive, or woke somebody", seq)
		}
		reader.Finish(round)
	}
}

func TestCellsLieInTheirWritersHeadsUnlessRanksShareCPUs(t *testing.T) {
	const ranks = 20
	regions := make([]Region, ranks)
	for i := range regions {
		regions[i].Head = new(Head)
	}
	for _, oversubscribed := range []bool{false, true} {
		s, seen := New(NewLayout(ranks, 0, oversubscribed), 0, nil, regions), map[*Cell]bool{}
		for rank := range ranks {
			for row := range Round(rowCount) {
				c := s.Cell(row, rank)
				if seen[c] || !oversubscribed && c != &regions[rank].Head.cells[row] {
					t.Fatalf("oversubscribed %v: the cell of rank %d in row %d is another's", oversubscribed, rank, row)
				}
				seen[c] = true
			}
		}
	}
}

func TestARankWakesOnlyThoseThatSleepOnIt(t *testing.T) {
	all := views(200)
	for _, rank := range []int{0, 6, 40, 63, 64, 199} {
		if !all[rank].SleepOn(5) || all[rank].SleepOn(5) {
			t.Errorf("rank %d must look again just once", rank)
		}
	}
	all[7].SleepOn(6)
	all[40].StayAwake()
	var got []int
	for rank := all[5].FirstSleeper(); rank >= 0; rank = all[5].NextSleeper(rank) {
		got = append(got, rank)
	}
	if want := []int{0, 6, 63, 64, 199}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
