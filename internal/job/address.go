package job

import (
	"context"
	"fmt"
	"net"
	"os"
	"sync"
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/job/wireup"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/internal/transport/tcp"
)

// tcpState is a process's TCP transport, and the addresses of its peers.
type tcpState struct {
	self     tcp.Name
	size     int
	settings settings.Settings
	// published says that all ranks of the job gave the launcher their addresses.
	published bool

	opening sync.Once
	opened  atomic.Bool // tcp is set
	tcp     *tcp.Transport

	mu        sync.Mutex
	addresses map[group.Proc]tcp.Address
	procs     map[tcp.Name]group.Proc // of the peers from AddPeer
	changed   chan struct{}           // closed and replaced by each AddPeer
}

func (c *tcpState) configure(config *protocol.Config) {
	c.self, c.size, c.settings = tcp.Name{Job: config.Job, Rank: int32(config.Rank)}, config.Size, config.Settings
}

// openTCP makes the transport, which as yet has no socket.
func (j *Job) openTCP() {
	c := &j.tcpState
	c.addresses, c.procs, c.changed = map[group.Proc]tcp.Address{}, map[tcp.Name]group.Proc{}, make(chan struct{})
	config := tcp.Config{
		Self: c.self, JobSize: c.size, Host: HostID, Directory: directory{j}, Fatal: j.onConnectionLost,
		Plaintext: c.settings.Plaintext, Iface: c.settings.Iface, Ports: c.settings.Ports,
	}
	if j.Control != nil {
		config.Secret = j.Control.Secret[:]
	}
	c.tcp = tcp.New(config)
	c.opened.Store(true)
}

// endpoint returns the process's TCP, adding it to the engine at first need.
func (j *Job) endpoint() *tcp.Endpoint {
	j.tcpState.opening.Do(func() {
		j.openTCP()
		j.Engine.AddTransport(j.tcpState.tcp)
	})
	return j.tcpState.tcp.Endpoint
}

// HostID is equal for the processes that share a loopback interface. A system
// without /proc has no namespaces, and its name is enough.
func HostID() uint64 {
	name, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/net")
	return wireup.Digest(name + string(boot) + namespace)
}

// Listen makes this process reachable, from its own host or from all, and returns its address
// for another's [Job.AddPeer].
func (j *Job) Listen(public bool) ([]byte, error) {
	address, err := j.endpoint().Listen(public)
	if err != nil {
		return nil, errclass.Other.Errorf("%w", err)
	}
	return address.Bytes(), nil
}

// AddPeer returns the process with an address, and lets the two connect. The address must come
// from a trusted source. The other process must add this one too, now or soon.
func (j *Job) AddPeer(data []byte) (group.Proc, error) {
	c := &j.tcpState
	address, err := tcp.ParseAddress(data)
	if name := address.Name; err == nil && (name.Rank < 0 || name.Job == c.self.Job && int(name.Rank) >= c.size) {
		err = fmt.Errorf("the address is of a rank %d", name.Rank)
	}
	if err != nil {
		return 0, errclass.Arg.Errorf("%w", err)
	}
	j.endpoint()
	proc := j.Engine.Resolve(protocol.Identity(address.Name))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.addresses[proc], c.procs[address.Name] = address, proc
	close(c.changed)
	c.changed = make(chan struct{})
	return proc, nil
}

// OpenPort opens an MPI port. It listens as [Job.Listen] does.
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

func (d directory) Address(ctx context.Context, peer group.Proc) (address tcp.Address, err error) {
	c := &d.job.tcpState
	fetchable := c.published && int(peer) < c.size
	var known bool
	err = c.await(ctx, func() bool {
		address, known = c.addresses[peer]
		return known || fetchable
	})
	if known || err != nil {
		return address, err
	}
	data, err := wireup.Address(d.job.Launcher, int(peer))
	if err != nil {
		return address, err
	}
	if address, err = tcp.ParseAddress(data); err == nil {
		// A connection may have to be made again during a fence that blocks every Get.
		c.mu.Lock()
		defer c.mu.Unlock()
		c.addresses[peer] = address
	}
	return address, err
}

func (d directory) Proc(ctx context.Context, name tcp.Name) (proc group.Proc, err error) {
	c := &d.job.tcpState
	if name.Job == c.self.Job && uint(name.Rank) < uint(c.size) {
		return group.Proc(name.Rank), nil
	}
	err = c.await(ctx, func() (known bool) {
		proc, known = c.procs[name]
		return known
	})
	return proc, err
}

// await calls found, with the lock held, until it is true: at once, and after each AddPeer.
func (c *tcpState) await(ctx context.Context, found func() bool) error {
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
