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
)

// servePMIx serves PMI-1 to one rank, on the socket that is its standard input, until the rank closes that.
func servePMIx([]string) error {
	// Launchers signal all of a rank's processes, and a rank that handles the signal still has to finalize.
	signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGABRT)
	err := pmi1.Relay(os.Stdin, func() (bootstrap.Bootstrap, error) { return detect.JoinPMIx(pmix.Connect) })
	if errors.Is(err, syscall.ECONNRESET) { // The rank died with a reply unread.
		return nil
	}
	return err
}
