package comm

import (
	"cmp"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/errclass"
)

// SparseAlltoall sends each part to its rank, and returns the parts that came. It may change
// the list. If any rank passes argErr or a bad rank, the call fails on all.
func (c *Comm) SparseAlltoall(parts []coll.Part, argErr error) ([]coll.Part, error) {
	u, err := c.beginUnplanned()
	if err != nil {
		return nil, err
	}
	for i := range parts {
		if rank := parts[i].Rank; uint(rank) >= uint(c.P2P.Size()) {
			argErr = cmp.Or(argErr, errclass.Rank.Errorf("parts has the key %d, which is not between 0 and %d", rank, c.P2P.Size()-1))
		}
		parts[i].Rank += c.peerOffset()
	}
	if argErr != nil {
		parts = nil
	}
	received, anyFailed, err := u.SparseAlltoall(parts, argErr != nil)
	switch {
	case err != nil:
		return nil, cmp.Or(argErr, err)
	// Declining the exchange itself would leave the sends to this rank unmatched. So it declines a barrier after it.
	case argErr != nil:
		c.decline(c.wholeTeam.Decline, argErr)
		return nil, argErr
	case anyFailed:
		return nil, c.wholeTeam.Run(&coll.Call{Kind: coll.Barrier})
	}
	for i := range received {
		received[i].Rank -= c.peerOffset()
	}
	return received, nil
}

// beginUnplanned begins a collective whose messages go by the ranks of both groups as one.
func (c *Comm) beginUnplanned() (coll.Unplanned, error) {
	if err := c.Usable(); err != nil {
		return coll.Unplanned{}, err
	}
	return c.wholeTeam.BeginUnplanned()
}

// peerOffset returns the rank in c.whole of the peer that messages address as rank 0.
func (c *Comm) peerOffset() int {
	if c.IsInter() && c.offset == 0 {
		return c.Size()
	}
	return 0
}
