package libfabric

// #include <stdlib.h>
// #include "calls.h"
// #cgo nocallback covey_ofi_inject
// #cgo nocallback covey_ofi_post
// #cgo nocallback covey_ofi_complete
import "C"

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"runtime"
	"unsafe"

	"github.com/covey-mpi/covey/internal/memory/vm"
	"github.com/covey-mpi/covey/internal/transport/ofi"
)

// maxName is FI_NAME_MAX with room to spare.
const maxName = 256

// An endpoint implements [ofi.Endpoint]. libfabric gets buffers as addresses, and uses them after
// the call. That is safe since Go's heap does not move, and package ofi keeps each buffer alive.
type endpoint struct {
	c           *C.struct_covey_ofi_endpoint
	name        []byte
	atomics     bool
	keyBits     int
	regions     map[uintptr]struct{}
	completions [C.COVEY_OFI_COMPLETIONS]ofi.Completion
}

func open(info *C.struct_ofi_info, peers, operations int, atomics bool) (*endpoint, error) {
	e := &endpoint{atomics: atomics, keyBits: min(8*int(info.domain_attr.mr_key_size), 63), regions: map[uintptr]struct{}{}}
	e.c = (*C.struct_covey_ofi_endpoint)(C.calloc(1, C.sizeof_struct_covey_ofi_endpoint))
	result := C.covey_ofi_open(e.c, info, C.size_t(peers), C.size_t(operations))
	if err := errorOf(C.GoString(e.c.failed_call), result); err != nil {
		return nil, err
	}
	name, length := make([]byte, maxName), C.size_t(maxName)
	err := errorOf("fi_getname", C.covey_ofi_name(e.c, unsafe.Pointer(&name[0]), &length))
	e.name = name[:min(length, maxName)]
	return e, err
}

func (e *endpoint) Name() []byte        { return e.name }
func (e *endpoint) HasAtomics() bool    { return e.atomics }
func (e *endpoint) WaitDescriptor() int { return int(e.c.wait_fd) }
func (e *endpoint) TryWait() bool       { return C.covey_ofi_try_wait(e.c) == 0 }

func (e *endpoint) Insert(name []byte) (ofi.Address, error) {
	// The provider takes no length, so a short name must not let it read on.
	var padded [maxName + 1]byte
	var address C.uint64_t
	copy(padded[:maxName], name)
	err := errorOf("fi_av_insert", C.covey_ofi_insert(e.c, unsafe.Pointer(&padded), &address))
	return ofi.Address(address), err
}

func (e *endpoint) handle() C.uintptr_t { return C.uintptr_t(uintptr(unsafe.Pointer(e.c))) }

func addressOf(data []byte) C.uintptr_t { return C.uintptr_t(vm.Address(data)) }

var accesses = [...]C.uint64_t{
	ofi.Slots: C.OFI_SEND | C.OFI_RECV | C.OFI_READ | C.OFI_WRITE, ofi.Source: C.OFI_WRITE, ofi.Destination: C.OFI_READ,
	ofi.PeersRead: C.OFI_REMOTE_READ, ofi.PeersReadAndWrite: C.OFI_REMOTE_READ | C.OFI_REMOTE_WRITE,
}

// Register asks for a random key, which a provider that chooses its own ignores.
func (e *endpoint) Register(data []byte, use ofi.Use) (ofi.Region, error) {
	var random [8]byte
	_, _ = rand.Read(random[:]) // It never fails.
	region := C.struct_covey_ofi_region{key: C.uint64_t(binary.NativeEndian.Uint64(random[:]) >> (64 - e.keyBits))}
	if err := errorOf("fi_mr_reg", C.covey_ofi_register(e.c, addressOf(data), C.size_t(len(data)), accesses[use], &region)); err != nil {
		return ofi.Region{}, err
	}
	e.regions[uintptr(region.handle)] = struct{}{}
	return ofi.Region{Handle: uintptr(region.handle), Descriptor: uintptr(region.descriptor), Key: uint64(region.key)}, nil
}

func (e *endpoint) Deregister(region ofi.Region) {
	delete(e.regions, region.Handle)
	C.covey_ofi_deregister(C.uintptr_t(region.Handle))
}

func (e *endpoint) Inject(to ofi.Address, data []byte) error {
	result := C.covey_ofi_inject(e.handle(), addressOf(data), C.size_t(len(data)), C.uint64_t(to))
	runtime.KeepAlive(data)
	return errorOf("fi_inject", result)
}

var calls = [...]string{
	ofi.Send: "fi_send", ofi.Receive: "fi_recv", ofi.Read: "fi_read", ofi.Write: "fi_writemsg",
	ofi.FetchAdd: "fi_fetch_atomic", ofi.CompareAndSwap: "fi_compare_atomic",
}

func (e *endpoint) Post(op *ofi.Operation) error {
	return errorOf(calls[op.Opcode], C.covey_ofi_post(e.handle(), C.int(op.Opcode), C.size_t(op.ID), addressOf(op.Buffer), C.size_t(len(op.Buffer)),
		C.uintptr_t(op.Descriptor), C.uint64_t(op.Peer), C.uint64_t(op.Target), C.uint64_t(op.Key)))
}

func (e *endpoint) Complete() ([]ofi.Completion, error) {
	n := C.covey_ofi_complete(e.handle())
	if n <= 0 {
		return nil, errorOf("fi_cq_read", n)
	}
	for i, c := range e.c.completions[:n] {
		e.completions[i] = ofi.Completion{ID: int(c.id), Length: int(c.length), Err: errorOf("libfabric", -c.error)}
	}
	return e.completions[:n], nil
}

// Close keeps to the order that providers need: memory that is bound to the endpoint goes before
// it, and other memory after it, since posted receives may still use that.
func (e *endpoint) Close() error {
	deregister := func() {
		for handle := range e.regions {
			e.Deregister(ofi.Region{Handle: handle})
		}
	}
	if e.c.mr_mode&C.OFI_MR_ENDPOINT != 0 {
		deregister()
	}
	err := errorOf("fi_close", C.covey_ofi_close_endpoint(e.c))
	deregister()
	err = cmp.Or(err, errorOf("fi_close", C.covey_ofi_close_domain(e.c)))
	C.free(unsafe.Pointer(e.c))
	return err
}
