package ps

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// addressOf gives an abstract address, of which a killed launcher leaves nothing.
func addressOf(name string) string { return "@" + name }

func socketNames() (names []string, err error) {
	table, err := os.ReadFile("/proc/net/unix")
	for line := range strings.Lines(string(table)) {
		if _, name, abstract := strings.Cut(line, " @"); abstract {
			names = append(names, strings.TrimSpace(name))
		}
	}
	return names, err
}

func peerUser(fd int) (int, error) {
	credentials, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, err
	}
	return int(credentials.Uid), nil
}
