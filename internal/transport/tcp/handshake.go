package tcp

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"net"
	"time"

	"github.com/covey-mpi/covey/internal/group"
)

// Every connection starts with TLS, in which both sides prove their keys. Then
// the caller sends a hello and gets an answer. Two processes may call each
// other at once, and each at several addresses, so the one whose name is first
// ends the handshake with a verdict: it keeps the first connection to get so far.

type hello struct {
	From, To  Name
	Plaintext bool
	Token     token // not zero in a call to a Port
}

type answer struct {
	Refusal   refusal
	Plaintext bool
}

type refusal uint8

const (
	welcome refusal = iota
	wrongProcess
	notMember
	noSuchPort
)

func (r refusal) Error() string {
	switch r {
	case wrongProcess:
		return errStranger.Error()
	case noSuchPort:
		return "the port is not open"
	}
	return "it does not take this process for a member of its job"
}

// patience holds the deadlines of a handshake.
type patience struct {
	// reach is the time for an address to take the connection.
	reach time.Duration
	// reply is the time for the handshake. It is long, as a process that is
	// stopped or starved is not lost.
	reply time.Duration
	// crowded is the time that an unproven caller keeps a seat that another wants.
	crowded time.Duration
}

var defaultPatience = patience{reach: 15 * time.Second, reply: 10 * time.Minute, crowded: time.Second}

// A session is a connection during its handshake.
type session struct {
	*tls.Conn
	carrier *carrier
	// unbind stops the end of the context from interrupting the session, and
	// reports whether it was in time.
	unbind func() bool
}

// newSession starts TLS on conn, as side is tls.Client or tls.Server.
func newSession(ctx context.Context, conn net.Conn, side func(net.Conn, *tls.Config) *tls.Conn, config *tls.Config) *session {
	c := &carrier{Conn: conn}
	return &session{side(c, config), c, context.AfterFunc(ctx, func() { conn.Close() })}
}

func (s *session) send(message any) error    { return binary.Write(s, binary.LittleEndian, message) }
func (s *session) receive(message any) error { return binary.Read(s, binary.LittleEndian, message) }

// drop closes the blocking connection, with no word in TLS.
func (s *session) drop() {
	s.unbind()
	s.carrier.Close()
}

var errRedundant = errors.New("another connection was chosen, and did not arrive")

// conclude gives or awaits the verdict on a session with a proven peer, and
// hands the socket to the transport or closes it.
func (e *Endpoint) conclude(s *session, peer group.Proc, name Name, plaintext bool) error {
	var keep bool
	var err error
	if e.config.Self.before(name) {
		keep = e.settle(peer)
		err = s.send(keep)
	} else if err = s.receive(&keep); err == nil && keep {
		keep = e.settle(peer)
	}
	if !keep {
		s.drop()
		return errors.Join(errRedundant, err)
	}
	a := arrival{peer: peer, err: err}
	if err == nil {
		a.socket, a.err = detach(s.carrier.Conn)
	}
	s.drop()
	s.carrier.Conn = nil
	if a.wire = a.socket; !plaintext {
		a.wire = &sealed{socket: a.socket, tls: s.Conn, carrier: s.carrier}
	}
	e.arrive(a)
	return nil
}
