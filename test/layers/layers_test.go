package layers

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/covey-mpi/covey/"

// layers lists packages from the top down; a name stands for those below it too.
// A package of internal/ that is not listed is a leaf.
var layers = [][]string{
	{"cmd", "examples", "test", "bench"},
	{"internal/bench", "internal/launch"},
	{"mpi", "capi"},
	{"internal/file", "internal/rma"},
	{"internal/comm"},
	{"internal/job"},
	{"internal/coll", "internal/diag", "internal/face"},
	{"internal/engine"},
	{"internal/transport"},
	{"internal/shmem"},
	{"internal"},
}

func within(pkg, root string) bool { return pkg == root || strings.HasPrefix(pkg, root+"/") }

// place returns the depth of a package and the name that it is listed under.
func place(pkg string) (int, string) {
	for depth, roots := range layers {
		if i := slices.IndexFunc(roots, func(root string) bool { return within(pkg, root) }); i >= 0 {
			return depth, roots[i]
		}
	}
	return -1, ""
}

func list(t *testing.T, args ...string) []string {
	cmd := exec.Command("go", append([]string{"list"}, args...)...)
	cmd.Dir = "../.."
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(strings.ReplaceAll(string(out), module, "./")), "\n")
}

func TestImportsPointDown(t *testing.T) {
	for _, line := range list(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		names := strings.Fields(line)
		depth, root := place(names[0][2:])
		if depth < 0 {
			t.Errorf("%s is in no layer", names[0])
		}
		for _, imported := range names[1:] {
			if imported == "C" && root != "capi" {
				t.Errorf("%s uses cgo", names[0])
			}
			if pkg, own := strings.CutPrefix(imported, "./"); own {
				if d, r := place(pkg); d <= depth && r != root {
					t.Errorf("%s imports %s, which is not below it", names[0], imported)
				}
			}
		}
	}
}

func TestProgramsDependOnLittle(t *testing.T) {
	for _, pkg := range list(t, "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}", "./mpi/...") {
		if !strings.HasPrefix(pkg, "./") && !within(pkg, "golang.org/x/sys") || within(pkg, "./internal/launch") {
			t.Errorf("a program that imports mpi gets %s", pkg)
		}
	}
}
