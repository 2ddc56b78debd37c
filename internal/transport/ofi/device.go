package ofi

import (
	"net/netip"
	"slices"
	"strings"
)

// A Device is a provider's domain, which is usually one port of an adapter, and what the
// provider reports of it.
type Device struct {
	Provider string // with the provider that is layered over it, as in "verbs;ofi_rxm"
	Fabric   string
	Domain   string
	IP       netip.Addr // invalid if its addresses are of another kind
	PCI      string     // as in "0000:3b:00.0", or empty
	Speed    uint64     // in bits per second, or 0
	Down     bool

	InjectSize            int
	MaxMessage            int
	SendQueue, RecvQueue  int
	RegistersLocalBuffers bool // FI_MR_LOCAL
	VirtualAddresses      bool // FI_MR_VIRT_ADDR: a target is an address, and not an offset
}

func (d *Device) String() string { return d.Provider + " on " + d.Domain }

func (d *Device) layers() (core, utility string) {
	core, utility, _ = strings.Cut(d.Provider, ";")
	return core, utility
}

// overSockets reports whether the device is the kernel's own networking.
func (d *Device) overSockets() bool {
	core, _ := d.layers()
	return slices.Contains([]string{"tcp", "net", "udp", "sockets"}, core)
}

// rdma reports whether the device is an adapter that bypasses the kernel.
func (d *Device) rdma() bool {
	core, _ := d.layers()
	return !d.overSockets() && core != "shm" && core != "sm2"
}

// emulatesRMA reports whether gets and puts are messages, which the target's CPU must handle.
func (d *Device) emulatesRMA() bool {
	core, utility := d.layers()
	return d.overSockets() || utility == "ofi_rxd" || core == "opx" || d.isPSM()
}

// isPSM reports whether the provider is psm2 or psm3, whose wait descriptors ignore the network.
func (d *Device) isPSM() bool { return strings.HasPrefix(d.Provider, "psm") }

// coherentAtomics reports whether the provider's atomics are atomic with respect to the target's
// CPUs. No attribute says so. These providers have the CPU do them.
func (d *Device) coherentAtomics() bool {
	core, utility := d.layers()
	return utility == "ofi_rxm" || core == "efa" || core == "shm"
}
