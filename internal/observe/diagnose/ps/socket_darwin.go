package ps

import (
	"os"
	"path/filepath"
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
