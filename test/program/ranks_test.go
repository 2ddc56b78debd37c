package program

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/covey-mpi/covey/internal/memory"
	"github.com/covey-mpi/covey/mpi"
)

// programs are what this test binary runs when it is started as a rank.
var programs = map[string]func(c *mpi.Comm) error{
	"hello": func(c *mpi.Comm) error {
		total, err := mpi.AllreduceValue(c, c.Rank()+1, mpi.Sum)
		if c.Rank() == 0 {
			fmt.Println("total", total)
		}
		return errors.Join(err, exchange(c))
	},
	"error":  lastRank(func() error { return errors.New("the disk is on fire") }),
	"panic":  lastRank(func() error { panic("a bad index") }),
	"goexit": lastRank(func() error { runtime.Goexit(); return nil }),
	"quit":   lastRank(func() error { os.Exit(0); return nil }),
	"exit":   lastRank(func() error { return mpi.Exit(7) }),
	"wrap":   func(*mpi.Comm) error { return mpi.Exit(256) },
	"abort": func(c *mpi.Comm) error {
		if c.Rank() == 1 {
			go c.Abort(fmt.Errorf("the watchdog barked: %w", mpi.Exit(9)))
			select {}
		}
		return c.Barrier()
	},
	"usage": func(c *mpi.Comm) error {
		if c.Rank() == 0 {
			time.Sleep(50 * time.Millisecond)
			fmt.Println("usage: program FILE")
		}
		return mpi.Exit(64)
	},
	"unwaited": func(c *mpi.Comm) error {
		if c.Rank() == 0 {
			return mpi.Ssend(c, []int{1, 2}, 1, 0)
		}
		mpi.Irecv(c, []int{0}, 0, 0)
		return nil
	},
	"unwaited-nil": func(*mpi.Comm) error {
		mpi.Isend(nil, []int{1}, 0, 0)
		return nil
	},
	"beside-zero": func(*mpi.Comm) error { return errors.Join(mpi.Exit(0), errors.New("disk full")) },
	"late-cancel": func(c *mpi.Comm) error {
		if c.Rank() == 1 {
			return nil
		}
		send := mpi.Issend(c, []int{1}, 1, 0)
		time.Sleep(20 * time.Millisecond)
		if err := errors.Join(send.Cancel(), waitErr(send)); !errors.Is(err, mpi.ErrCancelled) {
			return fmt.Errorf("the cancel gave %w", err)
		}
		return nil
	},
	"refused": func(c *mpi.Comm) error {
		return errors.Join(exchange(c), refuseKernelCopy(), exchange(c))
	},
	"refused-at-once": func(c *mpi.Comm) error { return errors.Join(refuseKernelCopy(), exchange(c)) },
	"flood":           flood,
	"huge":            huge,
	"idle":            idle,
}

func waitErr(r mpi.Request) error {
	_, err := r.Wait()
	return err
}

// lastRank runs f on the last rank while the others wait for it.
func lastRank(f func() error) func(c *mpi.Comm) error {
	return func(c *mpi.Comm) error {
		if c.Rank() == c.Size()-1 {
			return f()
		}
		_, err := mpi.Recv(c, []int{}, mpi.AnySource, 0)
		return err
	}
}

// exchange passes large messages round a ring, and through collectives.
func exchange(c *mpi.Comm) error {
	const size = memory.KernelCopyMin
	next, previous := (c.Rank()+1)%c.Size(), (c.Rank()+c.Size()-1)%c.Size()
	out, in := bytes.Repeat([]byte{byte(1 + c.Rank())}, size), make([]byte, size)
	receive := mpi.Irecv(c, in, previous, 0)
	if err := errors.Join(mpi.Send(c, out, next, 0), waitErr(receive), mpi.Bcast(c, out, 0)); err != nil {
		return err
	}
	if bytes.Count(in, []byte{byte(1 + previous)}) != size || bytes.Count(out, []byte{1}) != size {
		return errors.New("wrong data")
	}
	return nil
}

// flood prints the receiver's peak memory in MiB after a million unreceived sends.
func flood(c *mpi.Comm) error {
	const count = 1_000_000
	buf := make([]byte, 1000)
	if c.Rank() == 0 {
		requests := make([]mpi.Request, count)
		for i := range requests {
			requests[i] = mpi.Isend(c, buf, 1, 0)
		}
		return errors.Join(mpi.Send(c, buf, 1, 1), mpi.WaitAll(requests...))
	}
	_, err := mpi.Recv(c, buf, 0, 1)
	for i := 0; i < count && err == nil; i++ {
		_, err = mpi.Recv(c, buf, 0, 0)
	}
	fmt.Println(float64(usage().Maxrss) / 1024)
	return err
}

func huge(c *mpi.Comm) error {
	buf := make([]byte, 4<<30+1)
	marks := []int{0, 1<<31 - 1, 1 << 31, 1<<32 - 1, 1 << 32}
	if c.Rank() == 0 {
		for i, at := range marks {
			buf[at] = byte(i + 1)
		}
		return mpi.Send(c, buf, 1, 0)
	}
	status, err := mpi.Recv(c, buf, 0, 0)
	for i, at := range marks {
		if err == nil && (buf[at] != byte(i+1) || status.Count != len(buf)) {
			err = fmt.Errorf("byte %d of %d is %d", at, status.Count, buf[at])
		}
	}
	return err
}

// idle prints the percentage of a CPU that a rank uses while it is blocked.
func idle(c *mpi.Comm) error {
	const blocked = 5 * time.Second
	if c.Rank() == 0 {
		time.Sleep(blocked)
		return c.Barrier()
	}
	used := func() time.Duration { u := usage(); return time.Duration(u.Utime.Nano() + u.Stime.Nano()) }
	before := used()
	err := c.Barrier()
	fmt.Println(100 * float64(used()-before) / float64(blocked))
	return err
}
