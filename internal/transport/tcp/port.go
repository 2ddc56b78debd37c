package tcp

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"net"
	"strings"
)

const portScheme = "covey:"

// A token is the secret part of a port's name.
type token [16]byte

// A Port is an MPI port: it accepts any process that has its name. Each client gets an
// encrypted stream, over which to exchange addresses.
type Port struct {
	endpoint *Endpoint
	token    token
	name     string
	clients  chan portClient
	ctx      context.Context // ends at Close
	cancel   context.CancelFunc
}

// A portClient waits to be accepted. It sends nothing until then, so the pending read of its
// confirmation also detects a disconnect.
type portClient struct {
	*session
	confirmed chan bool
}

// OpenPort opens a port, to this host or to all.
func (e *Endpoint) OpenPort(public bool) (*Port, error) {
	address, err := e.Listen(public)
	if err != nil {
		return nil, err
	}
	p := &Port{endpoint: e, clients: make(chan portClient)}
	p.ctx, p.cancel = context.WithCancel(e.ctx)
	rand.Read(p.token[:])
	p.name = portName(p.token, address)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.ports[p.token] = p
	return p, nil
}

// Name returns what [Endpoint.DialPort] needs: one word of under 600 characters.
// Whoever has it may connect.
func (p *Port) Name() string { return p.name }

// Accept waits for a client.
func (p *Port) Accept(ctx context.Context) (net.Conn, error) {
	for {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-p.ctx.Done():
			return nil, noSuchPort
		case v := <-p.clients:
			// The client may have given up meanwhile, so it must confirm.
			stop := context.AfterFunc(ctx, v.drop)
			confirmed := v.send(true) == nil && <-v.confirmed
			if stop() && confirmed {
				return v.Conn, nil
			}
			v.drop()
		}
	}
}

// Close refuses the clients that wait, and all later ones.
func (p *Port) Close() {
	p.cancel()
	p.endpoint.mu.Lock()
	defer p.endpoint.mu.Unlock()
	delete(p.endpoint.ports, p.token)
}

func (e *Endpoint) queuePortClient(s *session, t token) {
	e.mu.Lock()
	p := e.ports[t]
	e.mu.Unlock()
	if p == nil {
		s.refuse(noSuchPort)
		return
	}
	if !s.permit.pin() || s.send(connReply{}) != nil || !s.leaveGate() {
		s.drop()
		return
	}
	v := portClient{s, make(chan bool, 1)}
	go func() { v.confirmed <- s.receive(new(bool)) == nil }()
	select {
	case p.clients <- v:
	case <-v.confirmed:
		s.drop()
	case <-p.ctx.Done():
		s.drop()
	}
}

// DialPort connects to the port with this name, and waits to be accepted.
func (e *Endpoint) DialPort(ctx context.Context, name string) (net.Conn, error) {
	t, address, err := parsePortName(name)
	if err != nil {
		return nil, err
	}
	c := e.newCall(address)
	c.request.Token = t
	s, err := e.dialSession(ctx, address, c)
	if err != nil {
		return nil, err
	}
	var accepted bool
	stop := context.AfterFunc(ctx, s.drop)
	confirmed := s.receive(&accepted) == nil && s.send(true) == nil
	if !stop() {
		return nil, ctx.Err()
	}
	if !confirmed {
		s.drop()
		return nil, noSuchPort
	}
	return s.Conn, nil
}

func portName(t token, address Address) string {
	return portScheme + base64.RawURLEncoding.EncodeToString(append(t[:], address.Bytes()...))
}

// cutPortName is the length to which MPICH's ABI cuts a longer name, which thereby loses its last
// listeners. No whole name has that length in base 64.
const cutPortName = 255

func parsePortName(name string) (t token, address Address, err error) {
	name = strings.TrimSpace(name)
	cut := len(name) == cutPortName
	if cut {
		name = name[:len(name)-1]
	}
	text, ok := strings.CutPrefix(name, portScheme)
	data, err := base64.RawURLEncoding.DecodeString(text)
	if ok && err == nil && len(data) > len(t) && token(data) != t {
		for end := len(data); end > len(t) && (cut || end == len(data)); end-- {
			if address, err = ParseAddress(data[len(t):end]); err == nil {
				return token(data), address, nil
			}
		}
	}
	return t, address, errors.New("not the name of a Covey port")
}
