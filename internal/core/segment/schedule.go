package segment

import (
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/reduce"
)

// MaxBlock is the longest block that the fast path takes.
const MaxBlock = 16 << 10

// A Key is all the arguments of a collective but its addresses. Its blocks are
// contiguous and lie end to end. A buffer that the rank does not use has zeros.
type Key struct {
	Kind               uint8 // a coll.Kind
	InPlace            bool
	Kernel             reduce.Kernel
	SendKind, RecvKind datatype.Kind
	Root               int
	SendSize, RecvSize int // of one block, in bytes
}

// equal spells out ==, for which the compiler may call the runtime.
func (k *Key) equal(other *Key) bool {
	return k.Kind == other.Kind && k.InPlace == other.InPlace && k.Kernel == other.Kernel &&
		k.SendKind == other.SendKind && k.RecvKind == other.RecvKind &&
		k.Root == other.Root && k.SendSize == other.SendSize && k.RecvSize == other.RecvSize
}

// A Range is some bytes of a call's send or receive buffer.
type Range struct {
	Offset, Size int
	InRecv       bool
}

// A Source is a post that a rank reads. B describes some bytes of the call's buffers:
// it is a [Range] in a schedule, and an Area in a plan.
type Source[B any] struct {
	Rank int
	Part int // which part of the post is for the reader
	// LengthHash is the one that the post must have.
	LengthHash uint32
	// Data is where the part is copied. In a reduction it matters only in this rank's own
	// source, where it is the operand.
	Data B
}

// A Merge is one step of a reduction: Dst = Left op Right. An index from zero up is an
// operand, and any other is Result or a [Temporary]. Only the last step writes the
// result, which may therefore share its memory with an operand.
type Merge struct{ Dst, Left, Right int }

// Result is the index of the result in a [Merge].
const Result = -1

// Temporary returns the index of temporary i in a [Merge], and also i for that index.
func Temporary(i int) int { return -2 - i }

// A Schedule is a compiled plan of one round: one rank's part in a short collective, as
// plain offsets and sizes. The general path compiles it from the plan that it runs itself,
// so the two paths post, read and reduce alike.
type Schedule struct {
	key Key

	Segment       *Segment
	Header        uint64
	LengthHash    uint32
	Synchronizing bool // no rank can finish before all have started

	// Parts are posted Stride bytes apart. If there are none, nor is there a post.
	Parts   []Range
	Stride  int
	Readers RankSet
	// OwnSrc is copied to OwnDst: this rank's block for itself.
	OwnSrc, OwnDst Range

	Sources []Source[Range]
	// SourceStride is the distance between the parts of a source's post.
	SourceStride int
	// If Result is not empty, Merges reduce the sources into it. Scratch holds their
	// temporaries, each as long as Result.
	Result  Range
	Merges  []Merge
	Scratch []byte
}

// cacheBits leaves room for a collective whose root goes round some dozens of ranks.
const cacheBits = 6

// A scheduleCache is two-way associative, with the newer schedule of each set first.
type scheduleCache [1 << cacheBits][2]*Schedule

func (c *scheduleCache) set(k *Key) *[2]*Schedule {
	const golden = 0x9e3779b97f4a7c15
	mixed := uint64(k.Kind) + uint64(k.Kernel)<<5 + uint64(k.Root)<<17 + uint64(k.SendSize+3*k.RecvSize)<<26
	return &c[mixed*golden>>(64-cacheBits)]
}

func (c *scheduleCache) find(k *Key) *Schedule {
	if c == nil {
		return nil
	}
	set := c.set(k)
	for i := range set {
		if s := set[i]; s != nil && s.key.equal(k) {
			return s
		}
	}
	return nil
}

// add returns the schedule for a new key. It keeps the contents of the one that it
// evicts, so that their memory can be reused.
func (c *scheduleCache) add(k *Key) *Schedule {
	set := c.set(k)
	if set[0], set[1] = set[1], set[0]; set[0] == nil {
		set[0] = new(Schedule)
	}
	set[0].key = *k
	return set[0]
}
