package mpi_test

import (
	"fmt"
	"log"

	"github.com/covey-mpi/covey/mpi"
)

func ExampleArray() {
	cells := []int{
		11, 12, 13,
		21, 22, 23,
	}
	column, err := mpi.Array[int]{2, 3}.Column(1).Of(cells)
	if err != nil {
		log.Fatal(err)
	}
	column.Unpack([]int{-1, -2})
	fmt.Println(cells)
	// Output: [11 -1 13 21 -2 23]
}

func ExampleOwner() {
	fmt.Println(mpi.Owner(10, 3, 3), mpi.Owner(10, 3, 4))
	// Output: 0 1
}

func ExampleDivide() {
	for rank := range 3 {
		fmt.Println(mpi.Divide(10, 3, rank))
	}
	// Output:
	// {0 4}
	// {4 7}
	// {7 10}
}

// Each rank of a ring sends its last column into the first column of the next.
func ExampleView_Sendrecv() {
	runJob(3, func(c *mpi.Comm) error {
		const rows, cols = 100, 50
		grid, cells := mpi.Array[float64]{rows, cols}, make([]float64, rows*cols)
		edge, err := grid.Column(cols - 1).Of(cells)
		if err != nil {
			return err
		}
		halo, err := grid.Column(0).Of(cells)
		if err != nil {
			return err
		}
		east, west := (c.Rank()+1)%c.Size(), (c.Rank()+c.Size()-1)%c.Size()
		cells[cols-1] = float64(c.Rank())
		if _, err = edge.Sendrecv(c, east, 0, halo, west, 0); c.Rank() == 0 {
			fmt.Println(cells[0])
		}
		return err
	})
	// Output: 2
}

// Each rank writes its columns of a matrix.
func ExampleWriteAll() {
	mpi.Main(func(c *mpi.Comm) error {
		const n = 1000
		cols := mpi.Divide(n, c.Size(), c.Rank())
		mine := make([]float64, n*cols.Len())

		f, err := mpi.CreateFile(c, "matrix")
		if err != nil {
			return err
		}
		defer f.Close()
		if err := mpi.WriteAll(f, mine, 0, mpi.Array[float64]{n, n}.Block(mpi.Range{End: n}, cols)); err != nil {
			return err
		}
		return f.Commit()
	})
}
