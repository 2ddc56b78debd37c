package main

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/covey-mpi/covey/internal/bootstrap"
	"github.com/covey-mpi/covey/internal/bootstrap/detect"
	"github.com/covey-mpi/covey/internal/bootstrap/pmi1"
	"github.com/covey-mpi/covey/internal/bootstrap/pmix"
	"github.com/covey-mpi/covey/internal/launch/child"
)

// servePMIx serves PMI-1 to one rank, on the socket that is its standard input, until the rank closes that.
// Without an argument it leaves that to a new process, and returns. That one is then not the rank's
// child, for which a program might wait. It has lost its ancestors, so its argument is their libpmix.
func servePMIx(args []string) error {
	// Launchers signal all of a rank's processes, and a rank that handles the signal still has to finalize.
	signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGABRT)
	if len(args) == 0 {
		argv := []string{os.Args[0], "pmix", pmix.LaunchersLibrary()}
		_, err := child.Start(argv[0], argv, "", os.Environ(), []*os.File{os.Stdin, os.Stdout, os.Stderr}, nil)
		return err
	}
	connect := func() (bootstrap.Bootstrap, error) { return pmix.Connect(args[0]) }
	err := pmi1.Relay(os.Stdin, func() (bootstrap.Bootstrap, error) { return detect.JoinPMIx(connect) })
	if errors.Is(err, syscall.ECONNRESET) { // The rank died with a reply unread.
		return nil
	}
	return err
}
