package job

import (
	"context"
	"fmt"
	"net"
	"os"
	"sync"

	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/internal/transport/tcp"
)

// contact is a process's TCP, and what it knows of how to reach others by it.
type contact struct {
	self     tcp.Name
	size     int
	settings settings.Settings
	// published says that all ranks of the job gave the launcher their cards.
	published bool

	opening sync.Once
	tcp     *tcp.Transport

	mu      sync.Mutex
	cards   map[group.Proc]tcp.Card
	procs   map[tcp.Name]group.Proc // of those that were introduced
	changed chan struct{}           // closed and replaced at each introduction
}

func (c *contact) describe(config *engine.Config) {
	c.self, c.size, c.settings = tcp.Name{Job: config.Job, Rank: int32(config.Rank)}, config.Size, config.Settings
}

// openTCP makes the transport, which as yet has no socket.
func (j *Job) openTCP() {
	c := &j.contact
	c.cards, c.procs, c.changed = map[group.Proc]tcp.Card{}, map[tcp.Name]group.Proc{}, make(chan struct{})
	config := tcp.Config{
		Self: c.self, Host: HostID, Directory: directory{j}, Fatal: j.lose,
		Plaintext: c.settings.Plaintext, Iface: c.settings.Iface, Ports: c.settings.Ports,
	}
	if j.Control != nil {
		config.Secret = j.Control.Secret[:]
	}
	c.tcp = tcp.New(config)
}

// endpoint returns the process's TCP, adding it to the engine at first need.
func (j *Job) endpoint() *tcp.Endpoint {
	j.contact.opening.Do(func() {
		j.openTCP()
		j.Engine.Attach(j.contact.tcp)
	})
	return j.contact.tcp.Endpoint
}

// HostID is equal for the processes that share a loopback interface. A system
// without /proc has no namespaces, and its name is enough.
func HostID() uint64 {
	name, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/net")
	return digest(name + string(boot) + namespace)
}

const addressKey = "address"

// publish listens, and gives the launcher this rank's card. After the next
// barrier, a peer fetches it if it ever needs to.
func (j *Job) publish(public bool) error {
	j.contact.opening.Do(j.openTCP)
	j.contact.published = true
	card, err := j.contact.tcp.Listen(public)
	if err != nil {
		return err
	}
	return j.Launcher.Put(addressKey, card.Bytes())
}

// Listen makes this process listen, to its own host or to all, and returns what
// another needs to reach it and to recognise it.
func (j *Job) Listen(public bool) ([]byte, error) {
	card, err := j.endpoint().Listen(public)
	if err != nil {
		return nil, errclass.Other.Errorf("%w", err)
	}
	return card.Bytes(), nil
}

// AddPeer returns the process that a card describes, and lets the two connect.
// The card must come from a source that is trusted. The other process must be
// given this one's card too, now or soon.
func (j *Job) AddPeer(data []byte) (group.Proc, error) {
	c := &j.contact
	card, err := tcp.ParseCard(data)
	if name := card.Name; err == nil && (name.Rank < 0 || name.Job == c.self.Job && int(name.Rank) >= c.size) {
		err = fmt.Errorf("the card is of a rank %d", name.Rank)
	}
	if err != nil {
		return 0, errclass.Arg.Errorf("%w", err)
	}
	j.endpoint()
	proc := j.Engine.Resolve(engine.Identity(card.Name))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cards[proc], c.procs[card.Name] = card, proc
	close(c.changed)
	c.changed = make(chan struct{})
	return proc, nil
}

// OpenPort opens a door for processes that know nothing of this job but the
// port's name. It listens as [Job.Listen] does.
func (j *Job) OpenPort(public bool) (*tcp.Port, error) {
	port, err := j.endpoint().OpenPort(public)
	if err != nil {
		return nil, errclass.Port.Errorf("%w", err)
	}
	return port, nil
}

// DialPort returns an encrypted stream to the process that opened the port with
// this name, once that accepts.
func (j *Job) DialPort(ctx context.Context, name string) (net.Conn, error) {
	conn, err := j.endpoint().DialPort(ctx, name)
	if err != nil {
		return nil, errclass.Port.Errorf("%w", err)
	}
	return conn, nil
}

// directory is the job as its TCP sees it. It does not touch the engine, which
// may not exist yet when a peer calls.
type directory struct{ job *Job }

func (d directory) Card(ctx context.Context, peer group.Proc) (card tcp.Card, err error) {
	c := &d.job.contact
	fetchable := c.published && int(peer) < c.size
	var known bool
	err = c.await(ctx, func() bool {
		card, known = c.cards[peer]
		return known || fetchable
	})
	if known || err != nil {
		return card, err
	}
	data, err := d.job.Launcher.Get(int(peer), addressKey)
	if err != nil {
		return card, err
	}
	return tcp.ParseCard(data)
}

func (d directory) Proc(ctx context.Context, name tcp.Name) (proc group.Proc, err error) {
	c := &d.job.contact
	if name.Job == c.self.Job && uint(name.Rank) < uint(c.size) {
		return group.Proc(name.Rank), nil
	}
	err = c.await(ctx, func() (known bool) {
		proc, known = c.procs[name]
		return known
	})
	return proc, err
}

// await calls found, with the lock held, after each introduction until it is true.
func (c *contact) await(ctx context.Context, found func() bool) error {
	for {
		c.mu.Lock()
		done, changed := found(), c.changed
		c.mu.Unlock()
		if done {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
