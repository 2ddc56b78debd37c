package dist_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/covey-mpi/covey/internal/job"
	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/dist"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// runJob stands in for mpi.Main under "covey run -n ranks".
func runJob(ranks int, run func(c *mpi.Comm) error) {
	var all sync.WaitGroup
	for _, j := range job.InProcess(ranks, settings.Default()) {
		all.Go(func() {
			must(j, run(mpi.WorldOf(j.Engine)))
			must(j, j.Finalize())
		})
	}
	all.Wait()
}

// printAll prints each rank's part, in rank order.
func printAll[T any](c *mpi.Comm, part T) error {
	parts, err := mpi.GatherObject(c, part, 0)
	for _, part := range parts {
		fmt.Println(part)
	}
	return err
}

type wordCount struct {
	Word  string
	Count int
}

// writeRanking writes the words of all ranks to a file, the most frequent first.
func writeRanking(c *mpi.Comm, name string, counts map[string]int) error {
	var ranking []wordCount
	for word, n := range counts {
		ranking = append(ranking, wordCount{word, n})
	}
	ranking, err := dist.SortFunc(c, ranking, func(a, b wordCount) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), strings.Compare(a.Word, b.Word))
	})
	if err != nil {
		return err
	}
	var lines []string
	for _, w := range ranking {
		lines = append(lines, fmt.Sprint(w.Count, " ", w.Word))
	}
	return dist.WriteLines(c, name, lines)
}

func Example() {
	dir := must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir)
	in, out := filepath.Join(dir, "in"), filepath.Join(dir, "out")
	must(in, os.WriteFile(in, []byte("to be\nor not\nto be\n"), 0o666))

	runJob(3, func(c *mpi.Comm) error {
		var words dist.Counter
		for line, err := range dist.Lines(c, in) {
			if err != nil {
				return err
			}
			words.AddFields(line)
		}
		counts, err := dist.ReduceByKey(c, words.Map(), func(a, b int) int { return a + b })
		if err != nil {
			return err
		}
		return writeRanking(c, out, counts)
	})
	fmt.Printf("%s", must(os.ReadFile(out)))
	// Output:
	// 2 be
	// 2 to
	// 1 not
	// 1 or
}

func ExampleReduceByKey() {
	runJob(3, func(c *mpi.Comm) error {
		pages := map[string][]string{"ann": {fmt.Sprint("page", c.Rank())}}
		visits, err := dist.ReduceByKey(c, pages, func(a, b []string) []string { return slices.Concat(a, b) })
		for user, pages := range visits {
			fmt.Println(user, pages)
		}
		return err
	})
	// Output: ann [page0 page1 page2]
}

func ExampleJoin() {
	type order struct {
		Customer int
		Item     string
	}
	type customer struct {
		ID   int
		Name string
	}
	runJob(2, func(c *mpi.Comm) error {
		orders := [][]order{{{1, "tea"}, {2, "jam"}}, {{1, "milk"}, {3, "salt"}}}[c.Rank()]
		customers := [][]customer{{{2, "Bob"}}, {{1, "Ann"}}}[c.Rank()]

		pairs, err := dist.Join(c, orders, customers,
			func(o order) int { return o.Customer },
			func(who customer) int { return who.ID })
		if err != nil {
			return err
		}
		for o, who := range pairs {
			fmt.Println(who.Name, "buys", o.Item)
		}
		return nil
	})
	// Unordered output:
	// Ann buys tea
	// Ann buys milk
	// Bob buys jam
}

func ExampleShuffle() {
	runJob(2, func(c *mpi.Comm) error {
		words := [][]string{{"Go", "GO"}, {"go"}}[c.Rank()]
		words, err := dist.Shuffle(c, words, strings.ToLower)
		if len(words) > 0 {
			fmt.Println(words)
		}
		return err
	})
	// Output: [Go GO go]
}

func ExampleSortFunc() {
	runJob(2, func(c *mpi.Comm) error {
		words := [][]string{{"pear"}, {"plum", "fig", "apple", "kiwi"}}[c.Rank()]
		words, err := dist.SortFunc(c, words, func(a, b string) int { return len(a) - len(b) })
		if err != nil {
			return err
		}
		return printAll(c, words)
	})
	// Output:
	// [fig pear plum]
	// [kiwi apple]
}

func ExampleRebalance() {
	runJob(3, func(c *mpi.Comm) error {
		share, err := dist.Rebalance(c, [][]int{{}, {1, 2, 3, 4}, {5}}[c.Rank()])
		if err != nil {
			return err
		}
		return printAll(c, share)
	})
	// Output:
	// [1 2]
	// [3 4]
	// [5]
}
