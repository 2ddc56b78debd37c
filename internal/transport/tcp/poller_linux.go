package tcp

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/group"
)

// A poller knows which sockets are ready, at a cost that ignores the idle ones.
//
// Its notifier is a second epoll instance that holds the first. Go's netpoller watches the
// notifier, which has no events unless it is armed.
type poller struct {
	sockets, notifier int
	notifierFile      *os.File
	events            [64]unix.EpollEvent
}

func newPoller() (*poller, error) {
	sockets, errSockets := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	notifier, errNotifier := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	err := errors.Join(errSockets, errNotifier)
	if err == nil {
		silent := unix.EpollEvent{Events: unix.EPOLLONESHOT}
		err = errors.Join(unix.SetNonblock(notifier, true), unix.EpollCtl(notifier, unix.EPOLL_CTL_ADD, sockets, &silent))
	}
	if err != nil {
		_, _ = unix.Close(sockets), unix.Close(notifier)
		return nil, os.NewSyscallError("epoll", err)
	}
	return &poller{sockets: sockets, notifier: notifier, notifierFile: os.NewFile(uintptr(notifier), "tcp notifier")}, nil
}

func (p *poller) add(fd int, peer group.Proc) error {
	return unix.EpollCtl(p.sockets, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(peer)})
}

// remove is needed before a close, since a forked child may share the socket.
func (p *poller) remove(fd int) { _ = unix.EpollCtl(p.sockets, unix.EPOLL_CTL_DEL, fd, nil) }

// suspend and resume may be called while another goroutine collects.
func (p *poller) suspend(fd int) { p.remove(fd) }

func (p *poller) resume(fd int, peer group.Proc) { _ = p.add(fd, peer) } // Its place was just freed.

// watchWritable says whether room to write on fd is an event.
func (p *poller) watchWritable(fd int, peer group.Proc, watch bool) {
	event := unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(peer)}
	if watch {
		event.Events |= unix.EPOLLOUT
	}
	_ = unix.EpollCtl(p.sockets, unix.EPOLL_CTL_MOD, fd, &event)
}

// collect fetches the events that are ready now, and returns their number.
func (p *poller) collect() int { return epollNow(p.sockets, p.events[:]) }

func (p *poller) event(i int) (peer group.Proc, input, room bool) {
	e := &p.events[i]
	return group.Proc(e.Fd), e.Events&^unix.EPOLLOUT != 0, e.Events&unix.EPOLLOUT != 0
}

// armNotifier asks for one notification at the next event, or withdraws that.
func (p *poller) armNotifier(on bool) {
	event := unix.EpollEvent{Events: unix.EPOLLONESHOT}
	if on {
		event.Events |= unix.EPOLLIN
	}
	_ = unix.EpollCtl(p.notifier, unix.EPOLL_CTL_MOD, p.sockets, &event)
}

// runNotifier calls notify for each notification, until the poller is closed.
func (p *poller) runNotifier(notify func()) {
	raw, err := p.notifierFile.SyscallConn()
	if err != nil {
		return
	}
	var events [1]unix.EpollEvent
	_ = raw.Read(func(fd uintptr) bool {
		if epollNow(int(fd), events[:]) > 0 {
			notify()
		}
		return false
	})
}

func (p *poller) close() error { return errors.Join(p.notifierFile.Close(), unix.Close(p.sockets)) }

func epollNow(fd int, events []unix.EpollEvent) int {
	n, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(fd),
		uintptr(unsafe.Pointer(&events[0])), uintptr(len(events)), 0, 0, 0)
	if errno != 0 {
		return 0
	}
	return int(n)
}
