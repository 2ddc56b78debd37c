// Startup predicts what it costs to start, connect and end a large job.
package main

import (
	"flag"
	"fmt"
	"iter"
	"os"
	"text/tabwriter"
	"time"

	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/simulate/collective"
	"github.com/covey-mpi/covey/internal/simulate/startup"
)

// pairsOf returns the messages of a pattern.
func pairsOf(pattern string, job startup.Job) (iter.Seq2[int, int], error) {
	place, host := collective.Consecutive, collective.Host{CoresPerCache: job.PerHost, CachesPerNode: 1, NodesPerSocket: 1, Sockets: 1}
	if job.Cyclic {
		place = collective.Cyclic
	}
	of := func(call collective.Call) iter.Seq2[int, int] {
		return func(yield func(int, int) bool) { place(job.Ranks, host).Pairs(call)(yield) } // once the job has been checked
	}
	switch pattern {
	case "none":
		return nil, nil
	case "dissemination":
		return startup.Dissemination(job.Ranks), nil
	case "gather":
		return startup.Gather(job.Ranks), nil
	case "all":
		return startup.AllPairs(job.Ranks), nil
	case "allreduce":
		return of(collective.Call{Kind: plan.Allreduce, Bytes: 8}), nil
	case "alltoall":
		return of(collective.Call{Kind: plan.Alltoall, Bytes: 1 << 10}), nil
	}
	return nil, fmt.Errorf("there is no pattern %q", pattern)
}

func main() {
	job := startup.Job{Costs: startup.DefaultCosts}
	flag.IntVar(&job.Ranks, "n", 10_000, "the number of `ranks`")
	flag.IntVar(&job.PerHost, "ppn", 128, "the `ranks` on each host")
	flag.BoolVar(&job.Cyclic, "cyclic", false, "put consecutive ranks on different hosts")
	flag.IntVar(&job.Fanout, "fanout", 0, "the `hosts` that each host starts, if not the launcher's default")
	flag.IntVar(&job.OpenFiles, "files", 4096, "each rank's `limit` on open files")
	flag.DurationVar(&job.Costs.Local, "local", job.Costs.Local, "the `time` from a rank to its agent")
	flag.DurationVar(&job.Costs.Hop, "hop", job.Costs.Hop, "the `time` from one host to another")
	flag.DurationVar(&job.Costs.Login, "login", job.Costs.Login, "the `time` for a remote shell to start an agent")
	flag.DurationVar(&job.Costs.Handshake, "handshake", job.Costs.Handshake, "the CPU `time` of each end of a handshake")
	pattern := flag.String("pairs", "none", "the `pattern` of messages after joining: none, dissemination, gather, all, allreduce (8 bytes) or alltoall (1 KiB)")
	flag.Parse()
	if err := predict(job, *pattern); err != nil {
		fmt.Fprintln(os.Stderr, "startup:", err)
		os.Exit(1)
	}
}

func predict(job startup.Job, pattern string) (err error) {
	if job.Pairs, err = pairsOf(pattern, job); err != nil {
		return err
	}
	r, err := startup.Run(job)
	if err != nil {
		return err
	}
	fmt.Printf("Simulated: %d ranks on %d hosts\n", job.Ranks, r.Hosts)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "PHASE\tTIME\tLAUNCHER REQUESTS\tLAUNCHER BYTES\tLOCAL REQUESTS\tHANDSHAKES\tCLOSES\t")
	row := func(name string, p startup.Phase) {
		fmt.Fprintf(table, "%s\t%v\t%d\t%d\t%d\t%d\t%d\t\n", name, p.Time.Round(100*time.Microsecond),
			p.LauncherRequests, p.LauncherBytes, p.LocalRequests, p.Handshakes, p.Closes)
	}
	row("join", r.Join)
	row("connect", r.Connect)
	row("finalize", r.Finalize)
	fmt.Fprintf(table, "Most descriptors: %d in a rank, %d in an agent, %d in the launcher\n",
		r.Descriptors.Rank, r.Descriptors.Agent, r.Descriptors.Launcher)
	return table.Flush()
}
