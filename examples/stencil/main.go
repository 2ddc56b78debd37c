// Stencil lets heat spread through a cube whose faces are held at zero. It saves a
// checkpoint as it goes, from which any number of ranks can go on. On SIGUSR1,
// which batch systems can send before the time is up, it saves and stops.
//
//	covey run -n 8 ./examples/stencil -steps 500
//	covey run -n 3 ./examples/stencil -steps 1000
package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/covey-mpi/covey/mpi"
)

func main() {
	name := flag.String("file", "cube.checkpoint", "where the state is saved")
	side := flag.Int("side", 64, "cells along each side of the cube")
	steps := flag.Int("steps", 1000, "the step at which to stop")
	flag.Parse()
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGUSR1)
	mpi.Main(func(c *mpi.Comm) error {
		hottest, err := simulate(c, *name, *side, *steps, stop)
		if err == nil && c.Rank() == 0 {
			fmt.Printf("the hottest cell is at %.4f\n", hottest)
		}
		return err
	})
}

const saveEvery = 100

// simulate goes on from the checkpoint, if there is one, and returns the highest temperature.
func simulate(c *mpi.Comm, name string, side, steps int, stop <-chan os.Signal) (float64, error) {
	b, err := newBlock(c, side)
	if err != nil {
		return 0, err
	}
	if err := b.load(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	b.announce("starting")
	for b.step < steps {
		// Ranks hear a signal at different steps, so they agree on when to stop.
		stopping, err := mpi.AllreduceValue(c, len(stop) > 0, mpi.LogicalOr)
		if err != nil {
			return 0, err
		}
		if stopping {
			steps = b.step + 1
		}
		if err = b.advance(); err == nil && (b.step%saveEvery == 0 || b.step == steps) {
			err = b.save(name)
		}
		if err != nil {
			return 0, err
		}
	}
	b.announce("stopping")
	own := make([]float64, b.now.own.Len())
	b.now.own.Pack(own)
	return mpi.AllreduceValue(c, slices.Max(own), mpi.Max)
}

// A header starts the file. The cells follow it.
type header struct{ side, step int }

const headerBytes = 16

// A block is one rank's part of the cube.
type block struct {
	header
	grid      *mpi.Comm
	shape     mpi.Array[float64]  // with the halo
	place     mpi.Layout[float64] // in the whole cube
	now, next field
}

type field struct {
	cells         []float64
	own           mpi.View[float64]
	ghosts, edges []mpi.View[float64]
}

func newBlock(c *mpi.Comm, side int) (*block, error) {
	grid, err := c.CartCreate([]int{0, 0, 0}, nil)
	if err != nil {
		return nil, err
	}
	mine, err := grid.CartDivide(side, side, side)
	if err != nil {
		return nil, err
	}
	shape := mpi.Array[float64]{mine[0].Len() + 2, mine[1].Len() + 2, mine[2].Len() + 2}
	b := &block{header: header{side: side}, grid: grid, shape: shape, place: mpi.Array[float64]{side, side, side}.Block(mine...)}
	for _, f := range []*field{&b.now, &b.next} {
		f.cells = make([]float64, shape[0]*shape[1]*shape[2])
		if f.ghosts, f.edges, err = shape.Halo(f.cells, 1); err != nil {
			return nil, err
		}
		if f.own, err = shape.Interior(1).Of(f.cells); err != nil {
			return nil, err
		}
	}
	b.now.own.Unpack(slices.Repeat([]float64{100}, b.place.Len()))
	return b, nil
}

// advance makes each cell the mean of itself and its six neighbours.
func (b *block) advance() error {
	if err := mpi.NeighborAlltoallw(b.grid, b.now.ghosts, b.now.edges); err != nil {
		return err
	}
	u, row, plane := b.now.cells, b.shape[2], b.shape[1]*b.shape[2]
	for z := 1; z < b.shape[0]-1; z++ {
		for y := 1; y < b.shape[1]-1; y++ {
			start := z*plane + y*row
			for i := start + 1; i < start+row-1; i++ {
				b.next.cells[i] = (u[i] + u[i-1] + u[i+1] + u[i-row] + u[i+row] + u[i-plane] + u[i+plane]) / 7
			}
		}
	}
	b.now, b.next, b.step = b.next, b.now, b.step+1
	return nil
}

func (b *block) announce(what string) {
	if b.grid.Rank() == 0 {
		fmt.Println(what, "at step", b.step)
	}
}

func (b *block) save(name string) error {
	f, err := mpi.CreateFile(b.grid, name)
	if err != nil {
		return err
	}
	if b.grid.Rank() == 0 {
		err = mpi.WriteAt(f, []header{b.header}, 0)
	}
	return errors.Join(err, b.now.own.WriteAll(f, headerBytes, b.place), f.Commit())
}

func (b *block) load(name string) error {
	f, err := mpi.OpenFile(b.grid, name, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer f.Close()
	saved := make([]header, 1)
	if err := mpi.ReadAt(f, saved, 0); err != nil {
		return err
	}
	if saved[0].side != b.side {
		return fmt.Errorf("%s holds a cube of side %d, not %d", name, saved[0].side, b.side)
	}
	b.header = saved[0]
	return b.now.own.ReadAll(f, headerBytes, b.place)
}
