//go:build cgo && linux

package pmix

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/covey-mpi/covey/internal/bootstrap"
	"github.com/covey-mpi/covey/internal/paths"
)

// mustCollect reports whether a fence has to collect all values in order to be a barrier.
// Slurm runs other fences along its tree of nodes. With fewer nodes than TreeWidth it builds no tree,
// and each node leaves the fence on its own. A fence that collects goes round a ring instead.
func mustCollect(namespace string, nodes int) bool {
	if !strings.HasPrefix(namespace, bootstrap.SlurmNamespace) || nodes == 1 {
		return false
	}
	const defaultWidth = 50 // or less, in later versions
	width, err := treeWidth(os.Getenv("SLURM_CONF"), 0)
	return err != nil || nodes < cmp.Or(width, defaultWidth)
}

// treeWidth returns the TreeWidth that a slurm.conf or a file that it includes sets, or 0.
func treeWidth(path string, depth int) (width int, err error) {
	const deepest = 16
	if depth > deepest {
		return 0, os.ErrInvalid
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(string(content)) {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(strings.ReplaceAll(line, "=", " "))
		for i := 0; i+1 < len(words); i++ {
			set := 0
			if i == 0 && strings.EqualFold(words[i], "Include") {
				set, err = treeWidth(paths.From(filepath.Dir(path), words[i+1]), depth+1)
			} else if strings.EqualFold(words[i], "TreeWidth") {
				set, err = strconv.Atoi(words[i+1])
			}
			if err != nil {
				return 0, err
			}
			width = cmp.Or(set, width)
		}
	}
	return width, nil
}
