package tcp

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"syscall"
	"time"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport/network"
)

// redials is how often a caller that is hung up on tries again, since a crowded
// lobby turns members out along with strangers.
const redials = 8

// connect starts a meeting with peer, unless peer has already called.
func (e *Endpoint) connect(peer group.Proc) {
	e.mu.Lock()
	defer e.mu.Unlock()
	m := e.meeting(peer)
	if m.settled || e.ctx.Err() != nil {
		return
	}
	ctx, cancel := context.WithCancel(e.ctx)
	m.stopDialer = cancel
	e.work.Go(func() {
		if err := e.dial(ctx, peer); err != nil && e.settle(peer) {
			e.arrive(arrival{peer: peer, err: fmt.Errorf("cannot connect: %w", err)})
		}
	})
}

func (e *Endpoint) dial(ctx context.Context, peer group.Proc) error {
	self, err := e.self()
	if err != nil {
		return err
	}
	card, err := e.config.Directory.Card(ctx, peer)
	if err != nil {
		return err
	}
	greeting := hello{From: self.Name, To: card.Name, Plaintext: e.config.Plaintext}
	return network.Race(ctx, e.route(self, card), func(ctx context.Context, addr netip.AddrPort) error {
		ctx, cancel := context.WithTimeout(ctx, e.patience.reply)
		defer cancel()
		s, reply, err := e.call(ctx, addr, card.Fingerprint, greeting)
		if err != nil {
			return err
		}
		if err = e.conclude(s, peer, card.Name, greeting.Plaintext && reply.Plaintext); err != nil {
			// Ending the race now could cancel the connection that was chosen.
			select {
			case <-ctx.Done():
			case <-time.After(e.patience.reach):
			}
		}
		return err
	})
}

// route returns the addresses worth trying: loopback on one host, and the
// others between hosts. A card with only one kind leaves no choice.
func (e *Endpoint) route(self, peer Card) []netip.AddrPort {
	addrs := slices.DeleteFunc(slices.Clone(peer.Addrs), func(addr netip.AddrPort) bool {
		return addr.Addr().IsLoopback() != (self.Host == peer.Host)
	})
	if len(addrs) == 0 {
		addrs = peer.Addrs
	}
	return network.Order(addrs, e.own)
}

// call returns a session with the holder of a key, who has welcomed greeting.
func (e *Endpoint) call(ctx context.Context, addr netip.AddrPort, server Fingerprint, greeting hello) (*session, answer, error) {
	for attempt := 0; ; attempt++ {
		var reply answer
		conn, err := network.Dial(ctx, addr, e.patience.reach)
		if err != nil {
			return nil, reply, err
		}
		s := newSession(ctx, conn, tls.Client, e.key.clientConfig(server))
		if err = s.send(greeting); err == nil {
			err = s.receive(&reply)
		}
		if err == nil && reply.Refusal == welcome {
			return s, reply, nil
		}
		s.drop()
		switch {
		case err == nil:
			return nil, reply, reply.Refusal
		case ctx.Err() != nil:
			return nil, reply, errors.New("it took the connection, and never answered")
		case attempt == redials || !hungUp(err):
			return nil, reply, err
		}
	}
}

func hungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}
