package jobtest

import (
	"errors"
	"sync/atomic"
	"testing"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/job"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/internal/transport/ofi"
	"github.com/covey-mpi/covey/internal/transport/ofi/ofitest"
)

// usesOFI is set by the build tag ofi.
var usesOFI bool

// Libfabric returns the transports of size ranks on the device that the environment's
// settings choose, or nil without the build tag ofi.
func Libfabric(t testing.TB, size int) []*ofi.Transport {
	if !usesOFI {
		return nil
	}
	s, err := settings.Load()
	if err != nil {
		t.Fatal(err)
	}
	library, device, err := ofi.Select(&s, size, 0, true)
	if err != nil {
		t.Fatal(err)
	}
	if device.Provider == "shm" {
		library = &closesTogether{Library: library}
	}
	return OFI(t, library, device, ofi.Config{Size: size})
}

// closesTogether closes its endpoints with the last of them. Within one process, the shm provider
// uses a peer's own mapping, and crashes once that is gone.
type closesTogether struct {
	ofi.Library
	opened []ofi.Endpoint
	closed atomic.Int32
}

type lateEndpoint struct {
	ofi.Endpoint
	of *closesTogether
}

func (l *closesTogether) Open(d ofi.Device, peers, operations int, atomics bool) (ofi.Endpoint, error) {
	e, err := l.Library.Open(d, peers, operations, atomics)
	l.opened = append(l.opened, e)
	return lateEndpoint{e, l}, err
}

func (e lateEndpoint) Close() (err error) {
	if int(e.of.closed.Add(1)) == len(e.of.opened) {
		for _, opened := range e.of.opened {
			err = errors.Join(err, opened.Close())
		}
	}
	return err
}

// OFI returns the transports of config.Size ranks that know each other's addresses.
func OFI(t testing.TB, library ofi.Library, device ofi.Device, config ofi.Config) []*ofi.Transport {
	ends, addresses := make([]*ofi.Transport, config.Size), make([][]byte, config.Size)
	config.Address = func(peer group.Proc) ([]byte, error) { return addresses[peer], nil }
	for rank := range ends {
		var err error
		config.Self = group.Proc(rank)
		if ends[rank], err = ofi.Open(library, device, config); err != nil {
			t.Fatal(err)
		}
		addresses[rank] = ends[rank].Address()
	}
	return ends
}

// Simulated is a fabric whose ranks share no memory, and talk through package ofitest's provider.
var Simulated = Fabric{"simulated-ofi", func(t testing.TB, size int, s settings.Settings) []*job.Job {
	device := ofitest.Device
	device.Provider = "cxi" // Its atomics are not used, so locks go as messages beside its gets and puts.
	return OverOFI(OFI(t, new(ofitest.Library), device, ofi.Config{Size: size}), s)
}}

// OverOFI starts ranks that share no memory, and use ends.
func OverOFI(ends []*ofi.Transport, s settings.Settings) []*job.Job { return overOFI(ends, s, apart) }

// overOFI starts ranks that use ends wherever connect gives them nothing else.
func overOFI(ends []*ofi.Transport, s settings.Settings, connect func(*protocol.Config)) []*job.Job {
	return job.InProcessOver(len(ends), s, func(config *protocol.Config) {
		connect(config)
		job.UseOFI(config, ends[config.Rank])
	})
}
