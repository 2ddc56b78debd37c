//go:build ofi

package jobtest

import (
	_ "github.com/covey-mpi/covey/internal/transport/ofi/libfabric" // It sets ofi.Load.
)

// With the tag ofi, the tests use the network of COVEY_NETWORK wherever they would use TCP,
// and [Each] uses only that:
//
//	COVEY_NETWORK=ofi:tcp go test -tags ofi ./internal/protocol
func init() {
	Hosts.Name, TCP.Name = "hosts-ofi", "ofi"
	Fabrics, usesOFI = []Fabric{Hosts, TCP}, true
}
