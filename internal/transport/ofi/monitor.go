package ofi

import (
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// While polls keep coming, the monitor's tick slows from minTick to maxTick.
	minTick, maxTick = time.Millisecond, 4 * time.Millisecond

	// Once they stop, it advances the provider at each event, and after pauses that double while
	// nothing moves. Providers need those for connecting and for resending. Without a wait
	// descriptor there are no events, so the longest pause is short. One below a millisecond is skipped.
	firstPause     = 60 * time.Microsecond
	lastPause      = 250 * time.Millisecond
	lastBlindPause = 4 * time.Millisecond
	// blindServing is how long a rank that waits does not pause after it has offered a message.
	// A peer's read of it may need this rank's calls, and shows in no completion.
	blindServing = 50 * time.Millisecond
)

// A monitor stands in for the engine's polls while the program computes or sleeps, and wakes the
// engine once there is work for it. A wake-up for every packet would slow a rank that polls
// anyway, so it waits for events only when it is armed, or after a whole tick without a poll.
type monitor struct {
	polled atomic.Bool // since the last tick
	armed  atomic.Bool
	quit   atomic.Bool
	// handedOver says that it has woken an engine whose program computes.
	handedOver atomic.Bool

	kick    chan struct{} // ends a tick
	pipe    [2]*os.File   // ends a wait for events
	blocked bool          // in such a wait; the transport's lock guards it
	done    sync.WaitGroup
}

func (m *monitor) init() (err error) {
	m.kick = make(chan struct{}, 1)
	m.pipe[0], m.pipe[1], err = os.Pipe()
	return err
}

func (m *monitor) start(t *Transport) {
	m.done.Add(1)
	go m.run(t)
}

// notePoll records a poll, and reports whether the last may have been long ago, or this be the last for long.
func (m *monitor) notePoll() (overdue bool) {
	return !m.polled.Load() && !m.polled.Swap(true) || m.armed.Load()
}

func (m *monitor) arm() {
	m.armed.Store(true)
	m.endTick()
}

func (m *monitor) disarm() { m.armed.Store(false) }

// resume has the monitor stand in again at once, if it has just handed over. A rank that waits
// calls this too, and must not pay for waking a thread.
func (m *monitor) resume() {
	if m.handedOver.Swap(false) {
		m.polled.Store(false)
		m.endTick()
	}
}

func (m *monitor) endTick() {
	select {
	case m.kick <- struct{}{}:
	default:
	}
}

// interruptWait needs the transport locked.
func (m *monitor) interruptWait() {
	if m.blocked {
		m.blocked = false
		_, _ = m.pipe[1].Write([]byte{0}) // The pipe is empty.
	}
}

func (m *monitor) run(t *Transport) {
	defer m.done.Done()
	timer := time.NewTimer(minTick)
	defer timer.Stop()
	for tick, pause := minTick, firstPause; !m.quit.Load(); {
		if m.polled.Swap(false) && !m.armed.Load() {
			pause = firstPause
		} else if m.standIn(t, &pause) {
			tick = minTick
			continue
		}
		timer.Reset(tick)
		select {
		case <-timer.C:
			tick = min(2*tick, maxTick)
		case <-m.kick:
		}
	}
}

// standIn advances the provider once, and waits for an event. It returns false at once if it has woken the engine.
func (m *monitor) standIn(t *Transport, pause *time.Duration) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	moved := t.progress(!t.undelivered())
	if t.undelivered() || t.news.Load() {
		m.handedOver.Store(!m.armed.Load())
		t.receiver.Wake()
		return false
	}
	fd, longest := t.endpoint.WaitDescriptor(), lastPause
	if t.device.isPSM() {
		fd = -1
	}
	switch {
	case fd < 0 && m.armed.Load() && t.device.emulatesRMA() && t.offers.Load() > 0 && clock()-t.lastOffer < int64(blindServing):
		longest = firstPause
	case fd < 0 || len(t.waiting)+len(t.accesses) > 0:
		longest = lastBlindPause
	}
	if *pause = min(2**pause, longest); moved {
		*pause = firstPause / 2
	} else if !m.quit.Load() && (fd < 0 || t.endpoint.TryWait()) {
		m.awaitEvent(t, fd, *pause)
	}
	return true
}

// awaitEvent unlocks the transport meanwhile.
func (m *monitor) awaitEvent(t *Transport, fd int, limit time.Duration) {
	m.blocked = true
	t.mu.Unlock()
	events := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}, {Fd: int32(m.pipe[0].Fd()), Events: unix.POLLIN}}
	_, _ = unix.Poll(events, int(limit.Milliseconds())) // A signal only ends the wait early.
	t.mu.Lock()
	if !m.blocked {
		_, _ = m.pipe[0].Read([]byte{0}) // interruptWait has written it.
	}
	m.blocked = false
}

func (m *monitor) stop(t *Transport) {
	if m.quit.Swap(true) {
		return
	}
	m.endTick()
	t.mu.Lock()
	t.unlock()
	m.done.Wait()
	m.pipe[0].Close()
	m.pipe[1].Close()
}
