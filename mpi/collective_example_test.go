package mpi_test

import (
	"fmt"
	"sync"

	"github.com/covey-mpi/covey/internal/job"
	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/mpi"
)

// runJob stands in for mpi.Main under "covey run -n ranks".
func runJob(ranks int, run func(c *mpi.Comm) error) {
	var all sync.WaitGroup
	for _, j := range job.InProcess(ranks, settings.Default()) {
		all.Go(func() {
			if err := run(mpi.WorldOf(j.Engine)); err != nil {
				panic(err)
			}
			if err := j.Finalize(); err != nil {
				panic(err)
			}
		})
	}
	all.Wait()
}

func ExampleAllreduce() {
	runJob(4, func(c *mpi.Comm) error {
		histogram := make([]int, 3)
		histogram[c.Rank()%3]++
		err := mpi.Allreduce(c, histogram, histogram, mpi.Sum) // in place
		if c.Rank() == 0 {
			fmt.Println(histogram)
		}
		return err
	})
	// Output: [2 1 1]
}

// Each rank finds where its rows start among all the rows.
func ExampleExscanValue() {
	runJob(4, func(c *mpi.Comm) error {
		rows := 10 + c.Rank()
		first, err := mpi.ExscanValue(c, rows, mpi.Sum)
		if c.Rank() == 3 {
			fmt.Println("rows", first, "to", first+rows-1)
		}
		return err
	})
	// Output: rows 33 to 45
}

// Each number goes to the rank that owns it. No rank knows how many it will get.
func ExampleAlltoallv() {
	runJob(3, func(c *mpi.Comm) error {
		outgoing := make([][]int, c.Size())
		for _, n := range [][]int{{3, 4}, {7, 1, 9}, {}}[c.Rank()] {
			outgoing[n%c.Size()] = append(outgoing[n%c.Size()], n)
		}
		incoming, err := mpi.Alltoallv(c, nil, outgoing)
		if c.Rank() == 1 {
			fmt.Println(incoming)
		}
		return err
	})
	// Output: [[4] [7 1] []]
}

func ExampleGatherObject() {
	runJob(3, func(c *mpi.Comm) error {
		reports, err := mpi.GatherObject(c, map[string]int{"steps": 100 * c.Rank()}, 0)
		if c.Rank() == 0 {
			fmt.Println(reports)
		}
		return err
	})
	// Output: [map[steps:0] map[steps:100] map[steps:200]]
}

func ExampleComm_Split() {
	runJob(6, func(c *mpi.Comm) error {
		half, err := c.Split(c.Rank()%2, 0)
		if err != nil {
			return err
		}
		members, err := mpi.AllgatherValue(half, c.Rank())
		if err != nil {
			return err
		}
		if c.Rank() == 1 {
			fmt.Println(members)
		}
		return half.Free()
	})
	// Output: [1 3 5]
}

// Each rank of a torus hears from the ranks above, below, left and right of it.
func ExampleComm_CartCreate() {
	runJob(12, func(c *mpi.Comm) error {
		torus, err := c.CartCreate([]int{0, 0}, []bool{true, true})
		if err != nil {
			return err
		}
		around := make([]int, 4)
		err = mpi.NeighborAllgather(torus, around, []int{torus.Rank()})
		if torus.Rank() == 0 {
			dims, _ := torus.CartDims()
			fmt.Println(dims, around)
		}
		return err
	})
	// Output: [4 3] [9 3 2 1]
}

// A manager starts four workers of its own program, and gathers their results.
func ExampleComm_Spawn() {
	mpi.Main(func(c *mpi.Comm) error {
		if manager := c.Parent(); manager != nil {
			if _, err := mpi.GatherValue(manager, c.Rank()*c.Rank(), 0); err != nil {
				return err
			}
			return manager.Disconnect()
		}
		workers, err := c.Spawn(0, mpi.Program{Ranks: 4})
		if err != nil {
			return err
		}
		squares, err := mpi.GatherValue(workers, 0, mpi.Root)
		if err != nil {
			return err
		}
		fmt.Println(squares)
		return workers.Disconnect()
	})
}

// The ranks count words, and every rank gets the totals.
func ExampleAllreduceObject() {
	runJob(3, func(c *mpi.Comm) error {
		counts := map[string]int{"all": 1, fmt.Sprint("rank ", c.Rank()): 1}
		totals, err := mpi.AllreduceObject(c, counts, func(a, b map[string]int) map[string]int {
			for word, n := range b {
				a[word] += n
			}
			return a
		})
		if c.Rank() == 0 {
			fmt.Println(totals)
		}
		return err
	})
	// Output: map[all:3 rank 0:1 rank 1:1 rank 2:1]
}

func ExampleScanObject() {
	runJob(4, func(c *mpi.Comm) error {
		path, err := mpi.ScanObject(c, fmt.Sprint(c.Rank()), func(a, b string) string { return a + "/" + b })
		if c.Rank() == 2 {
			fmt.Println(path)
		}
		return err
	})
	// Output: 0/1/2
}

func ExampleAlltoallObject() {
	runJob(2, func(c *mpi.Comm) error {
		greetings, err := mpi.AlltoallObject(c, []string{fmt.Sprint(c.Rank(), " to 0"), fmt.Sprint(c.Rank(), " to 1")})
		if c.Rank() == 1 {
			fmt.Printf("%q\n", greetings)
		}
		return err
	})
	// Output: ["0 to 1" "1 to 1"]
}

// Each rank asks for some rows of an array. Their owners do not know who will ask.
func ExampleSparseAlltoall() {
	runJob(4, func(c *mpi.Comm) error {
		const rows = 100
		needed := [][]int{{30, 99}, {}, {26, 27}, {0}}[c.Rank()]
		wanted := map[int][]int{}
		for _, row := range needed {
			owner := mpi.Owner(rows, c.Size(), row)
			wanted[owner] = append(wanted[owner], row)
		}
		asked, err := mpi.SparseAlltoall(c, wanted) // asked[i] is what rank i wants of this one
		if c.Rank() == 1 {
			fmt.Println(asked)
		}
		return err
	})
	// Output: map[0:[30] 2:[26 27]]
}
