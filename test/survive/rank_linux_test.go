package survive

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/mpi"
)

// stepsPerRound is enough for a shrunk communicator to get a collective segment.
const stepsPerRound = 20

// dieIn has the kernel kill this process, which is more punctual than a goroutine.
func dieIn(delay time.Duration) {
	event := [16]int32{2: int32(unix.SIGKILL)} // a struct sigevent, of SIGEV_SIGNAL
	when := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(delay))}
	var timer int32
	_, _, errno := unix.Syscall(unix.SYS_TIMER_CREATE, unix.CLOCK_MONOTONIC, uintptr(unsafe.Pointer(&event)), uintptr(unsafe.Pointer(&timer)))
	if errno == 0 {
		_, _, errno = unix.Syscall6(unix.SYS_TIMER_SETTIME, uintptr(timer), 0, uintptr(unsafe.Pointer(&when)), 0, 0, 0)
	}
	if errno != 0 {
		panic(errno)
	}
}

// A player is one rank of a scenario.
type player struct {
	scenario
	self    int
	world   mpi.Group
	c       *mpi.Comm
	members []int // the ranks in the world of those of c
	heap    []int // from Alloc
	private []int
	history []string
}

func (s scenario) play() {
	fmt.Println("pid", os.Getpid())
	if os.Getenv("PMI_RANK") == strconv.Itoa(s.victims[0]) && s.step < 0 {
		dieIn(10 * s.delays[0])
	}
	mpi.Main(func(c *mpi.Comm) (err error) {
		p := player{scenario: s, self: c.Rank(), world: c.Group(), private: make([]int, 2*longest)}
		if p.heap, err = mpi.Alloc[int](c, 2*longest); err != nil {
			return err
		}
		p.enter(c)
		return p.rounds()
	})
}

func (p *player) enter(c *mpi.Comm) {
	p.c, p.members = c, make([]int, c.Size())
	for rank := range p.members {
		p.members[rank], _ = c.Group().Translate(rank, p.world)
	}
	p.history = append(p.history, fmt.Sprint(p.members))
}

func expected(err error) bool {
	return errors.Is(err, mpi.ErrProcFailed) || errors.Is(err, mpi.ErrRevoked)
}

// rounds plays until one has succeeded without the victims.
func (p *player) rounds() error {
	for round := 0; ; round++ {
		failure := p.round(round)
		switch {
		case failure == nil:
		case !expected(failure):
			return failure
		case p.revokes:
			if err := p.c.Revoke(); err != nil {
				return err
			}
		}
		p.dieAgainIf(failure != nil && !p.inShrink || len(p.history) > 2)
		all, err := p.c.Agree(failure == nil)
		if err != nil && !errors.Is(err, mpi.ErrProcFailed) || all && failure != nil {
			return fmt.Errorf("agreed on %v with %w, after %w", all, err, failure)
		}
		if all && err == nil {
			if slices.ContainsFunc(p.victims, func(v int) bool { return slices.Contains(p.members, v) }) {
				continue
			}
			fmt.Println("history", p.history, round)
			return nil
		}
		p.history = append(p.history, fmt.Sprint(round, all, err == nil))
		if err := p.shrink(); err != nil {
			return err
		}
	}
}

func (p *player) dieAgainIf(now bool) {
	if now && slices.Index(p.victims, p.self) == 1 && !p.takesItsHost {
		dieIn(p.delays[1] / 4)
	}
}

func (p *player) shrink() error {
	known := p.c.Failed()
	p.dieAgainIf(true)
	c, err := p.c.Shrink()
	if err != nil {
		return err
	}
	if c.Group().Intersection(known).Size() > 0 {
		return errors.New("a rank that was known to be dead has outlived the shrinking")
	}
	if len(p.history) > 2 {
		err = p.c.Free()
	}
	p.enter(c)
	return err
}

func (p *player) round(round int) error {
	rng := rand.New(rand.NewPCG(uint64(p.seed), uint64(round+1)))
	for i := range stepsPerRound {
		if round*stepsPerRound+i == p.step && p.self == p.victims[0] {
			if p.takesItsHost { // Its agent is the host, and takes the ranks along.
				time.AfterFunc(p.delays[0], func() { _ = syscall.Kill(os.Getppid(), syscall.SIGKILL) })
			} else {
				dieIn(p.delays[0])
			}
		}
		choices := len(steps)
		if !p.revokes {
			choices = collectiveSteps
		}
		choice := rng.IntN(choices)
		t := trial{player: p, salt: round*stepsPerRound + i, root: rng.IntN(len(p.members))}
		n := 1 + rng.IntN(100)
		if round*stepsPerRound+i == p.step || rng.IntN(stepsPerRound) == 0 { // Long steps are dear, so most go where the death is.
			n = []int{1, 100, 3000, 9000, longest}[rng.IntN(5)]
		}
		if t.src, t.dst = p.heap[:n], p.heap[longest:][:n]; rng.IntN(2) == 0 {
			t.src, t.dst = p.private[:n], p.private[longest:][:n]
		}
		for j := range t.src {
			t.src[j] = t.value(p.c.Rank(), j)
		}
		err := steps[choice](t)
		clear(t.src) // A peer that could still read it would get a wrong result.
		if err != nil {
			return fmt.Errorf("step %d, of kind %d with %d elements: %w", t.salt, choice, n, err)
		}
	}
	return nil
}
