package ofi

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/memory/vm"
)

// No registration is cached, here or in libfabric. A cached one would leave memory open to peers
// after its transfer, and would go stale when its pages are unmapped.

// layeredSendBuffers is what ofi_rxm pins at its first send, and more than ofi_rxd does. If they
// cannot, they report for ever that they are busy.
const layeredSendBuffers = 18 << 20

// register registers a buffer of the program's. After a failure the caller copies instead.
func (t *Transport) register(data []byte, use Use) (Region, error) {
	if t.endpoint == nil {
		return Region{}, errClosed
	}
	region, err := t.endpoint.Register(data, use)
	if err == nil {
		if err = t.checkRoomToPin(); err == nil {
			return region, nil
		}
		t.endpoint.Deregister(region)
	}
	t.noticeOnce(&t.toldCopy, "copies what it cannot register with %v, such as a buffer of %d bytes: %v%s", &t.device, len(data), err, lockLimitNote())
	return Region{}, err
}

// checkRoomToPin returns an error if the provider could not now pin what it has yet to.
func (t *Transport) checkRoomToPin() error {
	_, utility := t.device.layers()
	if t.hasSent || utility == "" || !t.device.rdma() || lockLimit() == unix.RLIM_INFINITY {
		return nil
	}
	block, err := vm.Private(layeredSendBuffers, 0)
	if err != nil {
		return err
	}
	defer vm.Unmap(block)
	region, err := t.endpoint.Register(block, Slots)
	if err != nil {
		return fmt.Errorf("the provider needs %d MiB more for its buffers: %w", layeredSendBuffers>>20, err)
	}
	t.endpoint.Deregister(region)
	return nil
}

func lockLimit() uint64 {
	limit := unix.Rlimit{Cur: unix.RLIM_INFINITY}
	_ = unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit) // Its arguments are valid.
	return limit.Cur
}

// lockLimitNote names the limit on pinned memory, if there is one, for the end of an error.
func lockLimitNote() string {
	if lockLimit() == unix.RLIM_INFINITY {
		return ""
	}
	return fmt.Sprintf(" (ulimit -l is %d KiB, and RDMA works best with it unlimited)", lockLimit()>>10)
}
