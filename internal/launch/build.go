package launch

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/covey-mpi/covey/internal/launch/child"
	"github.com/covey-mpi/covey/internal/paths"
)

// goSources returns the Go package or files that a command starts with, if it does.
func goSources(argv []string, found bool) []string {
	name := argv[0]
	if files := slices.IndexFunc(append(slices.Clip(argv), ""), func(arg string) bool { return !strings.HasSuffix(arg, ".go") }); files > 0 {
		return argv[:files]
	}
	domain, _, nested := strings.Cut(name, "/")
	info, err := os.Stat(name)
	isDir := err == nil && info.IsDir() && (nested || !found)
	_, domainErr := os.Stat(domain)
	isImportPath := nested && strings.Index(domain, ".") > 0 && domainErr != nil
	if isDir || isImportPath {
		return argv[:1]
	}
	return nil
}

// build runs "go run" with an -exec that prints the executable's path, and waits until release
// is called or this process dies. That uses Go's cache of executables, and Go cleans up even
// after a launcher that was killed.
func build(sources, flags []string) (path string, release func(), err error) {
	cmd := exec.Command("go", "run", "-exec", `sh -c 'echo "$0"; read done; true'`)
	cmd.Args = append(cmd.Args, flags...)
	cmd.Stderr, cmd.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Setpgid: true}
	if os.Getenv("HOME") == "" { // Go needs it for its caches
		if account, err := user.Current(); err == nil {
			cmd.Env = append(os.Environ(), "HOME="+account.HomeDir)
		}
	}
	for _, source := range sources {
		switch info, err := os.Stat(source); {
		case err != nil: // It is an import path.
		case len(flags) > 0 && moduleOf(source) == moduleOf("."): // Build here, since the flags may hold relative paths.
			if !filepath.IsAbs(source) {
				source = "./" + filepath.Clean(source)
			}
		default: // Build where the source is, since that may be another module.
			source, _ = paths.Abs(source) // it was just found, so there is a working directory
			if cmd.Dir = cmp.Or(cmd.Dir, filepath.Dir(source)); info.IsDir() {
				cmd.Dir, source = source, "."
			}
		}
		cmd.Args = append(cmd.Args, source)
	}
	hold, err := cmd.StdinPipe()
	if err != nil {
		return "", nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", nil, fmt.Errorf("%s is not an executable, and building it as Go needs the go command: %w", sources[0], err)
	}
	release = func() {
		hold.Close()
		_ = cmd.Wait() // it has said what went wrong, if anything
	}
	if path, err = bufio.NewReader(stdout).ReadString('\n'); err != nil {
		release()
		return "", nil, fmt.Errorf("cannot build %s", sources[0])
	}
	return strings.TrimSuffix(path, "\n"), release, nil
}

// moduleOf returns the directory of the module that holds a path, or nothing.
func moduleOf(path string) string {
	dir, _ := paths.Abs(path) // empty on failure
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	return ""
}

// coverageVariable names the directory in which a Go program leaves its coverage.
const coverageVariable = "GOCOVERDIR"

// prepareCoverage makes that directory, without which each rank would lose its counts at its end.
func (l *launcher) prepareCoverage() error {
	if !covers(l.spec.BuildFlags) {
		return nil
	}
	for i := range l.spec.Programs {
		p := &l.spec.Programs[i]
		dir := child.Getenv(slices.Concat(l.spec.Env, l.programEnv(p)), coverageVariable)
		if dir == "" {
			continue // The ranks warn of that, as under "go run".
		}
		if err := os.MkdirAll(paths.From(p.Dir, dir), 0o777); err != nil {
			return fmt.Errorf("%s: %w", coverageVariable, err)
		}
	}
	return nil
}

// covers reports whether some flags of "go build" turn coverage on.
func covers(flags []string) (on bool) {
	for _, flag := range flags {
		switch name, value, _ := strings.Cut(flag, "="); name {
		case "-cover":
			on, _ = strconv.ParseBool(cmp.Or(value, "true")) // The go command refuses any other value.
		case "-covermode", "-coverpkg":
			on = true
		}
	}
	return on
}
