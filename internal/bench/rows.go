package bench

import (
	"errors"
	"sync"

	"github.com/covey-mpi/covey/mpi"
)

// Names lists the rows. Those that end in "-fresh" rewrite the payload before each
// send and read it after each receive, as an application does.
var Names = []string{
	"pingpong", "pingpong-fresh", "stream", "allreduce", "allreduce-fresh", "bcast", "allgather", "alltoall",
	"barrier", "strided", "match", "threads", "select", "fetch-add", "get", "put",
}

const (
	streamWindow     = 64 // messages in flight
	threads          = 4
	streamsPerThread = 32
	matchDepth       = 8192
	columnStride     = 4
)

// messageRows times all but the one-sided rows.
func (s *suite) messageRows() error {
	var rows []row
	add := func(name string, n int, call func() error, per, last, expect int) {
		rows = append(rows, row{name, n, call, per, last, float64(expect)})
	}
	fromPeer, toOne, total, lastRoot := 0, 0, s.size*(s.size+1)/2, s.size
	if s.rank < 2 {
		fromPeer, toOne = s.peer+1, s.rank
	}
	if s.rank == s.size-1 {
		lastRoot--
	}
	for _, n := range []int{1, 128, 1024, 8192, 131072, 2097152} {
		out, in, fresh := s.out[:n], s.in[:n], n >= 1024
		add("pingpong", n, func() error { return s.pingpong(out, in) }, 2, n-1, fromPeer)
		if fresh {
			add("pingpong-fresh", n, func() error { return s.pingpongFresh(out, in) }, 2, n-1, fromPeer)
		}
		if n*streamWindow <= bufferLength {
			add("stream", n, func() error { return s.stream(n, 0, s.in) }, streamWindow, n*streamWindow-1, toOne)
		}
		add("allreduce", n, func() error { return mpi.Allreduce(s.c, in, out, mpi.Sum) }, 1, n-1, total)
		if fresh {
			add("allreduce-fresh", n, func() error { return s.allreduceFresh(out, in) }, 1, n-1, total)
		}
		add("bcast", n, func() error { return s.bcast(out, in) }, s.size, n-1, lastRoot)
		if all := n * s.size; all <= bufferLength {
			add("allgather", n, func() error { return mpi.Allgather(s.c, s.in[:all], out) }, 1, all-1, s.size)
			add("alltoall", n, func() error { return mpi.Alltoall(s.c, s.in[:all], s.out[:all]) }, 1, all-1, s.size)
		}
	}
	add("barrier", 0, s.c.Barrier, 1, 0, 0)
	for _, n := range []int{512, 32768} {
		column := mpi.Strided[float64](n, 1, columnStride)
		out, outErr := column.Of(s.out)
		in, inErr := column.Of(s.in)
		if err := errors.Join(outErr, inErr); err != nil {
			return err
		}
		add("strided", n, func() error { return s.strided(out, in) }, 2, columnStride*(n-1), fromPeer)
	}
	receives := make([]mpi.Request, matchDepth)
	add("match", matchDepth, func() error { return s.match(receives) }, matchDepth, matchDepth-1, toOne)
	if s.named("threads") {
		add("threads", 1, s.threads, threads*streamsPerThread*streamWindow, streamWindow-1, toOne)
	}
	if s.named("select") {
		add("select", 1, s.selecting, 2, 0, fromPeer)
	}
	return s.measure(rows...)
}

func (s *suite) pingpong(out, in []float64) (err error) {
	if s.rank == 0 {
		err = mpi.Send(s.c, out, s.peer, 0)
	}
	if s.rank < 2 && err == nil {
		_, err = mpi.Recv(s.c, in, s.peer, 0)
	}
	if s.rank == 1 && err == nil {
		err = mpi.Send(s.c, out, s.peer, 0)
	}
	return err
}

// selecting is a ping-pong in which each rank waits in a select, beside another channel.
func (s *suite) selecting() (err error) {
	for turn := 0; turn < 2 && s.rank < 2 && err == nil; turn++ {
		if s.rank == turn {
			err = mpi.Send(s.c, s.out[:1], s.peer, 0)
			continue
		}
		request := mpi.Irecv(s.c, s.in[:1], s.peer, 0)
		select {
		case <-request.Done():
		case <-never:
		}
		_, err = request.Wait()
	}
	return err
}

var never = make(chan struct{})

func (s *suite) strided(out, in mpi.View[float64]) (err error) {
	if s.rank == 0 {
		err = out.Send(s.c, s.peer, 0)
	}
	if s.rank < 2 && err == nil {
		_, err = in.Recv(s.c, s.peer, 0)
	}
	if s.rank == 1 && err == nil {
		err = out.Send(s.c, s.peer, 0)
	}
	return err
}

func fill(data []float64, value float64) {
	for i := range data {
		data[i] = value
	}
}

// read touches each cache line.
func (s *suite) read(data []float64) {
	sum := 0.0
	for i := 0; i < len(data); i += 8 {
		sum += data[i]
	}
	s.sink = sum
}

func (s *suite) pingpongFresh(out, in []float64) (err error) {
	for turn := 0; turn < 2 && s.rank < 2 && err == nil; turn++ {
		if s.rank == turn {
			fill(out, float64(s.rank+1))
			err = mpi.Send(s.c, out, s.peer, 0)
		} else {
			_, err = mpi.Recv(s.c, in, s.peer, 0)
			s.read(in)
		}
	}
	return err
}

func (s *suite) allreduceFresh(out, in []float64) error {
	fill(out, float64(s.rank+1))
	err := mpi.Allreduce(s.c, in, out, mpi.Sum)
	s.read(in)
	return err
}

func (s *suite) stream(n int, tag mpi.Tag, dst []float64) error {
	if s.rank > 1 {
		return nil
	}
	var requests [streamWindow]mpi.Request
	for i := range requests {
		if s.rank == 0 {
			requests[i] = mpi.Isend(s.c, s.out[i*n:][:n], s.peer, tag)
		} else {
			requests[i] = mpi.Irecv(s.c, dst[i*n:][:n], s.peer, tag)
		}
	}
	if err := mpi.WaitAll(requests[:]...); err != nil {
		return err
	}
	if s.rank == 1 {
		return mpi.Send(s.c, s.out[:1], s.peer, tag)
	}
	_, err := mpi.Recv(s.c, dst[:1], s.peer, tag)
	return err
}

func (s *suite) threads() error {
	var workers sync.WaitGroup
	var errs [threads]error
	for id := range threads {
		workers.Go(func() {
			var err error
			for i := 0; i < streamsPerThread && err == nil; i++ {
				err = s.stream(1, mpi.Tag(id), s.in[id*1024:])
			}
			errs[id] = err
		})
	}
	workers.Wait()
	return errors.Join(errs[:]...)
}

// match posts many receives, whose messages arrive in the opposite order.
func (s *suite) match(receives []mpi.Request) error {
	for i := 0; i < len(receives) && s.rank == 1; i++ {
		receives[i] = mpi.Irecv(s.c, s.in[i:i+1], s.peer, mpi.Tag(i))
	}
	err := s.c.Barrier()
	for i := len(receives) - 1; i >= 0 && s.rank == 0 && err == nil; i-- {
		err = mpi.Send(s.c, s.out[:1], s.peer, mpi.Tag(i))
	}
	if s.rank == 1 && err == nil {
		err = mpi.WaitAll(receives...)
	}
	return err
}

// bcast makes every rank the root once, so that no rank can run ahead.
func (s *suite) bcast(out, in []float64) (err error) {
	for root := 0; root < s.size && err == nil; root++ {
		data := in
		if s.rank == root {
			data = out
		}
		err = mpi.Bcast(s.c, data, root)
	}
	return err
}
