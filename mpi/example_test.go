package mpi_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/covey-mpi/covey/mpi"
)

// Started with no launcher, a program is a job of one.
func ExampleMain() {
	mpi.Main(func(c *mpi.Comm) error {
		fmt.Println("rank", c.Rank(), "of", c.Size())
		return nil
	})
	// Output: rank 0 of 1
}

func ExampleSend() {
	runJob(2, func(c *mpi.Comm) error {
		const readings mpi.Tag = 7
		if c.Rank() == 0 {
			return mpi.Send(c, []float64{1.5, 2.5}, 1, readings)
		}
		buf := make([]float64, 10)
		status, err := mpi.Recv(c, buf, 0, readings)
		fmt.Println(buf[:status.Count], "from rank", status.Source)
		return err
	})
	// Output: [1.5 2.5] from rank 0
}

// A receive can take a message from any rank, with any tag.
func ExampleRecv() {
	runJob(2, func(c *mpi.Comm) error {
		type particle struct{ id, charge int }
		if c.Rank() == 1 {
			return mpi.SendValue(c, particle{12, -1}, 0, 3)
		}
		buf := make([]particle, 4)
		status, err := mpi.Recv(c, buf, mpi.AnySource, mpi.AnyTag)
		fmt.Printf("%+v %+v\n", buf[0], status)
		return err
	})
	// Output: {id:12 charge:-1} {Source:1 Tag:3 Count:1}
}

func ExampleRecvAppend() {
	runJob(3, func(c *mpi.Comm) (err error) {
		if c.Rank() > 0 {
			return mpi.Send(c, []int{1, 2, 3}[:c.Rank()], 0, 0)
		}
		var all []int
		for rank := 1; rank < c.Size() && err == nil; rank++ {
			all, _, err = mpi.RecvAppend(c, all, rank, 0)
		}
		fmt.Println(all)
		return err
	})
	// Output: [1 1 2]
}

func ExampleSendObject() {
	runJob(2, func(c *mpi.Comm) error {
		if c.Rank() == 0 {
			return mpi.SendObject(c, map[string]int{"quail": 12}, 1, 0)
		}
		counts, _, err := mpi.RecvObject[map[string]int](c, 0, 0)
		fmt.Println(counts)
		return err
	})
	// Output: map[quail:12]
}

// Each rank of a ring passes its number to the right.
func ExampleSendrecv() {
	runJob(4, func(c *mpi.Comm) error {
		left, right := (c.Rank()+c.Size()-1)%c.Size(), (c.Rank()+1)%c.Size()
		token := []int{c.Rank()}
		_, err := mpi.Sendrecv(c, token, right, 0, token, left, 0)
		if c.Rank() == 0 {
			fmt.Println(token)
		}
		return err
	})
	// Output: [3]
}

func ExampleIsend() {
	runJob(4, func(c *mpi.Comm) error {
		left, right := (c.Rank()+c.Size()-1)%c.Size(), (c.Rank()+1)%c.Size()
		out, in := []int{c.Rank()}, make([]int, 1)
		send := mpi.Isend(c, out, right, 0)
		recv := mpi.Irecv(c, in, left, 0)
		// Compute here, and leave out and in alone.
		err := mpi.WaitAll(send, recv)
		if c.Rank() == 0 {
			fmt.Println(in)
		}
		return err
	})
	// Output: [3]
}

func ExampleSendInit() {
	runJob(2, func(c *mpi.Comm) (err error) {
		peer, out, in := 1-c.Rank(), []int{1}, make([]int, 1)
		send, recv := mpi.SendInit(c, out, peer, 0), mpi.RecvInit(c, in, peer, 0)
		defer send.Free()
		defer recv.Free()
		for round := 0; round < 3 && err == nil; round++ {
			err = errors.Join(mpi.StartAll(send, recv), mpi.WaitAll(send, recv))
			out[0] += in[0]
		}
		if c.Rank() == 0 {
			fmt.Println(out)
		}
		return err
	})
	// Output: [8]
}

func ExampleProbe() {
	runJob(2, func(c *mpi.Comm) error {
		if c.Rank() == 0 {
			return mpi.Send(c, make([]float32, 5), 1, 0)
		}
		status, err := mpi.Probe[float32](c, 0, 0)
		if err == nil {
			fmt.Println(status.Count, "are waiting")
			_, err = mpi.Recv(c, make([]float32, status.Count), 0, 0)
		}
		return err
	})
	// Output: 5 are waiting
}

func ExampleRequest_WaitContext() {
	runJob(1, func(c *mpi.Comm) error {
		buf := make([]byte, 100)
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Millisecond)
		defer cancel()
		_, err := mpi.Irecv(c, buf, mpi.AnySource, 0).WaitContext(ctx)
		if errors.Is(err, mpi.ErrCancelled) {
			fmt.Println("nothing came, and buf is ours again")
			return nil
		}
		return err
	})
	// Output: nothing came, and buf is ours again
}

func ExampleOpError() {
	runJob(1, func(c *mpi.Comm) error {
		err := mpi.Send(c, []int{1}, 5, 0)
		fmt.Println(errors.Is(err, mpi.ErrRank), err)
		return nil
	})
	// Output: true mpi: Send on rank 0 (peer 5, tag 0): rank 5 is not between 0 and 0
}

func ExampleAlloc() {
	runJob(2, func(c *mpi.Comm) error {
		buf, err := mpi.Alloc[float64](c, 1<<16)
		if err != nil {
			return err
		}
		buf[0] = float64(10 + c.Rank())
		if err = mpi.Bcast(c, buf, 0); c.Rank() == 1 {
			fmt.Println(buf[0])
		}
		return errors.Join(err, mpi.Free(c, buf))
	})
	// Output: 10
}

func ExampleBcastValue() {
	runJob(3, func(c *mpi.Comm) error {
		steps := 0
		if c.Rank() == 0 {
			steps = 500 // which only rank 0 knows
		}
		steps, err := mpi.BcastValue(c, steps, 0)
		if c.Rank() == 2 {
			fmt.Println(steps)
		}
		return err
	})
	// Output: 500
}

// The ranks share the strips under a quarter circle.
func ExampleAllreduceValue() {
	runJob(4, func(c *mpi.Comm) error {
		const strips = 100_000
		mine := mpi.Divide(strips, c.Size(), c.Rank())
		area := 0.0
		for i := mine.Start; i < mine.End; i++ {
			x := (float64(i) + 0.5) / strips
			area += 4 / (1 + x*x) / strips
		}
		pi, err := mpi.AllreduceValue(c, area, mpi.Sum)
		if c.Rank() == 0 {
			fmt.Printf("%.8f\n", pi)
		}
		return err
	})
	// Output: 3.14159265
}

func ExampleOpFunc() {
	gcd := mpi.OpFunc(func(a, b int) int {
		for b != 0 {
			a, b = b, a%b
		}
		return a
	})
	runJob(3, func(c *mpi.Comm) error {
		divisor, err := mpi.AllreduceValue(c, 12+6*c.Rank(), gcd)
		if c.Rank() == 0 {
			fmt.Println(divisor)
		}
		return err
	})
	// Output: 6
}

func ExampleElementwise() {
	runJob(3, func(c *mpi.Comm) error {
		x := float64(c.Rank())
		type Moments struct{ N, Sum, SumOfSquares float64 }
		mine := Moments{1, x, x * x}
		total, err := mpi.AllreduceValue(c, mine, mpi.Elementwise[Moments](mpi.Sum[float64]))
		if c.Rank() == 0 {
			fmt.Printf("%+v\n", total)
		}
		return err
	})
	// Output: {N:3 Sum:3 SumOfSquares:5}
}

// The ranks draw tickets from a counter on rank 0.
func ExampleWin() {
	runJob(4, func(c *mpi.Comm) error {
		w, err := mpi.AllocWin[int](c, 1)
		if err != nil {
			return err
		}
		if err := w.LockAll(); err != nil {
			return err
		}
		ticket, err := w.FetchAndOp(1, 0, 0, mpi.Sum)
		if ticket == c.Size()-1 {
			fmt.Println("the last ticket is", ticket)
		}
		return errors.Join(err, w.UnlockAll(), w.Free())
	})
	// Output: the last ticket is 3
}
