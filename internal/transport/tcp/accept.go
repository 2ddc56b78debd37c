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
	// lobbySize bounds the descriptors and memory that strangers can take.
	lobbySize = 256
	// acceptPause is the wait for a seat, or for a descriptor to be freed.
	acceptPause = 5 * time.Millisecond
)

// A lobby holds the callers that have yet to prove themselves.
type lobby struct {
	mu    sync.Mutex
	seats list.List // of seat, oldest first
}

type seat struct {
	since time.Time
	evict context.CancelFunc
}

// enter seats a caller. If the lobby is full, it waits until somebody leaves,
// or has sat for tenure and can be turned out.
func (l *lobby) enter(evict context.CancelFunc, tenure time.Duration) (leave func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.seats.Len() >= lobbySize {
		if oldest := l.seats.Front(); time.Since(oldest.Value.(seat).since) >= tenure {
			l.seats.Remove(oldest).(seat).evict()
			break
		}
		l.mu.Unlock()
		time.Sleep(acceptPause)
		l.mu.Lock()
	}
	place := l.seats.PushBack(seat{time.Now(), evict})
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.seats.Remove(place)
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
		ctx, cancel := context.WithTimeout(e.ctx, e.patience.reply)
		leave := e.lobby.enter(cancel, e.patience.crowded)
		e.work.Go(func() {
			defer cancel()
			defer leave()
			e.admit(ctx, newSession(ctx, conn, tls.Server, e.key.config), func() bool {
				leave()
				return ctx.Err() == nil
			})
		})
	}
}

// admit is the handshake as the called side sees it. A caller who fails is
// dropped in silence: it may be a port scan, and a member reports its own errors.
// leaveLobby reports whether the caller still had its seat.
func (e *Endpoint) admit(ctx context.Context, s *session, leaveLobby func() bool) {
	var greeting hello
	if s.receive(&greeting) != nil {
		s.drop()
		return
	}
	if greeting.To != e.config.Self {
		s.refuse(wrongProcess)
		return
	}
	if greeting.Token != (token{}) {
		e.admitVisitor(s, greeting.Token, leaveLobby)
		return
	}
	peer, err := e.config.Directory.Proc(ctx, greeting.From)
	card := Card{Fingerprint: e.key.fingerprint}
	if err == nil && (len(e.config.Secret) == 0 || greeting.From.Job != e.config.Self.Job) {
		card, err = e.config.Directory.Card(ctx, peer)
	}
	if !leaveLobby() {
		s.drop() // A refusal would be final, but a member that is hung up on calls again.
		return
	}
	if err != nil || !holds(s.ConnectionState(), card.Fingerprint) {
		s.refuse(notMember)
		return
	}
	if s.send(answer{welcome, e.config.Plaintext}) != nil {
		s.drop()
		return
	}
	_ = e.conclude(s, peer, greeting.From, greeting.Plaintext && e.config.Plaintext)
}

func (s *session) refuse(why refusal) {
	_ = s.send(answer{Refusal: why})
	s.drop()
}
