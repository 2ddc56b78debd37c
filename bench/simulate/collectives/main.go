// Collectives prints what the simulator predicts for collectives on clusters.
//
//	go run ./bench/simulate/collectives                                   # the table of predictions
//	go run ./bench/simulate/collectives -ranks 1024 -host xeon Allreduce  # each algorithm at each size
//
// The second form shows where the thresholds of package algorithm belong. It marks the
// algorithm that they choose with a star.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/covey-mpi/covey/internal/coll/algorithm"
	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/simulate/collective"
)

var hosts = map[string]collective.Host{"small": collective.Small, "xeon": collective.Xeon, "graviton": collective.Graviton, "epyc": collective.EPYC}

func main() {
	ranks := flag.Int("ranks", 0, "how many ranks; by default several numbers up to 100,000, or 1,024 for named collectives")
	hostName := flag.String("host", "epyc", "the kind of host: small (7 cores), xeon (56), graviton (64) or epyc (128)")
	cyclic := flag.Bool("cyclic", false, "place ranks round the hosts, and not consecutively")
	flag.Parse()
	log.SetFlags(0)
	host, known := hosts[*hostName]
	if !known || *ranks < 0 {
		flag.Usage()
		os.Exit(2)
	}
	place, sizes := collective.Consecutive, []int{host.Cores(), 1024, 10_000, 100_000}
	if *cyclic {
		place = collective.Cyclic
	}
	if *ranks > 0 {
		sizes = []int{*ranks}
	} else if flag.NArg() > 0 {
		sizes = []int{1024}
	}
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	if flag.NArg() == 0 {
		fmt.Fprintln(out, "Ranks\tCollective\tBytes\tAlgorithm\tTime\tRounds\tNUMA lines\tNetwork bytes\tMessages\tConnections\tDescriptors\tLook-ups a host")
		for _, size := range sizes {
			predict(out, place(size, host))
		}
	}
	for _, name := range flag.Args() {
		compare(out, place(sizes[0], host), kindNamed(name))
	}
	if err := out.Flush(); err != nil {
		log.Fatal(err)
	}
}

func kindNamed(name string) plan.Kind {
	for kind := range plan.NeighborAllgather {
		if kind.String() == name {
			return kind
		}
	}
	log.Fatalf("simulate: %q is not a collective such as Allreduce", name)
	return 0
}

func simulate(c *collective.Cluster, call collective.Call) collective.Prediction {
	p, err := c.Predict(call)
	if err != nil {
		log.Fatalf("simulate: %v of %d bytes on %d ranks: %v", call.Kind, call.Bytes, c.Ranks(), err)
	}
	return p
}

// rounded keeps three digits.
func rounded(d time.Duration) time.Duration {
	unit := time.Nanosecond
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}

func predict(out *tabwriter.Writer, c *collective.Cluster) {
	const mostForAllPairs = 10_000 // The plans of more would not fit in memory.
	for _, call := range []collective.Call{
		{Kind: plan.Barrier}, {Kind: plan.Bcast, Bytes: 8}, {Kind: plan.Bcast, Bytes: 1 << 20},
		{Kind: plan.Allreduce, Bytes: 8}, {Kind: plan.Allreduce, Bytes: 1 << 20},
		{Kind: plan.Allgather, Bytes: 8}, {Kind: plan.Alltoall, Bytes: 1 << 10},
	} {
		if call.Kind == plan.Alltoall && c.Ranks() > mostForAllPairs {
			continue
		}
		p := simulate(c, call)
		fmt.Fprintf(out, "%d\t%v\t%d\t%s\t%v\t%d\t%d\t%d\t%d\t%d\t%d\t%d\n", c.Ranks(), call.Kind, call.Bytes, p.Algorithm, rounded(p.Time),
			p.Rounds, p.NUMALines, p.NetworkBytes, p.NetworkMessages, p.Connections, p.Descriptors, p.LookUpsPerHost)
	}
}

// compare prints a row for each algorithm, with its time at each size.
func compare(out *tabwriter.Writer, c *collective.Cluster, kind plan.Kind) {
	sizes := []int{8, 64, 256, 1 << 10, 4 << 10, 16 << 10, 64 << 10, 256 << 10, 1 << 20, 4 << 20}
	if kind == plan.Barrier {
		sizes = []int{0}
	} else if !(1<<plan.Bcast | 1<<plan.Reduce | 1<<plan.Allreduce | plan.Scans).Has(kind) {
		sizes = slices.DeleteFunc(sizes, func(size int) bool { return size*c.Ranks() > 64<<20 })
	}
	chosen := map[int]string{}
	fmt.Fprintf(out, "%v on %d ranks", kind, c.Ranks())
	for _, size := range sizes {
		chosen[size] = c.Count(collective.Call{Kind: kind, Bytes: size}).Algorithm
		fmt.Fprintf(out, "\t%d", size)
	}
	fmt.Fprintln(out)
	for i, a := range algorithm.Intra {
		row, applies := a.Name, false
		for j := 0; j < len(sizes) && a.Kinds.Has(kind); j++ {
			row += "\t"
			if p := simulate(c, collective.Call{Kind: kind, Bytes: sizes[j], Forced: &algorithm.Intra[i]}); p.Algorithm == a.Name {
				row, applies = row+rounded(p.Time).String(), true
			}
			if chosen[sizes[j]] == a.Name {
				row += "*"
			}
		}
		if applies {
			fmt.Fprintln(out, row)
		}
	}
	fmt.Fprintln(out)
}
