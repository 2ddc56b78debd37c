package tcp

import (
	"container/list"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/covey-mpi/covey/internal/transport/network"
)

const (
	// maxPending bounds the descriptors and memory that unauthenticated clients can take.
	maxPending = 256
	// acceptPause is the wait for room among the pending connections, or for a descriptor.
	acceptPause = 5 * time.Millisecond
)

// A pendingSet holds the accepted connections that are not yet authenticated.
type pendingSet struct {
	mu    sync.Mutex
	conns list.List // of pendingConn, oldest first
}

type pendingConn struct {
	since time.Time
	evict context.CancelFunc
}

// enter adds a connection. If the set is full, it waits until one leaves or is minAge old, and
// then evicts that one.
func (l *pendingSet) enter(evict context.CancelFunc, minAge time.Duration) (leave func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.conns.Len() >= maxPending {
		if oldest := l.conns.Front(); time.Since(oldest.Value.(pendingConn).since) >= minAge {
			l.conns.Remove(oldest).(pendingConn).evict()
			break
		}
		l.mu.Unlock()
		time.Sleep(acceptPause)
		l.mu.Lock()
	}
	place := l.conns.PushBack(pendingConn{time.Now(), evict})
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.conns.Remove(place)
	}
}

func (e *Endpoint) accept(l net.Listener) {
	for {
		conn, err := network.WithDescriptor(l.Accept)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(acceptPause)
			continue
		}
		ctx, cancel := context.WithTimeout(e.ctx, e.timeouts.reply)
		leave := e.pending.enter(cancel, e.timeouts.evict)
		e.work.Go(func() {
			defer cancel()
			defer leave()
			e.serverHandshake(ctx, newSession(ctx, conn, tls.Server, e.key.config), func() bool {
				leave()
				return ctx.Err() == nil
			})
		})
	}
}

// serverHandshake authenticates a client. A failure is not reported here: it may be a port
// scan, and a member reports its own errors. leavePending returns false if the client has been
// evicted.
func (e *Endpoint) serverHandshake(ctx context.Context, s *session, leavePending func() bool) {
	var request connRequest
	if s.receive(&request) != nil {
		s.drop()
		return
	}
	if request.To != e.config.Self {
		s.refuse(wrongProcess)
		return
	}
	if request.Token != (token{}) {
		e.queuePortClient(s, request.Token, leavePending)
		return
	}
	peer, err := e.config.Directory.Proc(ctx, request.From)
	address := Address{Fingerprint: e.key.fingerprint}
	if err == nil && (len(e.config.Secret) == 0 || request.From.Job != e.config.Self.Job) {
		address, err = e.config.Directory.Address(ctx, peer)
	}
	if !leavePending() {
		s.drop() // A refusal would be final, but a member that is disconnected dials again.
		return
	}
	if err != nil || !hasKey(s.ConnectionState(), address.Fingerprint) {
		s.refuse(notMember)
		return
	}
	if s.send(connReply{noRefusal, e.config.Plaintext}) != nil {
		s.drop()
		return
	}
	_ = e.chooseConnection(s, peer, request.From, request.Plaintext && e.config.Plaintext)
}

func (s *session) refuse(why refusal) {
	_ = s.send(connReply{Refusal: why})
	s.drop()
}
