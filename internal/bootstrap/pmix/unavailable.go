//go:build !cgo || !linux

package pmix

import (
	"errors"

	"github.com/covey-mpi/covey/internal/bootstrap"
)

// Connect fails, since this build cannot load a library.
func Connect() (bootstrap.Bootstrap, error) {
	return nil, errors.New("this build cannot load libpmix: build it on Linux, with a C compiler and CGO_ENABLED=1")
}
