package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"text/tabwriter"

	"github.com/covey-mpi/covey/internal/settings"
)

func printVersion() error {
	version := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok {
		version = cmp.Or(build.Main.Version, version)
	}
	_, err := fmt.Printf("Covey %s, MPI 5.0, %s %s/%s\n", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}

func info(called string, args []string) error {
	flags := flag.NewFlagSet(called, flag.ContinueOnError)
	if err := parseFlags(flags, called+"\n\nLists the version, and each setting with its variable and its value here.", args); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return usageError{fmt.Errorf("%s takes no arguments", called)}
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
	return table.Flush()
}
