package tcp

import (
	"errors"
	"syscall"
	"time"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport/network"
)

// A handshake does not wait for another connection to close. If its connection is one too many,
// it keeps its permit until one has. A close needs no permit, so none of this can deadlock.

// descriptorPause is the wait for a descriptor to come free.
const descriptorPause = 5 * time.Millisecond

// shed begins to close the connections that exceed the quota.
func (t *Transport) shed() {
	keep := t.config.Quota.Connections
	for _, since := range t.closingSince {
		if clock()-since >= closePatience {
			keep--
		}
	}
	if t.outOfDescriptors.Swap(false) {
		keep = min(keep, t.pool.Len()*3/4)
	}
	for l := range t.pool.Trim(keep) {
		l.beginClose()
	}
	if len(t.permits) > 0 && !t.shedScheduled.Swap(true) {
		time.AfterFunc(closePatience, func() {
			t.shedScheduled.Store(false)
			t.requestPoll()
		})
	}
}

// Abandon ends the link to a peer that is known to be dead, without telling the receiver. If its
// host is silent, a close or a handshake would keep its share of the quota for many minutes.
// Like a poll, it needs the engine's lock.
func (t *Transport) Abandon(peer group.Proc) {
	if l := t.links[peer]; l != nil {
		l.disconnect()
		t.releasePermits()
		t.stopDialling(peer)
	}
}

// releasePermits keeps a permit only for each socket that exceeds the quota.
func (t *Transport) releasePermits() {
	for len(t.permits) > max(t.sockets-t.config.Quota.Connections, 0) {
		t.permits[0].release()
		t.permits = t.permits[1:]
	}
}

// leaveRoom raises the soft limit on open files before the program would run into it.
func (t *Transport) leaveRoom() {
	if soft, hard := network.FileLimits(); soft < hard && t.sockets > soft/2 {
		network.RaiseFileLimit()
	}
}

// withDescriptor calls open, which takes a descriptor. If the program has taken more than was
// left to it, connections are closed until there is one.
func withDescriptor[T any](e *Endpoint, open func() (T, error)) (T, error) {
	for waited := time.Duration(0); ; waited += descriptorPause {
		opened, err := network.WithDescriptor(open)
		if !errors.Is(err, syscall.EMFILE) || waited >= e.timeouts.connect || e.ctx.Err() != nil {
			return opened, err
		}
		e.outOfDescriptors.Store(true)
		e.requestPoll()
		time.Sleep(descriptorPause)
	}
}
