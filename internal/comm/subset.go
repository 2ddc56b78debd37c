package comm

import (
	"encoding/binary"
	"hash/fnv"
	"slices"

	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
)

// CreateGroup is Create, called by the members of g alone. The tag tells apart
// calls that are under way at once.
func (c *Comm) CreateGroup(g *group.Group, tag int) (*Comm, error) {
	if err := c.NeedIntra(); err != nil {
		return nil, err
	}
	if err := checkTag(tag); err != nil {
		return nil, err
	}
	if err := c.checkSubgroup(g); err != nil {
		return nil, err
	}
	return createOver(c.P2P.Subcontext(taggedContext), g, tag)
}

// FromGroup returns the communicator of g, whose members may be of any jobs. It
// is called on the world by those members alone, all with the same label.
func (c *Comm) FromGroup(g *group.Group, label string) (*Comm, error) {
	return createOver(c.parentlessContext(g), g, c.tagOf(label, g))
}

// parentlessContext returns a context over g that needs no agreement, since the world
// has the same id everywhere. Tags keep its users apart.
func (c *Comm) parentlessContext(g *group.Group) *protocol.Context {
	return c.P2P.SubcontextOver(parentlessContext, g.Rank(c.Engine().Self()), g, nil)
}

// tagOf hashes a label and a group, alike in every process.
func (c *Comm) tagOf(label string, g *group.Group) int {
	data := []byte(label)
	for _, p := range g.All() {
		id := c.Engine().Identify(p)
		data = binary.LittleEndian.AppendUint64(data, id.Job)
		data = binary.LittleEndian.AppendUint32(data, uint32(id.Rank))
	}
	hash := fnv.New64a()
	hash.Write(data)
	return int(hash.Sum64() % protocol.MaxTag)
}

func checkTag(tag int) error {
	if tag < 0 || tag > protocol.MaxTag {
		return errclass.Tag.Errorf("tag %d is outside 0 to %d", tag, protocol.MaxTag)
	}
	return nil
}

// createOver makes the communicator of g, or nil if this process is not in it. The members
// have no team yet, so they gather their ids by Bruck's algorithm, in messages on a
// context that reaches them all.
func createOver(over *protocol.Context, g *group.Group, tag int) (*Comm, error) {
	e := over.Engine()
	rank, size := g.Rank(e.Self()), g.Size()
	if rank == group.Undefined {
		return nil, nil
	}
	ids := make([]protocol.ContextID, size) // from this rank on, wrapping round
	id := e.ReserveID()
	ids[0] = id
	peer := func(distance int) int { return over.Peers().Rank(g.Proc((rank + distance) % size)) }
	var err error
	// After an error the rounds go on, since the others wait for them. They see the error as missing ids.
	for have := 1; have < size; have *= 2 {
		n := min(have, size-have)
		failed := over.Sendrecv(
			&protocol.Outgoing{Data: buffer(ids[:n]), Dest: peer(size - have), Tag: tag},
			&protocol.Incoming{Data: buffer(ids[have : have+n]), Source: peer(have), Tag: tag},
			new(progress.Status))
		if failed != nil {
			clear(ids[have : have+n])
			err = failed
		}
	}
	if err == nil && slices.Contains(ids, 0) {
		err = errclass.ProcFailed.Errorf("a member of the group has failed")
	}
	if err != nil {
		e.ReleaseID(id)
		return nil, err
	}
	return newComm(e, intra(g, rank), id, compact(slices.Concat(ids[size-rank:], ids[:size-rank]))), nil
}
