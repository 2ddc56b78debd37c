package file

import (
	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
)

// aggregation is the state of two-phase I/O. Only the running collective operation uses it.
type aggregation struct {
	aggregators []int // chunk n belongs to aggregators[n % len]
	chunkBytes  int
	longRun     [2]int
	sentType    *datatype.Type   // this rank's, as the aggregators know it
	types       []*datatype.Type // on an aggregator, each rank's
}

// An accessSummary describes one rank's part in a collective access.
type accessSummary struct {
	direction            Direction
	ordered              bool // the view can be searched by position
	newType              bool // the aggregators have yet to see the view's type
	origin, offset, size int
	start, end           int // positions in the file
	runs                 int
}

func (f *File) summarise(a *Access) (accessSummary, error) {
	v := a.View
	c := accessSummary{direction: a.Direction, origin: v.Origin, offset: a.Offset, size: a.Data.Size}
	c.ordered, c.newType = v.Type.Ordered(), v.Type != f.sentType
	if c.size > 0 && c.ordered && a.Direction == Read {
		length, err := f.size()
		if err != nil {
			return c, err
		}
		c.size = max(0, min(c.size, v.Before(length)-c.offset))
	}
	if c.size > 0 {
		c.start, c.end, c.runs = v.Position(c.offset), v.Position(c.offset+c.size-1)+1, countRuns(v.Type, c.size)
	}
	return c, f.shortfall(a, c.size)
}

// transferCollective carries out a collective access, in which this rank may already have failed.
func (f *File) transferCollective(a *Access, failure error) (n int, err error) {
	var own accessSummary
	if failure == nil {
		own, failure = f.summarise(a)
	}
	summaries, err := allgather(f, own, failure)
	if err != nil {
		return 0, err
	}
	for rank, c := range summaries {
		if c.value.direction != summaries[0].value.direction {
			return 0, errclass.NotSame.Errorf("of ranks 0 and %d, one reads and the other writes", rank)
		}
	}
	all, ranks := sum(summaries)
	if a.reserved = a.Direction == Write && all.ordered && all.size == all.end-all.start; a.reserved && own.size > 0 && own.start == all.start {
		f.reserve(all.start, all.size)
	}
	if ranks < 2 || f.Atomic() || !f.worthAggregating(a.Direction, all) {
		n, err = f.transfer(a)
		return n, f.agree(err)
	}
	if all.newType {
		if err := f.sendTypes(a.View.Type); err != nil {
			return 0, err
		}
	}
	if err := f.agree(newTwoPhase(f, a, summaries).run()); err != nil {
		return 0, err
	}
	return own.size, nil
}

// sum merges the ranks' summaries, and counts those that are not empty.
func sum(summaries []rankValue[accessSummary]) (all accessSummary, ranks int) {
	all = accessSummary{ordered: true, start: maxPosition}
	for _, v := range summaries {
		c := v.value
		if all.newType = all.newType || c.newType; c.size > 0 {
			ranks++
			all.size, all.runs, all.ordered = all.size+c.size, all.runs+c.runs, all.ordered && c.ordered
			all.start, all.end = min(all.start, c.start), max(all.end, c.end)
		}
	}
	return all, ranks
}

// worthAggregating reports whether the runs are short and lie close together.
func (f *File) worthAggregating(way Direction, all accessSummary) bool {
	return all.ordered && all.size/all.runs < f.longRun[way] && (all.end-all.start)/all.runs <= max(f.chunkBytes, localChunkBytes)
}

// sendTypes gives every rank's type to the aggregators.
func (f *File) sendTypes(own *datatype.Type) error {
	parts, encoded := make([][]byte, f.comm.Size()), own.Encode(nil)
	for _, rank := range f.aggregators {
		parts[rank] = encoded
	}
	aggregates := parts[f.comm.Rank()] != nil
	parts, err := comm.RunRagged(f.comm, coll.Alltoallv, 0, nil, parts, nil)
	f.sentType, f.types = nil, nil
	for i := 0; aggregates && err == nil && i < len(parts); i++ {
		var t *datatype.Type
		t, _, err = datatype.Decode(parts[i])
		f.types = append(f.types, t)
	}
	if err = f.agree(err); err == nil {
		f.sentType = own
	}
	return err
}
