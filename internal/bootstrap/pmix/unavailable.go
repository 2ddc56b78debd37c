//go:build !cgo || !linux

package pmix

import (
	"errors"

	"github.com/covey-mpi/covey/internal/bootstrap"
)

// LaunchersLibrary finds none, since this build cannot load a library.
func LaunchersLibrary() string { return "" }

// Connect fails for the same reason.
func Connect(string) (bootstrap.Bootstrap, error) {
	return nil, errors.New("this build cannot load libpmix: build it on Linux, with a C compiler and CGO_ENABLED=1")
}
