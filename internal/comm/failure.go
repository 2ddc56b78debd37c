package comm

import (
	"math"

	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/ulfm"
)

// watchFailures has the engine end c's collectives when it is revoked or a member dies.
// whole reaches both groups.
func (c *Comm) watchFailures(whole *protocol.Context) {
	ulfm.Register(whole, 1<<teamContext|1<<localContext|1<<wholeContext, 1<<parentlessContext)
}

// Revoke fails the operations of c, present and future, on all its members. Only
// agreeing and shrinking still work.
func (c *Comm) Revoke() error {
	err := c.Usable()
	if err == nil {
		ulfm.Revoke(c.P2P)
	}
	return err
}

// A Vote is an agreement on flags.
type Vote struct {
	agreement *ulfm.Agreement
	shift     int
}

// Iagree starts to agree with the living members on the AND of their flags: in an
// intercommunicator, of those of the remote group.
func (c *Comm) Iagree(flags uint32) (Vote, progress.Request, error) {
	if err := c.Usable(); err != nil {
		return Vote{}, progress.Request{}, err
	}
	own, theirs := 0, 0 // Each group has one half of the word.
	if c.offset != 0 {
		own = 32
	} else if c.IsInter() {
		theirs = 32
	}
	a, request := ulfm.Agree(c.P2P, math.MaxUint64^uint64(^flags)<<own, 1)
	return Vote{a, theirs}, request, nil
}

var errUnacknowledged = errclass.ProcFailed.Errorf("a member has failed, and not all survivors had acknowledged that")

// Result returns the flags, once the request has succeeded. They hold also beside
// an error, which all members get alike.
func (v Vote) Result() (uint32, error) {
	flags := uint32(v.agreement.Flags >> v.shift)
	if v.agreement.Unacknowledged {
		return flags, errUnacknowledged
	}
	return flags, nil
}

// Agree is the blocking [Comm.Iagree].
func (c *Comm) Agree(flags uint32) (uint32, error) {
	var vote Vote
	err := c.agree(func() (request progress.Request, err error) {
		vote, request, err = c.Iagree(flags)
		return request, err
	})
	if err != nil {
		return 0, err
	}
	return vote.Result()
}

// Shrink returns a communicator of the living members, in their order in c.
func (c *Comm) Shrink() (*Comm, error) {
	if err := c.Usable(); err != nil {
		return nil, err
	}
	e := c.Engine()
	id := e.ReserveID()
	var a *ulfm.Agreement
	err := c.agree(func() (request progress.Request, _ error) {
		a, request = ulfm.Agree(c.P2P, 0, uint32(id))
		return request, nil
	})
	if err != nil {
		e.ReleaseID(id)
		return nil, err
	}
	var entries []splitEntry
	var ids []protocol.ContextID
	for rank, token := range a.Tokens {
		if token != 0 {
			entries, ids = append(entries, splitEntry{rank: int32(rank)}), append(ids, protocol.ContextID(token))
		}
	}
	choose := c.asIntra
	if c.IsInter() {
		choose = c.asInter
	}
	m, entries := choose(entries)
	if len(entries) == 0 || m.rank == group.Undefined {
		e.ReleaseID(id)
		return nil, errclass.ProcFailed.Errorf("no process of the other group can be reached")
	}
	return newComm(e, m, id, compact(ids)), nil
}
