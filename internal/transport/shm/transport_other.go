//go:build !linux

package shm

import (
	"errors"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/memory"
	"github.com/covey-mpi/covey/internal/transport"
)

// A Transport exists only on Linux.
type Transport struct{ transport.Transport }

// Join fails, which sends the caller to a portable transport.
func Join(string, *group.Group, group.Proc) (*Transport, error) { return nil, errors.ErrUnsupported }

// Settle is never reached.
func (*Transport) Settle() bool { return false }

// Host is never reached.
func (*Transport) Host() memory.Host { return nil }
