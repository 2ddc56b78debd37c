package capi

import (
	"math"

	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
)

// CommRevoke is MPIX_Comm_revoke.
func CommRevoke(c *Comm) error { return c.core.Revoke() }

// CommIsRevoked is MPIX_Comm_is_revoked.
func CommIsRevoked(c *Comm, flag OutInt) { flag.SetBool(c.core.P2P.Revoked()) }

// CommShrink is MPIX_Comm_shrink.
func CommShrink(c *Comm, out OutComm) error { return out.of(c, nil).adopt(c.core.Shrink()) }

// CommAgree is MPIX_Comm_agree.
func CommAgree(c *Comm, flag OutInt) error {
	flags, err := c.core.Agree(uint32(flag.Get()))
	flag.Set(int(int32(flags)))
	return err
}

// CommIagree is MPIX_Comm_iagree.
func CommIagree(c *Comm, flag OutInt, out OutRequest) error {
	vote, request, err := c.core.Iagree(uint32(flag.Get()))
	if err != nil {
		return err
	}
	out.SetWith(request, &Hooks{Report: func(_ *Status, err error) error {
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
func CommGetFailed(c *Comm, out OutGroup) {
	failed, _ := c.core.P2P.Failed()
	out.Set(group.Of(failed...), c.sessionBuffer)
}

// CommAckFailed is MPIX_Comm_ack_failed.
func CommAckFailed(c *Comm, n Count, acknowledged OutInt) {
	acknowledged.Set(c.core.P2P.Acknowledge(n))
}

// CommFailureAck is MPIX_Comm_failure_ack.
func CommFailureAck(c *Comm) { c.core.P2P.Acknowledge(math.MaxInt) }

// CommFailureGetAcked is MPIX_Comm_failure_get_acked.
func CommFailureGetAcked(c *Comm, out OutGroup) {
	failed, n := c.core.P2P.Failed()
	out.Set(group.Of(failed[:n]...), c.sessionBuffer)
}

// staysActive reports whether a request that was reported with err is still pending.
func staysActive(err error) bool { return errclass.Of(err) == errclass.ProcFailedPending }
