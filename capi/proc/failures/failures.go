// Package failures holds the C procedures for surviving failed processes (ULFM).
package failures

import (
	"math"

	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/ulfm"
)

// CommRevoke is MPIX_Comm_revoke.
func CommRevoke(c *marshal.Comm) error { return c.Core.Revoke() }

// CommIsRevoked is MPIX_Comm_is_revoked.
func CommIsRevoked(c *marshal.Comm, flag marshal.OutInt) { flag.SetBool(ulfm.Revoked(c.Core.P2P)) }

// CommShrink is MPIX_Comm_shrink.
func CommShrink(c *marshal.Comm, out marshal.OutComm) error {
	return out.Of(c, nil).Set(c.Core.Shrink())
}

// CommAgree is MPIX_Comm_agree.
func CommAgree(c *marshal.Comm, flag marshal.OutInt) error {
	flags, err := c.Core.Agree(uint32(flag.Get()))
	flag.Set(int(int32(flags)))
	return err
}

// CommIagree is MPIX_Comm_iagree.
func CommIagree(c *marshal.Comm, flag marshal.OutInt, out marshal.OutRequest) error {
	vote, request, err := c.Core.Iagree(uint32(flag.Get()))
	if err != nil {
		return err
	}
	out.SetWith(request, &marshal.Hooks{Report: func(_ *marshal.Status, err error) error {
		if err != nil {
			return err
		}
		flags, err := vote.Result()
		flag.Set(int(int32(flags)))
		return err
	}})
	return nil
}

// CommGetFailed is MPIX_Comm_get_failed.
func CommGetFailed(c *marshal.Comm, out marshal.OutGroup) {
	failed, _ := ulfm.Failed(c.Core.P2P)
	out.Set(group.Of(failed...), c.SessionBuffer)
}

// CommAckFailed is MPIX_Comm_ack_failed.
func CommAckFailed(c *marshal.Comm, n marshal.Count, acknowledged marshal.OutInt) {
	acknowledged.Set(ulfm.Acknowledge(c.Core.P2P, n))
}

// CommFailureAck is MPIX_Comm_failure_ack.
func CommFailureAck(c *marshal.Comm) { ulfm.Acknowledge(c.Core.P2P, math.MaxInt) }

// CommFailureGetAcked is MPIX_Comm_failure_get_acked.
func CommFailureGetAcked(c *marshal.Comm, out marshal.OutGroup) {
	failed, n := ulfm.Failed(c.Core.P2P)
	out.Set(group.Of(failed[:n]...), c.SessionBuffer)
}
