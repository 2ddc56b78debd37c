package libfabric

// #cgo LDFLAGS: -ldl
// #include <stdlib.h>
// #include "calls.h"
import "C"

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"unsafe"

	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/transport/ofi"
)

func init() { ofi.Load = load }

// A library is libfabric, set up for a job of so many ranks.
type library struct{ ranks int }

var (
	// setUp guards the environment and loaded.
	setUp  sync.Mutex
	loaded bool
)

func load(file string, ranks int) (ofi.Library, error) {
	l := library{ranks}
	defer l.enter()()
	if !loaded {
		runtime.LockOSThread() // The error's text is the thread's.
		defer runtime.UnlockOSThread()
		name, threads := C.CString(file), C.CString(cpu.OwnThreadPrefix+"ofi")
		defer C.free(unsafe.Pointer(name))
		defer C.free(unsafe.Pointer(threads))
		if problem := C.covey_ofi_load(name, threads); problem != nil {
			return nil, fmt.Errorf("cannot load libfabric: %s", C.GoString(problem))
		}
		loaded = true
	}
	return l, nil
}

// A variable is one of libfabric's settings, which only the environment can give.
type variable struct {
	name, value string
	forced      bool // it replaces the user's value
}

func (l library) variables() []variable {
	return []variable{
		// The caches' hooks miss Go's raw system calls, and a cached key stays open to peers.
		{"FI_MR_CACHE_MAX_COUNT", "0", true},
		{"FI_EFA_MR_CACHE_ENABLE", "0", true},
		{"FI_CXI_PROV_KEY_CACHE", "0", true},
		{"FI_OPX_TID_DISABLE", "1", true},
		// Before Linux 5.12, a fork would otherwise part the parent from its pinned pages.
		{"RDMAV_FORK_SAFE", "1", false},
		// With these, libfabric 1.17 crashes when a connection ends within a message.
		{"FI_OFI_RXM_ENABLE_DYN_RBUF", "0", false},
		// All connections share their receive buffers, and need no longer a queue than a link's window.
		{"FI_OFI_RXM_USE_SRX", "1", false},
		{"FI_OFI_RXM_MSG_RX_SIZE", "128", false},
		{"FI_OFI_RXM_MSG_TX_SIZE", "64", false},
		// This times the last size is the length of a completion queue. It limits nothing else.
		{"FI_UNIVERSE_SIZE", strconv.Itoa(min(l.ranks, 256)), false},
		{"FI_OFI_RXD_MAX_PEERS", strconv.Itoa(max(l.ranks, 1024)), false},
	}
}

// enter sets the variables, for calls that may start a provider. The program and its children
// never see them, since leave restores the environment.
func (l library) enter() (leave func()) {
	setUp.Lock()
	var undo []func()
	for _, v := range l.variables() {
		undo = append(undo, v.set())
	}
	return func() {
		for _, restore := range undo {
			restore()
		}
		setUp.Unlock()
	}
}

// set uses C's environment, since Go's misses what a C program has set.
func (v variable) set() (restore func()) {
	name := C.CString(v.name)
	assign := func(value string) {
		text := C.CString(value)
		defer C.free(unsafe.Pointer(text))
		C.setenv(name, text, 1)
	}
	old := C.getenv(name)
	wasSet, previous := old != nil, C.GoString(old)
	if !wasSet || v.forced {
		assign(v.value)
	}
	return func() {
		defer C.free(unsafe.Pointer(name))
		if wasSet {
			assign(previous)
		} else {
			C.unsetenv(name)
		}
	}
}

func (library) Version() string {
	version := C.covey_ofi_version()
	return fmt.Sprintf("%d.%d", version>>16, version&0xFFFF)
}

// errorOf returns nil for a result of zero or more.
func errorOf(call string, result C.int) error {
	switch {
	case result >= 0:
		return nil
	case result == -C.int(syscall.EAGAIN):
		return ofi.ErrAgain
	}
	return fmt.Errorf("%s: %s", call, C.GoString(C.covey_ofi_strerror(-result)))
}

// query calls visit for each of a provider's offers, until that returns false.
func query(provider string, atomics bool, visit func(*C.struct_ofi_info) bool) error {
	name := C.CString(provider)
	defer C.free(unsafe.Pointer(name))
	var found *C.struct_ofi_info
	if err := errorOf("fi_getinfo", C.covey_ofi_query(name, C.bool(atomics), &found)); err != nil {
		return err
	}
	defer C.covey_ofi_free_query(found)
	for info := found; info != nil && visit(info); info = info.next {
	}
	return nil
}

func (l library) Devices(provider string) (devices []ofi.Device, err error) {
	defer l.enter()()
	err = query(provider, false, func(info *C.struct_ofi_info) bool {
		devices = append(devices, describe(info))
		return true
	})
	return devices, err
}

func describe(info *C.struct_ofi_info) ofi.Device {
	count := func(n C.size_t) int { return int(min(n, math.MaxInt32)) }
	d := ofi.Device{
		Provider: C.GoString(info.fabric_attr.prov_name), Fabric: C.GoString(info.fabric_attr.name),
		Domain: C.GoString(info.domain_attr.name), IP: sourceIP(info),
		InjectSize: count(info.tx_attr.inject_size), MaxMessage: count(info.ep_attr.max_msg_size),
		SendQueue: count(info.tx_attr.size), RecvQueue: count(info.rx_attr.size),
		RegistersLocalBuffers: info.domain_attr.mr_mode&C.OFI_MR_LOCAL != 0,
		VirtualAddresses:      info.domain_attr.mr_mode&C.OFI_MR_VIRT_ADDR != 0,
	}
	if info.nic == nil {
		return d
	}
	if bus := info.nic.bus_attr; bus != nil && bus.bus_type == C.OFI_BUS_PCI {
		d.PCI = fmt.Sprintf("%04x:%02x:%02x.%x", bus.domain_id, bus.bus_id, bus.device_id, bus.function_id)
	}
	if link := info.nic.link_attr; link != nil {
		d.Speed, d.Down = uint64(link.speed), link.state == C.OFI_LINK_DOWN
	}
	return d
}

func sourceIP(info *C.struct_ofi_info) (ip netip.Addr) {
	if info.addr_format < C.OFI_SOCKADDR || info.addr_format > C.OFI_SOCKADDR_IN6 {
		return ip
	}
	switch socket := C.GoBytes(info.src_addr, C.int(info.src_addrlen)); {
	case len(socket) >= syscall.SizeofSockaddrInet4 && binary.NativeEndian.Uint16(socket) == syscall.AF_INET:
		return netip.AddrFrom4([4]byte(socket[4:]))
	case len(socket) >= syscall.SizeofSockaddrInet6 && binary.NativeEndian.Uint16(socket) == syscall.AF_INET6:
		return netip.AddrFrom16([16]byte(socket[8:]))
	}
	return ip
}

func (l library) Open(d ofi.Device, peers, operations int, atomics bool) (ofi.Endpoint, error) {
	defer l.enter()()
	for ; ; atomics = false {
		var e *endpoint
		var failure error
		err := query(d.Provider, atomics, func(info *C.struct_ofi_info) bool {
			offered := describe(info)
			if offered.String() != d.String() || offered.Fabric != d.Fabric || offered.IP != d.IP || offered.InjectSize < d.InjectSize {
				return true
			}
			e, failure = open(info, peers, operations, atomics)
			return false
		})
		switch {
		case err != nil:
			return nil, err
		case failure != nil:
			return nil, failure
		case e != nil:
			return e, nil
		case !atomics:
			return nil, errors.New("libfabric no longer offers it")
		}
	}
}
