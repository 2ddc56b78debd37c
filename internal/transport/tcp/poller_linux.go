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
// Its bell is a second epoll instance that holds the first. Go's netpoller
// watches the bell, which stays silent unless it is asked to ring.
type poller struct {
	sockets, bell int
	bellFile      *os.File
	events        [64]unix.EpollEvent
}

func newPoller() (*poller, error) {
	sockets, errSockets := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	bell, errBell := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	err := errors.Join(errSockets, errBell)
	if err == nil {
		silent := unix.EpollEvent{Events: unix.EPOLLONESHOT}
		err = errors.Join(unix.SetNonblock(bell, true), unix.EpollCtl(bell, unix.EPOLL_CTL_ADD, sockets, &silent))
	}
	if err != nil {
		_, _ = unix.Close(sockets), unix.Close(bell)
		return nil, os.NewSyscallError("epoll", err)
	}
	return &poller{sockets: sockets, bell: bell, bellFile: os.NewFile(uintptr(bell), "tcp bell")}, nil
}

func (p *poller) add(fd int, peer group.Proc) error {
	return unix.EpollCtl(p.sockets, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(peer)})
}

// remove is needed before a close, since a forked child may share the socket.
func (p *poller) remove(fd int) { _ = unix.EpollCtl(p.sockets, unix.EPOLL_CTL_DEL, fd, nil) }

// suspend and resume may be called while another goroutine collects.
func (p *poller) suspend(fd int) { p.remove(fd) }

func (p *poller) resume(fd int, peer group.Proc) { _ = p.add(fd, peer) } // Its place was just freed.

// watchRoom says whether room to write on fd is an event.
func (p *poller) watchRoom(fd int, peer group.Proc, watch bool) {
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

// setBell asks for one ring as soon as there is an event, or withdraws that.
func (p *poller) setBell(on bool) {
	event := unix.EpollEvent{Events: unix.EPOLLONESHOT}
	if on {
		event.Events |= unix.EPOLLIN
	}
	_ = unix.EpollCtl(p.bell, unix.EPOLL_CTL_MOD, p.sockets, &event)
}

// attendBell calls ring for each ring, until the poller is closed.
func (p *poller) attendBell(ring func()) {
	raw, err := p.bellFile.SyscallConn()
	if err != nil {
		return
	}
	var events [1]unix.EpollEvent
	_ = raw.Read(func(fd uintptr) bool {
		if epollNow(int(fd), events[:]) > 0 {
			ring()
		}
		return false
	})
}

func (p *poller) close() error { return errors.Join(p.bellFile.Close(), unix.Close(p.sockets)) }

func epollNow(fd int, events []unix.EpollEvent) int {
	n, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(fd),
		uintptr(unsafe.Pointer(&events[0])), uintptr(len(events)), 0, 0, 0)
	if errno != 0 {
		return 0
	}
	return int(n)
}
