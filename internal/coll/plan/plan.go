package plan

import "github.com/covey-mpi/covey/internal/reduce"

// A Plan is the steps of one rank in one collective.
type Plan struct {
	Algorithm string // the name of the one that wrote it
	Steps     []Step
	// Exchange is what the step RunExchange does. It has no phases if there is no such step.
	Exchange Exchange
	// Scratch is temporary memory. The executor allocates First.Size bytes for each run.
	Scratch Blocks

	Header    Header
	Signature uint64 // the type signature of the bytes that Header counts, in check mode
	Err       error  // set if this rank's own buffers disagree with each other
}

// UsesSegment reports whether the plan has an exchange in shared memory.
func (p *Plan) UsesSegment() bool { return len(p.Exchange.Phases) > 0 }

// An Action is what a step does.
type Action uint8

// The actions. Messages only start at their step, and complete at the next Wait.
const (
	Send        Action = iota // Left goes to Peer
	Recv                      // Dst comes from Peer
	RecvReduce                // Dst = Left op the message from Peer, piece by piece as it arrives
	Wait                      // for all messages so far
	Copy                      // Dst = Left
	LocalReduce               // Dst = Left op Right
	RunExchange               // the plan's Exchange
)

// A Step is one action of a plan.
type Step struct {
	Action   Action
	Remote   bool // Peer is in the remote group
	PeerLeft bool // in RecvReduce, the message is the left operand, and Left the right one
	Check    bool // the message is check mode's description of the call, and carries no data
	Peer     int
	Header   Header // sent with the message, or expected in it

	Dst, Left, Right Area
	Op               *reduce.Op
}

// Consume does a RecvReduce on the piece of its message at an offset.
func (s *Step) Consume(offset int, piece []byte) {
	// Only a message of the wrong length ends inside an element.
	piece = piece[:len(piece)&^(s.Op.Unit-1)]
	end := offset + len(piece)
	left, right := s.Left.Bytes()[offset:end], piece
	if s.PeerLeft {
		left, right = right, left
	}
	s.Op.Apply(s.Dst.Bytes()[offset:end], left, right)
}
