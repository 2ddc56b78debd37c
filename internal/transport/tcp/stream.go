package tcp

import (
	"context"
	"errors"
	"net"
	"sync"

	"github.com/covey-mpi/covey/internal/group"
)

// A stream is an encrypted connection between two ranks of one job that carries no frames.
// The engine never hears of it, and its loss is not the loss of a peer.
type stream struct{ *session }

// Close sends no close_notify, which could wait for a stopped peer.
func (s stream) Close() error { return s.tlsBuffer.Close() }

// streamService is whether an endpoint makes and takes streams.
type streamService struct {
	mu    sync.RWMutex // read-locked during a lookup
	serve func(net.Conn)
}

var errNoStreams = errors.New("streams are not served")

// ServeStreams calls serve, in a new goroutine, with each stream that a rank of the job dials.
// Once stop has returned no stream is made, and the directory is asked nothing for one.
func (e *Endpoint) ServeStreams(serve func(net.Conn)) (stop func()) {
	set := func(serve func(net.Conn)) {
		e.streams.mu.Lock()
		defer e.streams.mu.Unlock()
		e.streams.serve = serve
	}
	set(serve)
	return func() { set(nil) }
}

// streamPeer returns the address of a stream's other end, and the function that serves streams.
func (e *Endpoint) streamPeer(ctx context.Context, peer group.Proc) (Address, func(net.Conn), error) {
	e.streams.mu.RLock()
	defer e.streams.mu.RUnlock()
	if e.streams.serve == nil {
		return Address{}, nil, errNoStreams
	}
	address, err := e.config.Directory.Address(ctx, peer)
	return address, e.streams.serve, err
}

// DialStream opens a stream to a rank of the job. Both must be serving streams.
func (e *Endpoint) DialStream(ctx context.Context, peer group.Proc) (net.Conn, error) {
	// A launcher's Get cannot be cancelled, so the lookup may outlast this call. Stopping the streams waits for it.
	var address Address
	lookup := make(chan error, 1)
	go func() {
		var err error
		address, _, err = e.streamPeer(ctx, peer)
		lookup <- err
	}()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case err := <-lookup:
		if err != nil {
			return nil, err
		}
	}
	c := e.newCall(address)
	c.request.Stream = true
	s, err := e.dialSession(ctx, address, c)
	if err != nil {
		return nil, err
	}
	return stream{s}, nil
}

func (e *Endpoint) acceptStream(s *session, from Name) {
	if from.Job != e.config.Self.Job {
		s.refuse(notMember)
		return
	}
	var address Address
	var serve func(net.Conn)
	peer, err := e.config.Directory.Proc(s.permit.ctx, from)
	if err == nil {
		address, serve, err = e.streamPeer(s.permit.ctx, peer)
	}
	switch {
	case !s.permit.pin():
		s.drop()
	case err != nil || !hasKey(s.ConnectionState(), address.Fingerprint):
		s.refuse(notMember)
	case s.send(connReply{}) != nil || !s.leaveGate():
		s.drop()
	default:
		go serve(stream{s})
	}
}
