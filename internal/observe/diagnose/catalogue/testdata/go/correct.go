package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/covey-mpi/covey/mpi"
)

// aWhile is many times what a strict job may stand still.
const aWhile = 1500 * time.Millisecond

// late has each rank wait for the other, while a goroutine of rank 0 delays its message.
func late(c *mpi.Comm, me, other int, delay func()) error {
	var sending sync.WaitGroup
	defer sending.Wait()
	if me == 0 {
		sending.Go(func() {
			delay()
			mpi.SendValue(c, 1, other, 5)
		})
	}
	_, _, err := mpi.RecvValue[int](c, other, 5)
	if me == 1 && err == nil {
		err = mpi.SendValue(c, 1, other, 5)
	}
	return err
}

func compute() {
	for start := time.Now(); time.Since(start) < aWhile; {
	}
}

var correct = map[string]program{
	// passes longComputation: -n 3 STRICT
	"longComputation": func(c *mpi.Comm, me, _ int) error {
		if me == 1 {
			compute()
		}
		return c.Barrier()
	},

	// passes sleepingGoroutine: -n 2 STRICT
	// passes sleepingGoroutine: HOSTS a,b STRICT
	"sleepingGoroutine": func(c *mpi.Comm, me, other int) error {
		return late(c, me, other, func() { time.Sleep(aWhile) })
	},

	// passes computingGoroutine: -n 2 STRICT
	"computingGoroutine": func(c *mpi.Comm, me, other int) error { return late(c, me, other, compute) },

	// passes timer: -n 2 STRICT
	// passes timer: HOSTS a,b STRICT
	"timer": func(c *mpi.Comm, me, other int) error { return late(c, me, other, func() { <-time.After(aWhile) }) },

	// passes ticker: -n 2 STRICT
	"ticker": func(c *mpi.Comm, me, other int) error {
		return late(c, me, other, func() {
			for ticks, end := time.Tick(time.Millisecond), time.Now().Add(aWhile); time.Now().Before(end); {
				<-ticks
			}
		})
	},

	// passes contextDeadline: -n 2 STRICT
	"contextDeadline": func(c *mpi.Comm, me, other int) error {
		ctx, stop := context.WithTimeout(context.Background(), aWhile)
		defer stop()
		return late(c, me, other, func() { <-ctx.Done() })
	},

	// No goroutine exists until the timer fires, and the other rank has finalised.
	// passes afterFunc: -n 2 STRICT
	"afterFunc": func(c *mpi.Comm, me, _ int) error {
		if me == 1 {
			return nil
		}
		time.AfterFunc(aWhile, func() { mpi.Bsend(c, one(), me, 0) })
		return errOf(mpi.Recv(c, one(), me, 0))
	},

	// passes childProcess: -n 2 STRICT
	"childProcess": func(c *mpi.Comm, me, other int) error {
		return late(c, me, other, func() { exec.Command("sleep", fmt.Sprint(aWhile.Seconds())).Run() })
	},

	// passes signal: -n 2 STRICT
	"signal": func(c *mpi.Comm, me, other int) error {
		return late(c, me, other, func() {
			ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGCHLD)
			defer stop()
			exec.Command("sleep", fmt.Sprint(aWhile.Seconds())).Start()
			<-ctx.Done()
		})
	},

	// hangs idleListener: -n 2 STRICT
	// > A timer, signal or connection may yet wake a rank
	"idleListener": func(c *mpi.Comm, me, other int) error {
		return late(c, me, other, func() { must(net.Listen("tcp", "127.0.0.1:0")).Accept() })
	},

	// passes deadline: -n 2 STRICT
	"deadline": func(c *mpi.Comm, me, other int) error {
		if me == 0 {
			ctx, stop := context.WithTimeout(context.Background(), aWhile)
			defer stop()
			if _, err := mpi.Irecv(c, one(), other, 0).WaitContext(ctx); !errors.Is(err, mpi.ErrCancelled) {
				return fmt.Errorf("the wait gave %v", err)
			}
		}
		return c.Barrier()
	},

	// passes managerWithTimeOut: -n 2 STRICT
	"managerWithTimeOut": func(c *mpi.Comm, me, other int) error {
		if me == 0 {
			result := mpi.Irecv(c, one(), other, 0)
			select {
			case <-result.Done():
			case <-time.After(aWhile):
				result.Cancel()
			}
			result.Wait()
		}
		return c.Barrier()
	},

	// passes managerWithListener: -n 2 STRICT
	"managerWithListener": func(c *mpi.Comm, me, other int) error {
		heard := make(chan error)
		go func() { heard <- errOf(mpi.Recv(c, one(), other, 0)) }()
		if me == 1 {
			return errors.Join(<-heard, mpi.Send(c, one(), other, 0))
		}
		select {
		case <-heard:
			return errors.New("nothing was sent")
		case <-time.After(aWhile):
			return errors.Join(mpi.Send(c, one(), other, 0), <-heard)
		}
	},

	// passes slowExchange: -n 2 STRICT
	"slowExchange": func(c *mpi.Comm, me, other int) error {
		for i := range 40 {
			if i%2 == me {
				time.Sleep(aWhile / 40)
			}
			if _, err := mpi.Sendrecv(c, one(), other, 0, one(), other, 0); err != nil {
				return err
			}
		}
		return nil
	},

	// passes interleavedReceives: -n 2 STRICT
	"interleavedReceives": func(c *mpi.Comm, _, other int) error {
		grid, shape, same := make([]int, 6), mpi.Array[int]{3, 2}, make([]int, 3)
		return mpi.WaitAll(
			must(shape.Column(0).Of(grid)).Irecv(c, other, 0), must(shape.Column(1).Of(grid)).Irecv(c, other, 0),
			mpi.Isend(c, same, other, 0), mpi.Isend(c, same, other, 0))
	},

	// passes tidyEnd: -n 2 STRICT
	"tidyEnd": func(c *mpi.Comm, _, other int) error {
		mpi.Isend(c, one(), other, 0).Free()
		mpi.RecvInit(c, one(), other, 1)
		unwanted := mpi.Isend(c, one(), other, 2)
		unwanted.Cancel()
		unwanted.Wait()
		return errOf(mpi.Recv(c, one(), other, 0))
	},

	"prompt": func(c *mpi.Comm, me, other int) error {
		return late(c, me, other, func() {
			fmt.Println("ready")
			io.Copy(io.Discard, os.Stdin)
		})
	},

	"stop": func(c *mpi.Comm, me, other int) error {
		pids := must(mpi.AllgatherValue(c, os.Getpid()))
		return late(c, me, other, func() {
			time.Sleep(100 * time.Millisecond)
			syscall.Kill(pids[other], syscall.SIGSTOP)
			time.Sleep(100 * time.Millisecond)
			fmt.Println(pids[other], "is stopped")
		})
	},
}
