package ps

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// addressOf gives a path in the user's own temporary directory.
func addressOf(name string) string { return filepath.Join(os.TempDir(), name) }

func socketNames() (names []string, err error) {
	entries, err := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

func peerUser(fd int) (int, error) {
	credentials, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return 0, err
	}
	return int(credentials.Uid), nil
}
