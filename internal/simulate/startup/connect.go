package startup

import (
	"fmt"

	"github.com/covey-mpi/covey/internal/bootstrap"
	"github.com/covey-mpi/covey/internal/job/wireup"
	"github.com/covey-mpi/covey/internal/transport/tcp"
	"github.com/covey-mpi/covey/internal/transport/tcp/quota"
)

// A handshake crosses the network for TCP, for TLS, and for the request that follows.
const handshakeHops = 6

// connections is a rank's TCP transport.
type connections struct {
	cpu   cpu
	known map[*rank]bool // the peers whose addresses it has
	open  map[*rank]*connection
	pool  quota.Pool[*connection]
}

// A connection is shared by its two ends.
type connection struct {
	ends    [2]*rank
	traffic uint32
}

func (c *connection) Traffic() uint32 { return c.traffic }
func (c *connection) Needed() bool    { return false }

// send sends a message to a rank on another host, after a look-up and a handshake if it needs them.
func (r *rank) send(launcher bootstrap.Bootstrap, to *rank) error {
	if c := r.connections.open[to]; c != nil {
		c.traffic++
		return nil
	}
	if err := r.lookUp(launcher, to); err != nil || r.connections.open[to] != nil {
		return err
	}
	r.phase.Handshakes++
	r.open(1)
	r.work(&r.connections.cpu, r.Costs.Handshake, func() {
		r.after(handshakeHops*r.Costs.Hop, func() {
			r.work(&to.connections.cpu, r.Costs.Handshake, func() {
				if r.open(-1); r.connections.open[to] == nil { // Or the two have dialled each other.
					connect(r, to)
				}
				r.resume()
			})
		})
	})
	return r.suspend()
}

func (r *rank) lookUp(launcher bootstrap.Bootstrap, peer *rank) error {
	if r.connections.known[peer] {
		return nil
	}
	data, err := wireup.Address(launcher, peer.number)
	if err != nil {
		return err
	}
	if address, err := tcp.ParseAddress(data); err != nil || int(address.Name.Rank) != peer.number {
		return fmt.Errorf("the address of rank %d is %x", peer.number, data)
	}
	if r.connections.known == nil {
		r.connections.known = map[*rank]bool{}
	}
	r.connections.known[peer] = true
	return nil
}

func connect(a, b *rank) {
	c := &connection{ends: [2]*rank{a, b}}
	for i, r := range c.ends {
		if r.connections.open == nil {
			r.connections.open = map[*rank]*connection{}
			r.open(poller)
		}
		r.connections.open[c.ends[1-i]] = c
		r.connections.pool.Add(c)
		r.open(1)
	}
	for _, r := range c.ends {
		for idle := range r.connections.pool.Trim(r.quota.Connections) {
			r.phase.Closes++
			idle.close()
		}
	}
}

func (c *connection) close() {
	for i, r := range c.ends {
		delete(r.connections.open, c.ends[1-i])
		r.connections.pool.Remove(c)
		r.open(-1)
	}
}
