package main

import (
	"errors"
	"flag"
	"os"

	"github.com/covey-mpi/covey/internal/launch"
	"github.com/covey-mpi/covey/internal/launch/cmdline"
)

func runJob(called string, args []string) error {
	spec, err := cmdline.Parse(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		return cmdline.Usage(os.Stdout, called)
	case errors.Is(err, cmdline.ErrVersion):
		return printVersion()
	case err != nil:
		return usageError{err}
	}
	code, err := launch.Run(spec)
	if err == nil && code != 0 {
		return exitCode(code)
	}
	return err
}
