package network

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"syscall"
)

// Listen opens TCP listeners within ports, and returns the addresses at which
// they are reached. It listens on the interfaces in iface if there are any,
// else on loopback if local is set, else everywhere.
func Listen(iface string, ports Ports, local bool) ([]net.Listener, []netip.AddrPort, error) {
	reach := []netip.Addr{Loopback}
	if iface != "" || !local {
		prefixes, err := Addresses(iface)
		if err != nil {
			return nil, nil, err
		}
		reach = nil
		for _, prefix := range prefixes {
			reach = append(reach, prefix.Addr())
		}
	}
	bound := reach
	if iface == "" && !local {
		bound = []netip.Addr{{}}
	}

	var listeners []net.Listener
	var addrs []netip.AddrPort
	err := ports.Bind(func(port uint16) (err error) {
		listeners, addrs, err = listenAll(bound, port)
		return err
	})
	if err == nil && !bound[0].IsValid() {
		port := addrs[0].Port()
		addrs = nil
		for _, ip := range reach {
			addrs = append(addrs, netip.AddrPortFrom(ip, port))
		}
	}
	return listeners, addrs, err
}

// listenAll listens on each of ips, where the zero address means everywhere.
func listenAll(ips []netip.Addr, port uint16) (listeners []net.Listener, addrs []netip.AddrPort, err error) {
	config := net.ListenConfig{Control: control}
	config.SetMultipathTCP(false)
	for _, ip := range ips {
		address := net.TCPAddrFromAddrPort(netip.AddrPortFrom(ip, port))
		var l net.Listener
		l, err = config.Listen(context.Background(), "tcp", address.String())
		if errors.Is(err, syscall.EADDRNOTAVAIL) {
			continue // An IPv6 address is listed before it can be used.
		}
		if err != nil {
			for _, l := range listeners {
				l.Close()
			}
			return nil, nil, err
		}
		listeners = append(listeners, l)
		addrs = append(addrs, netip.AddrPortFrom(ip, l.Addr().(*net.TCPAddr).AddrPort().Port()))
	}
	if len(listeners) > 0 {
		err = nil
	}
	return listeners, addrs, err
}

// control tunes a socket before it listens or connects.
func control(_, _ string, raw syscall.RawConn) error {
	return raw.Control(func(fd uintptr) { avoidPacing(int(fd)) })
}
