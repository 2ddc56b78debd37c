package tcp

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport/network"
)

const (
	// redialPause is the wait after the first attempt that failed. It doubles with each.
	redialPause = time.Millisecond
	// maxDoublings bounds the growth of the times that double with each attempt.
	maxDoublings = 9
	// acceptTime is what a listener is allowed for each process that may be ahead in its backlog.
	acceptTime = 5 * time.Millisecond
)

var errSilent = errors.New("it took the connection, and never answered")

// A call is a request, and how to make it.
type call struct {
	request connRequest
	server  Fingerprint
	// patience is how long the listener may leave connections untaken. That is what a full backlog
	// looks like, and also a firewall.
	patience time.Duration
}

// connect starts to dial peer, unless the connection of this generation has been chosen already.
func (e *Endpoint) connect(peer group.Proc, generation uint32) {
	e.mu.Lock()
	defer e.mu.Unlock()
	m := e.setup(peer)
	if m.generation != generation || e.ctx.Err() != nil {
		return
	}
	ctx, cancel := context.WithCancel(e.ctx)
	m.cancelDial = cancel
	known := m.dialled
	e.work.Go(func() {
		if err := e.dial(ctx, peer, generation, known); err != nil && e.decide(peer, generation) {
			e.report(setupResult{peer: peer, err: fmt.Errorf("cannot connect: %w", err)})
		}
	})
}

func (e *Endpoint) stopDialling(peer group.Proc) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.setup(peer).stopDialling()
}

// dial connects to peer. If known is valid, the peer has answered there, and no other address is tried.
func (e *Endpoint) dial(ctx context.Context, peer group.Proc, generation uint32, known netip.AddrPort) error {
	self, err := e.self()
	if err != nil {
		return err
	}
	address, err := e.config.Directory.Address(ctx, peer)
	if err != nil {
		return err
	}
	addrs, c := e.route(self, address), e.newCall(address)
	c.request.Plaintext, c.request.Generation = e.config.Plaintext, generation
	if known.IsValid() {
		addrs, c.patience = []netip.AddrPort{known}, e.timeouts.reply
	}
	return network.Race(ctx, addrs, func(ctx context.Context, addr netip.AddrPort) error {
		s, reply, err := e.clientHandshake(ctx, addr, c)
		if err != nil {
			return err
		}
		result := setupResult{peer: peer, name: address.Name, dialled: addr}
		if err = e.chooseConnection(s, result, generation, c.request.Plaintext && reply.Plaintext); err != nil {
			// Ending the race now could cancel the connection that was chosen.
			select {
			case <-ctx.Done():
			case <-time.After(c.patience):
			}
		}
		return err
	})
}

// dialSession makes a connection that is not for frames, and so is outside the quota.
func (e *Endpoint) dialSession(ctx context.Context, address Address, c call) (*session, error) {
	self, err := e.self()
	if err != nil {
		return nil, err
	}
	var first sync.Once
	var s *session
	err = network.Race(ctx, e.route(self, address), func(ctx context.Context, addr netip.AddrPort) error {
		candidate, _, err := e.clientHandshake(ctx, addr, c)
		if err != nil {
			return err
		}
		if !candidate.leaveGate() {
			return errSilent
		}
		if first.Do(func() { s = candidate }); s != candidate {
			candidate.drop()
		}
		return nil
	})
	if err != nil {
		return nil, errors.Join(ctx.Err(), err)
	}
	return s, nil
}

func (e *Endpoint) newCall(server Address) call {
	return call{
		request:  connRequest{From: e.config.Self, To: server.Name},
		server:   server.Fingerprint,
		patience: e.timeouts.connect + time.Duration(e.config.JobSize)*acceptTime,
	}
}

// route returns the addresses worth trying: loopback on one host, and the
// others between hosts. An address with only one kind leaves no choice.
func (e *Endpoint) route(self, peer Address) []netip.AddrPort {
	addrs := slices.DeleteFunc(slices.Clone(peer.Listeners), func(addr netip.AddrPort) bool {
		return addr.Addr().IsLoopback() != (self.Host == peer.Host)
	})
	if len(addrs) == 0 {
		addrs = peer.Listeners
	}
	return network.Order(addrs, e.own)
}

// clientHandshake connects to addr, authenticates the server, and returns once that has
// accepted the request. The time at the gate is not held against the server.
func (e *Endpoint) clientHandshake(ctx context.Context, addr netip.AddrPort, c call) (*session, connReply, error) {
	var spent time.Duration
	for attempt := 0; ; attempt++ {
		doublings := min(attempt, maxDoublings)
		p, err := e.dials.enter(ctx, e.timeouts.evict<<doublings, e.timeouts.reply)
		if err != nil {
			return nil, connReply{}, err
		}
		connectTime := e.timeouts.connect
		if spent < c.patience {
			connectTime = min(connectTime, c.patience-spent)
		}
		s, reply, err := e.attempt(p, addr, c, connectTime)
		if err == nil {
			return s, reply, nil
		}
		took, pause := time.Since(p.since), redialPause<<doublings
		spent += took + pause
		var again bool
		switch {
		case errors.Is(err, errSilent), hungUp(err) && took >= e.timeouts.evict: // Either end evicted it.
			again = spent < e.timeouts.reply
		case hungUp(err), os.IsTimeout(err):
			again = spent < c.patience
		case errors.Is(err, syscall.EADDRNOTAVAIL): // Closed connections keep their ports for a while.
			again = spent < c.patience && c.request.Generation > 0
		}
		if !again || ctx.Err() != nil {
			return nil, reply, err
		}
		time.Sleep(pause)
	}
}

// attempt makes one connection. The session that it returns has the permit.
func (e *Endpoint) attempt(p *permit, addr netip.AddrPort, c call, connectTime time.Duration) (s *session, reply connReply, err error) {
	conn, err := withDescriptor(e, func() (net.Conn, error) { return network.Dial(p.ctx, addr, connectTime) })
	if err != nil {
		if p.ctx.Err() != nil {
			err = os.ErrDeadlineExceeded
		}
		p.release()
		return nil, reply, err
	}
	s = newSession(p, conn, tls.Client, e.key.clientConfig(c.server))
	// Once the server has the request it may choose this connection, so no eviction may follow.
	if err = s.Handshake(); err == nil && !p.pin() {
		err = errSilent
	}
	if err == nil {
		err = s.send(c.request)
	}
	if err == nil {
		err = s.receive(&reply)
	}
	switch {
	case err == nil && reply.Refusal == noRefusal:
		return s, reply, nil
	case err == nil:
		err = reply.Refusal
	case p.ctx.Err() != nil:
		err = errSilent
	}
	s.drop()
	return nil, reply, err
}

func hungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}
