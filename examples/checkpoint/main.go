// Checkpoint lets heat spread over a square plate. It saves its state when it
// gets SIGUSR1, and goes on from the saved state when it is started again, with
// any number of ranks.
//
//	covey run -n 4 ./examples/checkpoint &
//	kill -USR1 $!
//	covey run -n 3 ./examples/checkpoint
package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"syscall"

	"github.com/covey-mpi/covey/mpi"
)

func main() {
	name := flag.String("file", "plate.checkpoint", "where the state is saved")
	side := flag.Int("side", 512, "cells along each side of the plate")
	steps := flag.Int("steps", 100_000, "the step at which to stop")
	flag.Parse()
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGUSR1)

	mpi.Main(func(c *mpi.Comm) error {
		if *side < c.Size() {
			return fmt.Errorf("%d rows are too few for %d ranks", *side, c.Size())
		}
		p := newPlate(c, *side)
		if err := p.load(*name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		p.announce("starting")
		for p.Step < *steps {
			// Ranks hear a signal at different steps, so they agree on when to stop.
			stop, err := mpi.AllreduceValue(c, len(signals) > 0, mpi.LogicalOr)
			if err != nil {
				return err
			}
			if stop {
				break
			}
			if err := p.advance(); err != nil {
				return err
			}
		}
		if err := p.save(*name); err != nil {
			return err
		}
		p.announce("saved")
		return nil
	})
}

// A header starts the file. The cells follow it.
type header struct{ Side, Step int }

const headerBytes = 16

// A plate is this rank's rows, between two rows that are its neighbours' or the border.
type plate struct {
	header
	c           *mpi.Comm
	rows        mpi.Range
	cells, next []float64
}

func newPlate(c *mpi.Comm, side int) *plate {
	p := &plate{header: header{Side: side}, c: c, rows: mpi.Divide(side, c.Size(), c.Rank())}
	p.cells, p.next = make([]float64, (p.rows.Len()+2)*side), make([]float64, (p.rows.Len()+2)*side)
	for i := 0; c.Rank() == 0 && i < side; i++ {
		p.cells[i], p.next[i] = 100, 100 // the top border is hot
	}
	return p
}

func (p *plate) row(i int) []float64 { return p.cells[i*p.Side:][:p.Side] }

func (p *plate) own() []float64 { return p.cells[p.Side:][:p.rows.Len()*p.Side] }

func (p *plate) place() mpi.Layout[float64] { return mpi.Array[float64]{p.Side, p.Side}.Block(p.rows) }

func (p *plate) announce(what string) {
	if p.c.Rank() == 0 {
		fmt.Println(what, "at step", p.Step)
	}
}

func (p *plate) save(name string) error {
	f, err := mpi.CreateFile(p.c, name)
	if err != nil {
		return err
	}
	// Commit reports any write that has failed, on all ranks, and then keeps the old file.
	if p.c.Rank() == 0 {
		_ = mpi.WriteAt(f, []header{p.header}, 0)
	}
	_ = mpi.WriteAll(f, p.own(), headerBytes, p.place())
	return f.Commit()
}

func (p *plate) load(name string) error {
	f, err := mpi.OpenFile(p.c, name, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer f.Close()
	saved := make([]header, 1)
	if err := mpi.ReadAt(f, saved, 0); err != nil {
		return err
	}
	if saved[0].Side != p.Side {
		return fmt.Errorf("%s holds a plate of side %d, not %d", name, saved[0].Side, p.Side)
	}
	p.header = saved[0]
	return mpi.ReadAll(f, p.own(), headerBytes, p.place())
}

// advance makes each cell the mean of its four neighbours.
func (p *plate) advance() error {
	up, down, last := p.c.Rank()-1, p.c.Rank()+1, p.rows.Len()
	if up < 0 {
		up = mpi.ProcNull
	}
	if down == p.c.Size() {
		down = mpi.ProcNull
	}
	err := mpi.WaitAll(
		mpi.Irecv(p.c, p.row(0), up, 0), mpi.Irecv(p.c, p.row(last+1), down, 0),
		mpi.Isend(p.c, p.row(1), up, 0), mpi.Isend(p.c, p.row(last), down, 0))
	for i := 1; i <= last; i++ {
		above, here, below, next := p.row(i-1), p.row(i), p.row(i+1), p.next[i*p.Side:]
		for j := 1; j < p.Side-1; j++ {
			next[j] = (above[j] + below[j] + here[j-1] + here[j+1]) / 4
		}
	}
	p.cells, p.next, p.Step = p.next, p.cells, p.Step+1
	return err
}
