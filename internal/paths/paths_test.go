package paths

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestFrom(t *testing.T) {
	for _, c := range [][3]string{
		{"", "a", "a"}, {"/", "a", "/a"}, {"dir/", "a", "dir/a"}, {"dir", "/a", "/a"}, {"link", "../a", "link/../a"},
	} {
		if got := From(c[0], c[1]); got != c[2] {
			t.Errorf("%q from %q is %q, want %q", c[1], c[0], got, c[2])
		}
	}
}

func TestAbs(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err := errors.Join(err, os.MkdirAll(root+"/real/sub/deep", 0o700), os.Symlink("real/sub", root+"/link"), os.WriteFile(root+"/file", nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	t.Chdir(root + "/link")
	for name, want := range map[string]string{
		"":                           root + "/link",
		".//a/":                      root + "/link/a",
		"deep/../a":                  root + "/link/a",
		"..":                         root + "/real",
		"deep/../../../a":            root + "/a",
		root + "/link/../a":          root + "/real/a",
		root + "/elsewhere/a/../../": root + "/elsewhere/a/../..",
		root + "/file/../a":          root + "/file/../a",
		"/..":                        "/",
	} {
		if got, err := Abs(name); got != want || err != nil {
			t.Errorf("%q gives %q, %v, want %q", name, got, err, want)
		}
	}
}
