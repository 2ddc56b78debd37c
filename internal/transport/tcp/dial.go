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

// redials is how often a client that is disconnected tries again, since a server with too many
// pending connections evicts members too.
const redials = 8

// connect starts to dial peer, unless a connection has been chosen already.
func (e *Endpoint) connect(peer group.Proc) {
	e.mu.Lock()
	defer e.mu.Unlock()
	m := e.setup(peer)
	if m.decided || e.ctx.Err() != nil {
		return
	}
	ctx, cancel := context.WithCancel(e.ctx)
	m.stopDialer = cancel
	e.work.Go(func() {
		if err := e.dial(ctx, peer); err != nil && e.decide(peer) {
			e.report(setupResult{peer: peer, err: fmt.Errorf("cannot connect: %w", err)})
		}
	})
}

func (e *Endpoint) dial(ctx context.Context, peer group.Proc) error {
	self, err := e.self()
	if err != nil {
		return err
	}
	address, err := e.config.Directory.Address(ctx, peer)
	if err != nil {
		return err
	}
	request := connRequest{From: self.Name, To: address.Name, Plaintext: e.config.Plaintext}
	return network.Race(ctx, e.route(self, address), func(ctx context.Context, addr netip.AddrPort) error {
		ctx, cancel := context.WithTimeout(ctx, e.timeouts.reply)
		defer cancel()
		s, reply, err := e.clientHandshake(ctx, addr, address.Fingerprint, request)
		if err != nil {
			return err
		}
		if err = e.chooseConnection(s, peer, address.Name, request.Plaintext && reply.Plaintext); err != nil {
			// Ending the race now could cancel the connection that was chosen.
			select {
			case <-ctx.Done():
			case <-time.After(e.timeouts.connect):
			}
		}
		return err
	})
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
// accepted the request.
func (e *Endpoint) clientHandshake(ctx context.Context, addr netip.AddrPort, server Fingerprint, request connRequest) (*session, connReply, error) {
	for attempt := 0; ; attempt++ {
		var reply connReply
		conn, err := network.Dial(ctx, addr, e.timeouts.connect)
		if err != nil {
			return nil, reply, err
		}
		s := newSession(ctx, conn, tls.Client, e.key.clientConfig(server))
		if err = s.send(request); err == nil {
			err = s.receive(&reply)
		}
		if err == nil && reply.Refusal == noRefusal {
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
