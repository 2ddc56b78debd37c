package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"strings"
	"text/tabwriter"

	"github.com/covey-mpi/covey/internal/launch/agent"
	"github.com/covey-mpi/covey/internal/launch/redirect"
	"github.com/covey-mpi/covey/internal/paths"
	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/internal/version"
)

func printVersion() error {
	module := "devel"
	if build, ok := debug.ReadBuildInfo(); ok {
		module = cmp.Or(strings.Trim(build.Main.Version, "()"), module)
	}
	_, err := fmt.Printf("Covey %s (%s), MPI 5.0, %s %s/%s\n", version.Number, module, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}

const infoUsage = ` [PROGRAM]

Lists the version, each setting with its variable and its value here, and the networks.
For a program or a library, it says which MPI that was built for, and whether it runs on Covey.`

func describe(name string) error {
	path, err := agent.LookPath(name, "", os.Environ())
	if _, statErr := os.Stat(name); err != nil && statErr == nil { // a library need not be executable
		path, err = name, nil
	}
	if err != nil {
		return err
	}
	const severalRanks = 2
	lines, problem, err := redirect.Own().Describe(redirect.Command{Path: path, Env: os.Environ(), Ranks: severalRanks})
	if err == nil {
		_, err = fmt.Println(strings.Join(lines, "\n"))
	}
	if problem != nil {
		return fmt.Errorf("%s cannot run on Covey: %w", name, problem)
	}
	return err
}

func info(called string, args []string) error {
	flags := flag.NewFlagSet(called, flag.ContinueOnError)
	if err := parseFlags(flags, called+infoUsage, args); err != nil {
		return err
	}
	if flags.NArg() > 1 {
		return usageError{fmt.Errorf("%s takes one program at most", called)}
	}
	if flags.NArg() == 1 {
		return describe(flags.Arg(0))
	}
	s, err := settings.Load()
	if err == nil {
		err = printVersion()
	}
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nFLAG\tVARIABLE\tVALUE\tMEANING")
	s.Flags().VisitAll(func(f *flag.Flag) {
		_, meaning := flag.UnquoteUsage(f)
		fmt.Fprintf(table, "--%s\t%s\t%s\t%s\n", f.Name, settings.Variable(f.Name), cmp.Or(f.Value.String(), "-"), meaning)
	})
	if err := table.Flush(); err != nil {
		return err
	}
	return describeNetworks()
}

// describeNetworks leaves the work to the helper, since this command cannot load libfabric.
func describeNetworks() error {
	helper, err := paths.Helper()
	if err != nil {
		_, err = fmt.Printf("\nThe devices of libfabric are not known, since %v.\n", err)
		return err
	}
	cmd := exec.Command(helper, "networks")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}
