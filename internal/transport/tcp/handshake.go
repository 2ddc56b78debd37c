package tcp

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"net"
	"time"
)

// Every connection starts with TLS, in which both sides prove their keys. The client then
// sends a connRequest and gets a connReply. Two processes may dial each other at once, and
// each at several IP addresses. So the one with the lower name has the last word: it keeps the
// first connection to get this far, and drops the others.

type connRequest struct {
	From, To  Name
	Plaintext bool
	Stream    bool
	Token     token // not zero in a request to a Port
	// Generation is how many connections the two have had. It tells a late duplicate of one
	// from the next.
	Generation uint32
}

type connReply struct {
	Refusal   refusal
	Plaintext bool
}

type refusal uint8

const (
	noRefusal refusal = iota
	wrongProcess
	notMember
	noSuchPort
)

func (r refusal) Error() string {
	switch r {
	case wrongProcess:
		return errWrongPeer.Error()
	case noSuchPort:
		return "the port is not open"
	}
	return "it does not take this process for a member of its job"
}

// timeouts holds the deadlines of a handshake.
type timeouts struct {
	// connect is the time for a listener to take the connection.
	connect time.Duration
	// reply is the time for the handshake. It is long, as a process that is
	// stopped or starved is not lost.
	reply time.Duration
	// evict is the age from which a handshake may be evicted.
	evict time.Duration
}

var defaultTimeouts = timeouts{connect: 15 * time.Second, reply: 10 * time.Minute, evict: time.Second}

// A session is a connection during its handshake.
type session struct {
	*tls.Conn
	tlsBuffer *tlsBuffer
	permit    *permit // nil once it has been passed on or released
	// unbind stops the end of the permit from interrupting the session, and
	// reports whether it was in time.
	unbind func() bool
}

// newSession starts TLS on conn, as side is tls.Client or tls.Server.
func newSession(p *permit, conn net.Conn, side func(net.Conn, *tls.Config) *tls.Conn, config *tls.Config) *session {
	c := &tlsBuffer{Conn: conn}
	return &session{side(c, config), c, p, context.AfterFunc(p.ctx, func() { conn.Close() })}
}

func (s *session) send(message any) error    { return binary.Write(s, binary.LittleEndian, message) }
func (s *session) receive(message any) error { return binary.Read(s, binary.LittleEndian, message) }

// drop closes the blocking connection, without TLS's close_notify.
func (s *session) drop() {
	s.unbind()
	s.tlsBuffer.Close()
	if s.permit != nil {
		s.permit.release()
		s.permit = nil
	}
}

// leaveGate makes the connection one of the program's own files, and reports whether it is
// still open.
func (s *session) leaveGate() bool {
	open := s.unbind()
	s.permit.release()
	s.permit = nil
	return open
}

var errRedundant = errors.New("another connection was chosen, and did not arrive")

// chooseConnection sends or receives the decision on an authenticated session, and then hands
// its socket to the transport, in a, or closes it.
func (e *Endpoint) chooseConnection(s *session, a setupResult, generation uint32, plaintext bool) error {
	var keep bool
	var err error
	if e.config.Self.before(a.name) {
		keep = e.decide(a.peer, generation)
		err = s.send(keep)
	} else if err = s.receive(&keep); err == nil && keep {
		keep = e.decide(a.peer, generation)
	}
	if !keep {
		s.drop()
		return errors.Join(errRedundant, err)
	}
	if a.err = err; err == nil {
		a.socket, a.err = withDescriptor(e, func() (*socket, error) { return detach(s.tlsBuffer.Conn) })
	}
	if a.err == nil {
		a.permit, s.permit = s.permit, nil
	}
	s.drop()
	s.tlsBuffer.Conn = nil
	if a.wire = a.socket; !plaintext {
		a.wire = &tlsWire{socket: a.socket, tls: s.Conn, tlsBuffer: s.tlsBuffer}
	}
	e.report(a)
	return nil
}
