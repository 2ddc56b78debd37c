package main

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/covey-mpi/covey/mpi"
)

var wrong = map[string]program{
	// hangs bothReceive: -n 2
	// > no progress: every rank waits
	// > rank 0: Recv at @a waits for a message from rank 1 with tag 7 on MPI_COMM_WORLD
	// > rank 1: Recv at @a waits for a message from rank 0 with tag 7 on MPI_COMM_WORLD
	// hangs bothReceive: HOSTS a,b
	// > rank 1: Recv at @a waits for a message from rank 0 with tag 7
	// fails bothReceive: -n 2 STRICT
	// > no progress for 200ms, so the job is ended rank 0: Recv at @a
	"bothReceive": func(c *mpi.Comm, _, other int) error {
		mpi.Recv(c, one(), other, 7) // @a
		return mpi.Send(c, one(), other, 7)
	},

	// hangs ring: -n 32
	// > ranks 0-31: Recv at @a waits for a message from rank (r-1) mod 32 with tag r on MPI_COMM_WORLD A thread
	"ring": func(c *mpi.Comm, me, _ int) error {
		mpi.Recv(c, one(), (me+c.Size()-1)%c.Size(), mpi.Tag(me)) // @a
		return nil
	},

	// hangs alone:
	// > rank 0: Recv at @a waits for a message from any rank with any tag
	"alone": func(c *mpi.Comm, _, _ int) error {
		return errOf(mpi.Recv(c, one(), mpi.AnySource, mpi.AnyTag)) // @a
	},

	// fails wrongTag: -n 2
	// > Recv on rank 1 (peer 0, tag 2): the call needs rank 0 of the job, which has finished, and has left a message with tag 1 called at @b
	// fails wrongTag: HOSTS a,b
	// > has left a message with tag 1
	// fails wrongTag: -n 2 STRICT
	// > has not received a message from rank 0 with tag 1 on MPI_COMM_WORLD, sent by Send at @a
	"wrongTag": func(c *mpi.Comm, me, other int) error {
		if me == 0 {
			return mpi.Send(c, one(), other, 1) // @a
		}
		return errOf(mpi.Recv(c, one(), other, 2)) // @b
	},

	// fails wrongCommunicator: -n 2
	// > has left a message with tag 1 on another communicator
	// fails wrongCommunicator: -n 2 STRICT
	// > waits for a message from rank 0 with tag 1 on solver
	"wrongCommunicator": func(c *mpi.Comm, me, other int) error {
		solver := must(c.Dup())
		solver.SetName("solver")
		if me == 0 {
			for tag := range mpi.Tag(4) {
				mpi.Send(c, one(), other, 4-tag)
			}
			return nil
		}
		return errOf(mpi.Recv(solver, one(), other, 1))
	},

	// fails skippedBarrier: -n 4
	// > needs rank 3
	// > which has finished called at @a
	// fails skippedBarrier: HOSTS a:2,b:2
	// > which has finished called at @a
	"skippedBarrier": func(c *mpi.Comm, me, _ int) error {
		if me == 3 {
			return nil
		}
		return c.Barrier() // @a
	},

	// hangs sendAfterCollective: -n 2
	// > rank 0: AllreduceValue at @a waits for a collective on MPI_COMM_WORLD, which lacks rank 1
	// > rank 1: Probe at @b waits for a message from rank 0 with tag 3
	"sendAfterCollective": func(c *mpi.Comm, me, other int) error {
		if me == 1 {
			mpi.Probe[int](c, other, 3) // @b
		}
		mpi.AllreduceValue(c, 1, mpi.Sum) // @a
		return mpi.Send(c, one(), other, 3)
	},

	// fails noSender: -n 3
	// > deadlock: no rank can go on rank 0: Recv at @a waits for a message from any rank with tag 0 on MPI_COMM_WORLD ranks 1-2: finalised
	"noSender": func(c *mpi.Comm, me, _ int) error {
		if me == 0 {
			return errOf(mpi.Recv(c, one(), mpi.AnySource, 0)) // @a
		}
		return nil
	},

	// The others have finalised, but a timer can cancel the wait, so the job must not be ended.
	// hangs timerCancels: -n 2
	// > rank 1: finalised
	"timerCancels": func(c *mpi.Comm, me, _ int) error {
		if me == 0 {
			result := mpi.Irecv(c, one(), mpi.AnySource, 0)
			time.AfterFunc(time.Hour, func() { result.Cancel() })
			result.Wait()
		}
		return nil
	},

	// hangs bothSendLarge: -n 2
	// > rank 0: Send at @a waits to send to rank 1 with tag 0 on MPI_COMM_WORLD has not received a message from rank 1
	"bothSendLarge": func(c *mpi.Comm, _, other int) error {
		return mpi.Send(c, make([]byte, 8<<20), other, 0) // @a
	},

	// passes bothSendSmall: -n 2
	// fails bothSendSmall: -n 2 STRICT
	// > rank 0: Send at @a waits to send to rank 1
	// > In check mode a send waits for its receive
	"bothSendSmall": func(c *mpi.Comm, _, other int) error {
		mpi.Send(c, []byte{1}, other, 0) // @a
		return errOf(mpi.Recv(c, []byte{0}, other, 0))
	},

	// fails waitAll: -n 2 STRICT
	// > rank 0: WaitAll at @c waits for a message from rank 1 with tag 1 on MPI_COMM_WORLD, started by Irecv at @a
	// > has a request for a message from rank 1 with tag 2 on MPI_COMM_WORLD, started by Irecv at @b
	"waitAll": func(c *mpi.Comm, _, other int) error {
		first := mpi.Irecv(c, one(), other, 1)  // @a
		second := mpi.Irecv(c, one(), other, 2) // @b
		return mpi.WaitAll(first, second)       // @c
	},

	// fails doneChannel: -n 2 STRICT
	// > rank 0: Request.Done waits for a message from rank 1 with tag 1 on MPI_COMM_WORLD, started by Irecv at @a
	"doneChannel": func(c *mpi.Comm, _, other int) error {
		<-mpi.Irecv(c, one(), other, 1).Done() // @a
		return nil
	},

	// fails timerIsOver: -n 2 STRICT
	// > so the job is ended
	// fails timerIsOver: HOSTS a,b STRICT
	// > so the job is ended
	"timerIsOver": func(c *mpi.Comm, _, other int) error {
		ctx, stop := context.WithTimeout(context.Background(), 500*time.Millisecond)
		defer stop()
		select {
		case <-mpi.Irecv(c, one(), other, 0).Done():
		case <-ctx.Done():
		}
		select {
		case <-mpi.Irecv(c, one(), other, 0).Done():
		case <-make(chan int):
		}
		return nil
	},

	// fails goroutines: -n 2 STRICT
	// > so the job is ended
	// hangs goroutines: -n 2
	// > Recv at @a waits for a message from rank 1 with tag 0
	// > Recv at @a waits for a message from rank 1 with tag 2
	"goroutines": func(c *mpi.Comm, _, other int) error {
		var all sync.WaitGroup
		for tag := range mpi.Tag(3) {
			all.Go(func() { mpi.Recv(c, one(), other, tag) }) // @a
		}
		all.Wait()
		return nil
	},

	// fails missedFence: -n 2 STRICT
	// > rank 0: Win.Fence at @a waits for a collective, which lacks rank 1
	// > rank 1: Barrier at @b
	"missedFence": func(c *mpi.Comm, me, _ int) error {
		w := must(mpi.AllocWin[int](c, 1))
		if me == 0 {
			w.Fence() // @a
		}
		return c.Barrier() // @b
	},

	// fails loneSync: -n 2
	// > Sync on rank 0: the call needs rank 1 of the job, which has finished called at @a
	"loneSync": func(c *mpi.Comm, me, _ int) error {
		f := must(mpi.OpenFile(c, filepath.Join(os.Args[2], "data"), os.O_CREATE|os.O_RDWR))
		if me == 0 {
			return f.Sync() // @a
		}
		return nil
	},

	// fails differentCollectives: -n 4 STRICT
	// > rank 2 called Barrier
	// > rank 2 is in Barrier at @a
	// > is in Bcast at @b
	"differentCollectives": func(c *mpi.Comm, me, _ int) error {
		if me == 2 {
			return c.Barrier() // @a
		}
		return mpi.Bcast(c, one(), 0) // @b
	},

	// fails differentRoots: -n 2 STRICT
	// > with root 0
	// > with root 1
	// > rank 0 is in Bcast at @a
	// > rank 1 is in Bcast at @a
	"differentRoots": func(c *mpi.Comm, me, _ int) error {
		return mpi.Bcast(c, one(), me) // @a
	},

	// fails differentOperations: HOSTS a,b STRICT
	// > rank 0 is in AllreduceValue at @a
	// > rank 1 is in AllreduceValue at @b
	"differentOperations": func(c *mpi.Comm, me, _ int) error {
		if me == 0 {
			return errOf(mpi.AllreduceValue(c, 1, mpi.Sum)) // @a
		}
		return errOf(mpi.AllreduceValue(c, 1, mpi.Max)) // @b
	},

	// passes bcastDoesNotWait: -n 2
	// fails bcastDoesNotWait: -n 2 STRICT
	// > rank 0: Bcast at @a waits for a collective on MPI_COMM_WORLD, which lacks rank 1
	"bcastDoesNotWait": func(c *mpi.Comm, me, other int) error {
		if me == 0 {
			mpi.Bcast(c, one(), 0) // @a
			return mpi.Send(c, one(), other, 0)
		}
		mpi.Recv(c, one(), other, 0)
		return mpi.Bcast(c, one(), 0)
	},

	// fails wrongType: -n 2 STRICT
	// > the message holds float64, but the buffer holds int64
	// > sent by rank 0 in Send at @a received by rank 1 in Recv at @b
	"wrongType": func(c *mpi.Comm, me, other int) error {
		if me == 0 {
			return mpi.Send(c, []float64{1}, other, 0) // @a
		}
		return errOf(mpi.Recv(c, one(), other, 0)) // @b
	},

	// passes changedInFlight: -n 2
	// fails changedInFlight: -n 2 STRICT
	// > the buffer of Isend at @a was changed before its request was complete
	"changedInFlight": func(c *mpi.Comm, me, other int) error {
		if me == 1 {
			return errOf(mpi.Recv(c, one(), other, 0))
		}
		data := one()
		sending := mpi.Isend(c, data, other, 0) // @a
		data[0]++
		sending.Wait() // Its error is ignored, and must not be lost.
		return nil
	},

	// fails changedInCollective: -n 2 STRICT
	// > the buffer of Iallreduce at @a was changed before its request was complete
	"changedInCollective": func(c *mpi.Comm, _, _ int) error {
		data := one()
		summing := mpi.Iallreduce(c, one(), data, mpi.Sum) // @a
		data[0]++
		return errOf(summing.Wait())
	},

	// The diagnoses must not keep Go's own from working.
	// fails channelDeadlock:
	// > all goroutines are asleep
	"channelDeadlock": func(*mpi.Comm, int, int) error { select {} },

	// fails overlappingReceives: -n 2 STRICT
	// > the buffer of Irecv at @b overlaps that of Irecv at @a
	"overlappingReceives": func(c *mpi.Comm, _, other int) error {
		data := make([]int, 3)
		first := mpi.Irecv(c, data[:2], other, 0)  // @a
		second := mpi.Irecv(c, data[1:], other, 0) // @b
		mpi.Send(c, one(), other, 0)
		mpi.Send(c, one(), other, 0)
		return mpi.WaitAll(first, second)
	},

	// fails outsideEpoch: -n 2 STRICT
	// > is outside an epoch: no fence, lock or start allows it called at @a
	"outsideEpoch": func(c *mpi.Comm, _, other int) error {
		return must(mpi.AllocWin[int](c, 1)).Put(one(), other, 0) // @a
	},

	// passes forgottenRequests: -n 2
	// fails forgottenRequests: -n 2 STRICT
	// > rank 0: the request of Isend at @a was never completed by a wait or test (3 times)
	"forgottenRequests": func(c *mpi.Comm, me, other int) error {
		for range 3 {
			if me == 0 {
				mpi.Isend(c, one(), other, 0) // @a
			} else {
				mpi.Recv(c, one(), other, 0)
			}
		}
		return nil
	},

	// fails forgottenMessage: -n 2 STRICT
	// > rank 1: the message with tag 9 that rank 0 sent in Bsend at @a was never received
	"forgottenMessage": func(c *mpi.Comm, me, other int) error {
		if me == 0 {
			return mpi.Bsend(c, one(), other, 9) // @a
		}
		return nil
	},

	// See TestATimeoutShowsWhatTheRanksWereDoing.
	"tooSlow": func(c *mpi.Comm, me, _ int) error {
		if me == 0 {
			time.Sleep(time.Hour)
		}
		return c.Barrier()
	},
}
