package network

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"
)

// stagger is the head start that each address has over the next.
const stagger = 100 * time.Millisecond

// Dial connects to addr, giving up after timeout.
func Dial(ctx context.Context, addr netip.AddrPort, timeout time.Duration) (net.Conn, error) {
	dialer := net.Dialer{Timeout: timeout, Control: control}
	conn, err := dialer.DialContext(ctx, "tcp", addr.String())
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err // The caller knows the address.
	}
	return conn, err
}

// Order sorts another host's addresses by how likely they are to work: first those on one of
// this host's subnets, last those that this host has too, as with docker0.
func Order(addrs []netip.AddrPort, own []netip.Prefix) []netip.AddrPort {
	priority := func(addr netip.AddrPort) int {
		switch ip := addr.Addr(); {
		case slices.ContainsFunc(own, func(p netip.Prefix) bool { return p.Addr() == ip }):
			return 2
		case slices.ContainsFunc(own, func(p netip.Prefix) bool { return p.Contains(ip) }):
			return 0
		}
		return 1
	}
	return slices.SortedStableFunc(slices.Values(addrs), func(a, b netip.AddrPort) int {
		return cmp.Compare(priority(a), priority(b))
	})
}

// Race calls try for each address in turn, starting the next when one fails or
// is slow, until one succeeds. Then it cancels the others' context and waits for
// them, so try must cope with a second success. The error lists every address.
func Race(ctx context.Context, addrs []netip.AddrPort, try func(context.Context, netip.AddrPort) error) error {
	if len(addrs) == 0 {
		return errors.New("it has no address")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	failures := make([]string, len(addrs))
	results := make(chan error)
	won := false
	for started, running := 0, 0; running > 0 || (!won && started < len(addrs)); {
		var next <-chan time.Time
		if i := started; !won && i < len(addrs) {
			started++
			running++
			next = time.After(stagger)
			go func() {
				err := try(ctx, addrs[i])
				failures[i] = fmt.Sprintf("%v: %v", addrs[i], err)
				results <- err
			}()
		}
		select {
		case <-next:
		case err := <-results:
			running--
			if err == nil {
				won = true
				cancel()
			}
		}
	}
	if won {
		return nil
	}
	return errors.New("no address works: " + strings.Join(failures, "; "))
}
