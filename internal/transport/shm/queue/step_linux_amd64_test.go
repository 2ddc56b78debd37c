//go:build !race

package queue

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/cpu"
)

// These tests run one rank, the victim, as a process that they step through with ptrace.
// Both processes play a scenario's set-up, the victim's on memory of its own, which it
// then replaces with the test's. So they start from the same state.

const victim, peer, other = 1, 0, 2

type scenario struct {
	name   string
	ranks  int
	setUp  func(*host)
	traced func(*host)
	sends  uint64 // by traced, to the peer
}

func sendEachKind(h *host) {
	for _, length := range []int{3 << 10, 8, 100} {
		if !h.send(victim, peer, length) {
			panic("the victim found no room")
		}
	}
}

func earnRing(h *host) { h.pass(victim, peer, 8, busyFrames) }

// outgrow has another sender want a ring of a receiver's, whose own have all been idle.
func (h *host) outgrow(receiver, frames int) {
	h.occupy(receiver)
	h.pass(len(h.sets)-1, receiver, 8, frames)
}

func fillInbox(h *host) {
	h.pass(other, victim, 8, busyFrames-1)
	h.pass(peer, victim, 8, 2*busyFrames)
	for _, length := range []int{8, 3 << 10} {
		h.send(peer, victim, length)
		h.send(other, victim, length)
	}
}

func drainVictim(h *host) {
	for range 5 {
		h.receive(victim, false)
	}
}

var scenarios = []scenario{
	{"sends to the inbox", 20, func(h *host) { h.pass(victim, peer, 8, 1); h.send(other, peer, 8) }, sendEachKind, 3},
	{"accepts a ring", 20, earnRing, sendEachKind, 3},
	{"accepts a ring, with chunks", 3, earnRing, sendEachKind, 3},
	{"releases a ring", 20, func(h *host) { h.outgrow(peer, 3*epochFrames) }, func(h *host) { h.receive(victim, false); sendEachKind(h) }, 3},
	{"receives, and grants a ring", 20, fillInbox, drainVictim, 0},
	{"receives, with chunks", 3, fillInbox, drainVictim, 0},
	{"recalls rings", 20, func(h *host) {
		h.outgrow(victim, epochFrames)
		s := h.sets[victim]
		s.busy, s.due, s.reviewed = len(h.sets), true, s.frames-epochFrames
	}, drainVictim, 0},
}

const victimVariable = "QUEUE_TEST_VICTIM"

//go:linkname procPin runtime.procPin
func procPin() int

//go:linkname procUnpin runtime.procUnpin
func procUnpin()

// Only the main thread is traced, and init runs on it.
func init() {
	index, err := strconv.Atoi(os.Getenv(victimVariable))
	if err != nil {
		return
	}
	s := scenarios[index]
	memory, err := unix.Mmap(-1, 0, sizeFor(s.ranks), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		panic(err)
	}
	h := newHost(memory, s.ranks)
	s.setUp(h)
	if _, err := unix.MmapPtr(3, 0, unsafe.Pointer(&memory[0]), uintptr(len(memory)), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_FIXED); err != nil {
		panic(err)
	}
	pid := uintptr(os.Getpid())
	// A stepped goroutine is so slow that the runtime would preempt it without end.
	procPin()
	_, _, _ = unix.RawSyscall(unix.SYS_TGKILL, pid, pid, uintptr(unix.SIGSTOP))
	s.traced(h)
	_, _, _ = unix.RawSyscall(unix.SYS_TGKILL, pid, pid, uintptr(unix.SIGUSR1))
	procUnpin()
	h.drain(victim)
	os.Exit(0)
}

// A tracee is a victim that is stopped, and the host as the other ranks see it.
type tracee struct {
	*host
	t      *testing.T
	pid    int
	reaped bool
}

func trace(t *testing.T, index int) *tracee {
	runtime.LockOSThread()
	var one unix.CPUSet // Steps are quicker on one CPU. The thread ends with the test.
	one.Set(cpu.Current())
	_ = unix.SchedSetaffinity(0, &one)
	s := scenarios[index]
	fd, err := unix.MemfdCreate("queues", unix.MFD_CLOEXEC)
	if err = errors.Join(err, unix.Ftruncate(fd, int64(sizeFor(s.ranks)))); err != nil {
		t.Fatal(err)
	}
	defer unix.Close(fd)
	v := &tracee{host: newHost(mapMemory(t, fd, sizeFor(s.ranks)), s.ranks), t: t}
	s.setUp(v.host)
	v.pid, err = syscall.ForkExec(os.Args[0], os.Args[:1], &syscall.ProcAttr{
		Env:   []string{fmt.Sprintf("%s=%d", victimVariable, index), "GOGC=off", "GODEBUG=asyncpreemptoff=1"},
		Files: []uintptr{0, 1, 2, uintptr(fd)}, Sys: &syscall.SysProcAttr{Ptrace: true, Pdeathsig: unix.SIGKILL},
	})
	if errors.Is(err, unix.EPERM) {
		t.Skip("ptrace is not allowed")
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(v.kill)
	for v.wait(nil); v.wait(unix.PtraceCont(v.pid, 0)).StopSignal() != unix.SIGSTOP; {
	}
	v.wait(unix.PtraceCont(v.pid, int(unix.SIGSTOP))) // This stops its other threads too.
	return v
}

func (v *tracee) wait(err error) (status unix.WaitStatus) {
	for again := err == nil; again; again = errors.Is(err, unix.EINTR) {
		_, err = unix.Wait4(v.pid, &status, 0, nil)
	}
	if err != nil {
		v.t.Fatal(err)
	}
	v.reaped = !status.Stopped()
	return status
}

// step runs one instruction, and reports false at the end of the traced part.
func (v *tracee) step() bool {
	return v.wait(unix.PtraceSingleStep(v.pid)).StopSignal() != unix.SIGUSR1
}

func (v *tracee) kill() {
	for !v.reaped {
		v.wait(unix.Kill(v.pid, unix.SIGKILL))
	}
}

// finish lets the victim end, and checks that all its frames have come.
func (v *tracee) finish(s scenario) {
	var status unix.WaitStatus
	if err := unix.Kill(v.pid, unix.SIGCONT); err != nil {
		v.t.Fatal(err)
	}
	for !v.reaped {
		status = v.wait(unix.PtraceCont(v.pid, 0))
	}
	v.drain(peer)
	if got := v.received[victim][peer] - v.sent[victim][peer]; status.ExitStatus() != 0 || got != s.sends {
		v.t.Errorf("the victim ended with status %d, and %d of its %d frames came", status.ExitStatus(), got, s.sends)
	}
}

// carryOn has the other ranks use up what they may send to the victim, and then talk among themselves.
func (h *host) carryOn(rounds int) {
	h.fill(peer, victim)
	h.fill(other, victim)
	for _, length := range []int{8, MaxFrame} {
		h.pass(other, peer, length, rounds)
		h.pass(peer, other, length, rounds)
	}
}

func TestAStopAtAnyInstructionHoldsUpNoOtherRank(t *testing.T) {
	for index, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			v := trace(t, index)
			for v.step() {
				v.carryOn(1)
			}
			v.finish(s)
		})
	}
}

// reach returns the memory that the victim may change.
func (h *host) reach() [][]byte {
	l := &h.sets[0].layout
	const firstSlots = 64 * SlotSize
	parts := [][]byte{h.memory[l.ringsAt(peer):l.ringsAt(victim+1)], h.memory[l.chunksAt(peer, victim):l.chunksAt(peer, other)]}
	for rank := range l.ranks {
		if parts = append(parts, h.memory[l.poolAt(rank):][:page]); rank <= other {
			parts = append(parts, h.memory[l.poolAt(rank)+l.slotsAt():][:firstSlots])
		}
	}
	return parts
}

// A killed rank only stops changing memory. So after each instruction that has changed
// some, the other ranks go on without the victim, in a copy.
func TestAKillAfterAnyStoreHoldsUpNoOtherRank(t *testing.T) {
	for index, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			v, stores := trace(t, index), map[uint64]bool{}
			live, seen := v.reach(), v.reach()
			for i := range seen {
				seen[i] = bytes.Clone(live[i])
			}
			for v.step() {
				var registers unix.PtraceRegs
				if err := unix.PtraceGetRegs(v.pid, &registers); err != nil {
					t.Fatal(err)
				}
				if stores[registers.PC()] || slices.EqualFunc(live, seen, bytes.Equal) {
					continue
				}
				stores[registers.PC()] = true
				survivors := start(t, s.ranks)
				s.setUp(survivors)
				for i, part := range survivors.reach() {
					copy(seen[i], live[i])
					copy(part, live[i])
				}
				survivors.outlive(t)
			}
			if v.finish(s); len(stores) < 3 {
				t.Errorf("only %d stores were seen", len(stores))
			}
		})
	}
}

// outlive checks that the others go on without the victim, and get back all that it held.
func (h *host) outlive(t *testing.T) {
	h.carryOn(2 * busyFrames)
	s := h.sets[peer]
	s.End(victim).Abandon()
	h.drain(peer)
	if s.reclaim(); s.pool.available != s.pool.common || slices.Contains(s.holders[:], s.End(victim)) {
		t.Errorf("the peer has %d of %d cells back, and the grants are %x", s.pool.available, s.pool.common, s.control.grants[:])
	}
}
