package topology

import (
	"math/bits"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// These are in linux/mempolicy.h.
const (
	policyDefault   = 0
	policyPreferred = 1
	getAllowedNodes = 4
	maxNodes        = 1024
)

type nodeMask [maxNodes / 64]uint64

// PreferOwnNode has the untouched pages of a mapping come from the caller's NUMA node while
// that has room, whichever process touches them first. It does nothing unless the caller is
// bound within one of several nodes, nor if the user has set a policy, as with numactl.
func PreferOwnNode(pages []byte) {
	if mask := ownNode(); mask != nil {
		// If it fails, as for a node without memory, the first touch decides.
		_, _, _ = unix.Syscall6(unix.SYS_MBIND, uintptr(unsafe.Pointer(&pages[0])), uintptr(len(pages)),
			policyPreferred, uintptr(unsafe.Pointer(mask)), maxNodes+1, 0)
	}
}

var ownNode = sync.OnceValue(func() *nodeMask {
	_, allowed := memoryPolicy(getAllowedNodes)
	nodes := 0
	for _, word := range allowed {
		nodes += bits.OnesCount64(word)
	}
	if policy, _ := memoryPolicy(0); nodes < 2 || policy != policyDefault || OwnPart(NUMA) == 0 {
		return nil
	}
	var node uint32
	_, _, _ = unix.RawSyscall(unix.SYS_GETCPU, 0, uintptr(unsafe.Pointer(&node)), 0) // It fails only for a bad address.
	var mask nodeMask
	mask[node/64] = 1 << (node % 64)
	return &mask
})

// memoryPolicy is get_mempolicy(2). It gives no nodes if the kernel has no NUMA, or a sandbox forbids it.
func memoryPolicy(flags uintptr) (policy int32, nodes nodeMask) {
	_, _, _ = unix.RawSyscall6(unix.SYS_GET_MEMPOLICY, uintptr(unsafe.Pointer(&policy)), uintptr(unsafe.Pointer(&nodes)), maxNodes+1, 0, flags, 0)
	return policy, nodes
}
