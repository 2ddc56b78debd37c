// Exercise takes the steps that its arguments name, in order.
package main

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/covey-mpi/covey/mpi"
)

var steps = map[string]func(c *mpi.Comm){
	"pairs": pairs, "collectives": collectives, "bulk": bulk, "ring": ring, "allreduce": allreduce,
	"alltoall": alltoall, "alltoallv": alltoallv, "pause": pause, "spin": spin, "late": late, "chatter": chatter, "spawn": spawn,
	"signals": signals, "everyone": everyone, "files": files, "fail": fail, "stay": stay,
}

func main() {
	mpi.Main(func(c *mpi.Comm) error {
		for _, name := range os.Args[1:] {
			if name == "exit7" && c.Rank() == c.Size()-1 {
				return mpi.Exit(7)
			} else if name != "exit7" {
				steps[name](c)
			}
		}
		return nil
	})
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func value[T any](v T, err error) T {
	must(err)
	return v
}

func require(ok bool, what string) {
	if !ok {
		panic("wrong data in " + what)
	}
}

func around(c *mpi.Comm, distance int) (next, previous int) {
	return (c.Rank() + distance) % c.Size(), (c.Rank() + c.Size() - distance) % c.Size()
}

// numbers differ so much in size that their sum depends on its order.
func numbers(seed, n int) []float64 {
	all := make([]float64, n)
	for i := range all {
		all[i] = math.Ldexp(1/float64(3+seed+i%97), (seed*7+i)%40)
	}
	return all
}

// pairs sends between all ranks, at the sizes of every protocol.
func pairs(c *mpi.Comm) {
	for distance := 1; distance < c.Size(); distance++ {
		next, previous := around(c, distance)
		for _, n := range []int{0, 1, 600, 4096, 4097, 140_000} {
			got := make([]float64, n)
			send := mpi.Issend(c, numbers(c.Rank(), n), next, 1)
			must(mpi.WaitAll(send, mpi.Irecv(c, got, previous, mpi.AnyTag)))
			require(slices.Equal(got, numbers(previous, n)), "pairs")
		}
	}
}

// collectives prints a digest of each collective's results on all ranks.
func collectives(c *mpi.Comm) {
	root := c.Size() - 1
	for _, n := range []int{1, 1000, 30_000} {
		one, all := numbers(c.Rank(), n), numbers(c.Rank(), n*c.Size())
		for _, call := range []struct {
			name string
			run  func(dst []float64) error
		}{
			{"bcast", func(dst []float64) error { copy(dst, all); return mpi.Bcast(c, dst, root) }},
			{"reduce", func(dst []float64) error { return mpi.Reduce(c, dst, all, mpi.Sum, root) }},
			{"allreduce", func(dst []float64) error { return mpi.Allreduce(c, dst, all, mpi.Sum) }},
			{"iallreduce", func(dst []float64) error { return mpi.WaitAll(mpi.Iallreduce(c, dst, all, mpi.Sum)) }},
			{"reduce-scatter", func(dst []float64) error { return mpi.ReduceScatterBlock(c, dst[:n], all, mpi.Sum) }},
			{"scan", func(dst []float64) error { return mpi.Scan(c, dst, all, mpi.Sum) }},
			{"exscan", func(dst []float64) error { return mpi.Exscan(c, dst, all, mpi.Sum) }},
			{"gather", func(dst []float64) error { return mpi.Gather(c, dst, one, root) }},
			{"scatter", func(dst []float64) error { return mpi.Scatter(c, dst[:n], all, root) }},
			{"allgather", func(dst []float64) error { return mpi.Allgather(c, dst, one) }},
			{"alltoall", func(dst []float64) error { return mpi.Alltoall(c, dst, all) }},
		} {
			dst := make([]float64, len(all))
			must(call.run(dst))
			sum := sha256.Sum256(value(binary.Append(nil, binary.LittleEndian, dst)))
			if sums := value(mpi.GatherValue(c, [4]byte(sum[:]), 0)); c.Rank() == 0 {
				fmt.Printf("%s %d %x\n", call.name, n, sums)
			}
		}
		must(c.Barrier())
	}
}

// bulk sends 4 MiB to the next rank, so that the bytes show which way they went.
func bulk(c *mpi.Comm) {
	next, previous := around(c, 1)
	value(mpi.Sendrecv(c, make([]byte, 4<<20), next, 0, make([]byte, 4<<20), previous, 0))
}

// ring passes a token round, so that rank 0 knows that all have come this far.
func ring(c *mpi.Comm) {
	next, previous := around(c, 1)
	if c.Rank() == 0 {
		must(mpi.Send[byte](c, nil, next, 0))
	}
	value(mpi.Recv[byte](c, nil, previous, 0))
	if c.Rank() != 0 {
		must(mpi.Send[byte](c, nil, next, 0))
	}
}

func allreduce(c *mpi.Comm) {
	require(value(mpi.AllreduceValue(c, c.Rank(), mpi.Sum)) == c.Size()*(c.Size()-1)/2, "allreduce")
}

func alltoall(c *mpi.Comm) {
	out, in := make([][2]int, c.Size()), make([][2]int, c.Size())
	for to := range out {
		out[to] = [2]int{c.Rank(), to}
	}
	must(mpi.Alltoall(c, in, out))
	for from := range in {
		require(in[from] == [2]int{from, c.Rank()}, "alltoall")
	}
}

func alltoallv(c *mpi.Comm) {
	block := func(from, to int) []int { return slices.Repeat([]int{from<<16 | to}, (from+2*to)%5) }
	out := make([][]int, c.Size())
	for to := range out {
		out[to] = block(c.Rank(), to)
	}
	in, err := mpi.Alltoallv(c, nil, out)
	must(err)
	for from := range in {
		require(slices.Equal(in[from], block(from, c.Rank())), "alltoallv")
	}
}

// everyone sends two messages to every rank at once, and checks their order.
func everyone(c *mpi.Comm) {
	var requests []mpi.Request
	got := make([][2]int, 2*c.Size())
	for i := range got {
		peer, round := i%c.Size(), i/c.Size()
		requests = append(requests, mpi.Isend(c, [][2]int{{c.Rank(), round}}, peer, 2), mpi.Irecv(c, got[i:i+1], peer, 2))
	}
	must(mpi.WaitAll(requests...))
	for i := range got {
		require(got[i] == [2]int{i % c.Size(), i / c.Size()}, "everyone")
	}
}

// files opens a few files, and keeps them.
func files(*mpi.Comm) {
	for range 4 {
		value(syscall.Open(os.DevNull, syscall.O_RDONLY, 0))
	}
}

// pause says "ready", and keeps all ranks waiting until its input ends or has a line.
// fail has the last rank panic, and the others say what their waits gave.
func fail(c *mpi.Comm) {
	if c.Rank() == c.Size()-1 {
		panic("the disk is on fire")
	}
	_, _, err := mpi.RecvValue[int](c, mpi.AnySource, 0)
	time.Sleep(100 * time.Millisecond)
	fmt.Println("unwound:", err)
}

// stay keeps rank 2 from ending.
func stay(c *mpi.Comm) {
	if c.Rank() == 2 {
		time.Sleep(time.Hour)
	}
}

func pause(c *mpi.Comm) {
	if ring(c); c.Rank() == 0 {
		fmt.Println("ready")
		bufio.NewScanner(os.Stdin).Scan()
	}
	ring(c)
}

// spin says "ready", and communicates until the job is ended.
func spin(c *mpi.Comm) {
	if allreduce(c); c.Rank() == 0 {
		fmt.Println("ready")
	}
	for {
		allreduce(c)
		time.Sleep(10 * time.Millisecond)
	}
}

// signals says "ready", and then reports each SIGUSR1 until a second after SIGUSR2.
func signals(c *mpi.Comm) {
	first, second := make(chan os.Signal, 8), make(chan os.Signal, 1)
	signal.Notify(first, syscall.SIGUSR1)
	signal.Notify(second, syscall.SIGUSR2)
	if allreduce(c); c.Rank() == 0 {
		fmt.Println("ready")
	}
	for end := make(<-chan time.Time); ; {
		select {
		case <-first:
			fmt.Println("got one")
		case <-second:
			end = time.After(time.Second)
		case <-end:
			return
		}
	}
}

// late has the last rank make its first call to one that is finalising.
func late(c *mpi.Comm) {
	if last := c.Size() - 1; c.Rank() == last {
		time.Sleep(500 * time.Millisecond)
		send := mpi.Issend(c, []int{1}, last-1, 0)
		must(send.Cancel())
		require(errors.Is(mpi.WaitAll(send), mpi.ErrCancelled), "a cancelled send")
		fmt.Println("cancelled")
	}
}

func chatter(c *mpi.Comm) {
	out := bufio.NewWriter(os.Stdout)
	for line := range 2000 {
		fmt.Fprintln(out, c.Rank(), line)
	}
	must(out.Flush())
	must(c.Barrier())
}

// spawn starts two more ranks on node2, and has all ranks talk.
func spawn(c *mpi.Comm) {
	other := c.Parent()
	if other == nil {
		other = value(c.Spawn(0, mpi.Program{Args: []string{"spawn"}, Ranks: 2, Hosts: "node2"}))
	}
	pairs(value(other.Merge(c.Parent() != nil)))
	must(other.Disconnect())
}
