package tcp

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/group"
)

// A poller knows which sockets are ready, at a cost that ignores the idle ones.
//
// Its notifier is a second kqueue, which holds the first while it is armed.
type poller struct {
	sockets, notifier int
	notifierDone      chan struct{}
	peers             map[uint64]group.Proc
	events            [64]unix.Kevent_t
}

func newPoller() (*poller, error) {
	sockets, errSockets := unix.Kqueue()
	notifier, errNotifier := unix.Kqueue()
	err := errors.Join(errSockets, errNotifier)
	if err == nil {
		err = change(notifier, unix.Kevent_t{Filter: unix.EVFILT_USER, Flags: unix.EV_ADD})
	}
	if err != nil {
		_, _ = unix.Close(sockets), unix.Close(notifier)
		return nil, os.NewSyscallError("kqueue", err)
	}
	return &poller{sockets: sockets, notifier: notifier, notifierDone: make(chan struct{}), peers: make(map[uint64]group.Proc)}, nil
}

func change(queue int, event unix.Kevent_t) error {
	_, err := unix.Kevent(queue, []unix.Kevent_t{event}, nil, nil)
	return err
}

func (p *poller) add(fd int, peer group.Proc) error {
	p.peers[uint64(fd)] = peer
	return change(p.sockets, unix.Kevent_t{Ident: uint64(fd), Filter: unix.EVFILT_READ, Flags: unix.EV_ADD})
}

// remove leaves the kqueue to the close that follows.
func (p *poller) remove(fd int) { delete(p.peers, uint64(fd)) }

// A socket that stays in the kqueue is only a little slower.
func (p *poller) suspend(int)            {}
func (p *poller) resume(int, group.Proc) {}

// watchWritable says whether room to write on fd is an event.
func (p *poller) watchWritable(fd int, _ group.Proc, watch bool) {
	event := unix.Kevent_t{Ident: uint64(fd), Filter: unix.EVFILT_WRITE, Flags: unix.EV_DELETE}
	if watch {
		event.Flags = unix.EV_ADD
	}
	_ = change(p.sockets, event)
}

// collect fetches the events that are ready now, and returns their number.
func (p *poller) collect() int {
	n, _ := unix.Kevent(p.sockets, nil, p.events[:], &unix.Timespec{})
	return max(n, 0)
}

func (p *poller) event(i int) (peer group.Proc, input, room bool) {
	e := &p.events[i]
	return p.peers[e.Ident], e.Filter == unix.EVFILT_READ, e.Filter == unix.EVFILT_WRITE
}

// armNotifier asks for one notification at the next event, or withdraws that.
func (p *poller) armNotifier(on bool) {
	event := unix.Kevent_t{Ident: uint64(p.sockets), Filter: unix.EVFILT_READ, Flags: unix.EV_DELETE}
	if on {
		event.Flags = unix.EV_ADD | unix.EV_ONESHOT
	}
	_ = change(p.notifier, event)
}

// runNotifier calls notify for each notification, until the poller is closed.
func (p *poller) runNotifier(notify func()) {
	defer close(p.notifierDone)
	var events [1]unix.Kevent_t
	for {
		switch _, err := unix.Kevent(p.notifier, nil, events[:], nil); {
		case errors.Is(err, unix.EINTR):
		case err != nil || events[0].Filter == unix.EVFILT_USER:
			return
		default:
			notify()
		}
	}
}

func (p *poller) close() error {
	if err := change(p.notifier, unix.Kevent_t{Filter: unix.EVFILT_USER, Fflags: unix.NOTE_TRIGGER}); err != nil {
		return err
	}
	<-p.notifierDone
	return errors.Join(unix.Close(p.notifier), unix.Close(p.sockets))
}
