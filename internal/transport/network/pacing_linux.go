package network

import (
	"strings"

	"golang.org/x/sys/unix"
)

// avoidPacing takes a socket off BBR, which spreads each burst over time at the
// rate it last saw: an exchange of 1 MiB takes twice as long. Any other choice
// of the administrator's stands. Once a socket is connected its pacing stays.
func avoidPacing(fd int) {
	current, _ := unix.GetsockoptString(fd, unix.IPPROTO_TCP, unix.TCP_CONGESTION)
	if strings.HasPrefix(current, "bbr") {
		// Reno is the one that Linux always allows to every user.
		_ = unix.SetsockoptString(fd, unix.IPPROTO_TCP, unix.TCP_CONGESTION, "reno")
	}
}
