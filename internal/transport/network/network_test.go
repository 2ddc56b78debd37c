package network

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestParsePorts(t *testing.T) {
	for text, want := range map[string]Ports{"": {}, "80": {80, 80}, " 20000 - 20100\r\n": {20000, 20100}, "1-65535": {1, 65535}} {
		if got, err := ParsePorts(text); got != want || err != nil {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"0", "5-4", "1-65536", "-3", "3-", "a-b", "1-2-3"} {
		if _, err := ParsePorts(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestBindTriesEachPortOnce(t *testing.T) {
	var tried []uint16
	err := Ports{65533, 65535}.Bind(func(port uint16) error {
		tried = append(tried, port)
		return syscall.EADDRINUSE
	})
	if slices.Sort(tried); !slices.Equal(tried, []uint16{65533, 65534, 65535}) || !strings.Contains(err.Error(), "65533-65535") {
		t.Errorf("tried %v: %v", tried, err)
	}
}

func TestListenKeepsToItsPorts(t *testing.T) {
	listeners, addrs, err := Listen("", Ports{}, true)
	if err != nil || len(addrs) != 1 || addrs[0].Addr() != Loopback {
		t.Fatal(addrs, err)
	}
	defer listeners[0].Close()
	taken := addrs[0].Port()
	if _, _, err := Listen("", Ports{taken, taken}, true); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("a full range: %v", err)
	}
}

func TestAnUnknownInterfaceIsNamed(t *testing.T) {
	if _, err := Addresses("nosuch0"); err == nil || !strings.Contains(err.Error(), "nosuch0") {
		t.Error(err)
	}
}

func TestOrder(t *testing.T) {
	own := []netip.Prefix{netip.MustParsePrefix("192.0.2.1/24"), netip.MustParsePrefix("198.51.100.7/24")}
	var addrs []netip.AddrPort
	for _, text := range []string{"192.0.2.1:1", "203.0.113.9:1", "198.51.100.8:1"} {
		addrs = append(addrs, netip.MustParseAddrPort(text))
	}
	if got := fmt.Sprint(Order(addrs, own)); got != "[198.51.100.8:1 203.0.113.9:1 192.0.2.1:1]" {
		t.Error(got)
	}
}

func TestRace(t *testing.T) {
	addrs := []netip.AddrPort{netip.AddrPortFrom(Loopback, 1), netip.AddrPortFrom(Loopback, 2), netip.AddrPortFrom(Loopback, 3)}
	err := Race(t.Context(), addrs, func(ctx context.Context, addr netip.AddrPort) error {
		if addr.Port() == 1 {
			<-ctx.Done()
		}
		return ctx.Err()
	})
	if err != nil {
		t.Errorf("a stalled first address: %v", err)
	}
	err = Race(t.Context(), addrs[:2], func(context.Context, netip.AddrPort) error { return errors.New("no") })
	if want := "no address works: 127.0.0.1:1: no; 127.0.0.1:2: no"; err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}
