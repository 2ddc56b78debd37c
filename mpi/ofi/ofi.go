// Package ofi lets a program use InfiniBand, RoCE, EFA, Slingshot and Omni-Path, through the
// system's libfabric. Import it for its effect, as you would a SQL driver:
//
//	import _ "github.com/covey-mpi/covey/mpi/ofi"
//
// The program then needs cgo to build, but neither libfabric nor its headers. It loads the
// library only when it is run with "--network ofi". See docs/networks.md.
package ofi

import _ "github.com/covey-mpi/covey/internal/transport/ofi/libfabric" // It sets ofi.Load.
