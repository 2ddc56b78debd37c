package tcp

import (
	"crypto/tls"
	"errors"
	"net"
	"time"
)

// accept serves a listener. Clients for which there is no permit wait in its backlog.
func (e *Endpoint) accept(l net.Listener) {
	for {
		conn, err := withDescriptor(e, l.Accept)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(descriptorPause)
			continue
		}
		p, err := e.accepts.enter(e.ctx, e.timeouts.evict, e.timeouts.reply)
		if err != nil {
			conn.Close()
			return
		}
		e.work.Go(func() { e.serverHandshake(newSession(p, conn, tls.Server, e.key.config)) })
	}
}

// serverHandshake authenticates a client. A failure is not reported here: it may be a port
// scan, and a member reports its own errors.
func (e *Endpoint) serverHandshake(s *session) {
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
		e.queuePortClient(s, request.Token)
		return
	}
	if request.Stream {
		e.acceptStream(s, request.From)
		return
	}
	peer, err := e.config.Directory.Proc(s.permit.ctx, request.From)
	address := Address{Fingerprint: e.key.fingerprint}
	if err == nil && (len(e.config.Secret) == 0 || request.From.Job != e.config.Self.Job) {
		address, err = e.config.Directory.Address(s.permit.ctx, peer)
	}
	if !s.permit.pin() {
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
	_ = e.chooseConnection(s, setupResult{peer: peer, name: request.From}, request.Generation, request.Plaintext && e.config.Plaintext)
}

func (s *session) refuse(why refusal) {
	_ = s.send(connReply{Refusal: why})
	s.drop()
}
