// Package ofi runs jobs over libfabric: on the providers that need no adapter, and on Soft-RoCE
// in a guest. It needs cgo, make and libfabric, and the guest needs what package guest does and
// Debian's rdma-core and ibverbs-providers. -libfabric names more releases to test.
package ofi
