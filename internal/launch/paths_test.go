package launch_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// linked makes a directory with the files, and returns it and a way to run
// launchers below it, in a directory that they have entered through a link.
func linked(t *testing.T, files map[string]string) (above string, launcher func(args ...string) *run) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	above, link := root+"/real", root+"/link"
	err = errors.Join(err, os.MkdirAll(above+"/sub", 0o700), os.Symlink("real/sub", link))
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(above, name), []byte(text), 0o700))
	}
	if err != nil {
		t.Fatal(err)
	}
	return above, func(args ...string) *run {
		r := command(t, append([]string{"-n", "1"}, args...)...)
		r.Dir, r.Env = link, append(r.Env, "PWD="+link)
		return r
	}
}

func TestDotDotAfterALinkFindsProgramsAndDirectories(t *testing.T) {
	above, launcher := linked(t, map[string]string{"greet": "#!/bin/sh\necho hello\n", "orphan": "#!/no/such/shell\n"})
	launcher("-wdir", "..", "sh", "-c", "pwd -P").ends(0).prints(above)
	launcher("-wdir", "..", "printenv", "PWD").ends(0).prints(above)
	launcher("../greet").ends(0).prints("hello")
	launcher("-path", "..", "greet").ends(0).prints("hello")
	launcher("-wdir", filepath.Dir(above), "link/../greet").ends(0).prints("hello")
	launcher("--remote", remote, "-H", "a", "--ship", "../greet").ends(0).prints("hello")
	launcher("../orphan").ends(127, `its interpreter "/no/such/shell"`)
}

func TestDotDotAfterALinkPlacesOutput(t *testing.T) {
	above, launcher := linked(t, nil)
	through := filepath.Dir(above) + "/link/.."
	launcher("--output-dir", through+"/logs", "--trace", through+"/trace", "--report", "../report", "echo", "hello").ends(0)
	for _, name := range []string{"logs/rank.0.out", "trace", "report"} {
		if text, err := os.ReadFile(filepath.Join(above, name)); len(text) == 0 {
			t.Errorf("%s is empty: %v", name, err)
		}
	}
}

func TestDotDotAfterALinkFindsGoSource(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("needs the go command")
	}
	_, launcher := linked(t, map[string]string{"go.mod": "module hello\n", "main.go": "package main\nfunc main() { println(\"hello\") }\n"})
	for _, source := range []string{"..", "../main.go"} {
		r := launcher(source)
		r.Env = append(os.Environ(), r.Env...)
		r.ends(0, "hello")
	}
}
