package launch

import (
	"bufio"
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/covey-mpi/covey/internal/launch/agent"
	"github.com/covey-mpi/covey/internal/launch/plan"
	"github.com/covey-mpi/covey/internal/launch/redirect"
	"github.com/covey-mpi/covey/internal/launch/tree"
	"github.com/covey-mpi/covey/internal/paths"
)

// prepare finds or builds the programs, and works out how other hosts get them.
// The caller calls release when they have run, also after an error.
func (l *launcher) prepare(programs []plan.Program) (config tree.Config, release func(), err error) {
	var builds []func()
	release = func() {
		for _, release := range builds {
			release()
		}
	}
	config = l.spec.TreeConfig()
	if config.Agent, err = os.Executable(); err != nil {
		config.Agent = os.Args[0] // with no /proc, one host still works
	}
	if dir := config.Settings.OutputDir; dir != "" {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return config, release, fmt.Errorf("--output-dir: %w", err)
		}
	}
	built := map[string]string{}
	commands := map[string]redirect.Command{} // those whose libraries are shipped, by path
	for i := range programs {
		p := &programs[i]
		env := slices.Concat(l.spec.Env, l.programEnv(p))
		path, err := agent.LookPath(p.Argv[0], p.Dir, env)
		if sources := goSources(p.Argv, err == nil); len(sources) > 0 {
			key := plan.Quoted(sources)
			if built[key] == "" {
				var done func()
				if built[key], done, err = build(sources); err != nil {
					return config, release, err
				}
				builds = append(builds, done)
			}
			p.Path, p.Argv = built[key], p.Argv[len(sources)-1:]
			config.Ship = append(config.Ship, p.Path) // no other host has what was just built
			continue
		}
		// A relative path means what it does to the user's shell, and failing that, what it does in -wdir.
		if path = existing(path, p.Dir); path != "" && (config.Settings.Ship || strings.Contains(p.Argv[0], "/")) {
			p.Path = path
			if config.Settings.Ship {
				config.Ship = append(config.Ship, path)
			}
		}
		if config.Settings.Ship {
			commands[path] = redirect.Command{Path: path, Dir: p.Dir, Env: env, OwnMPI: config.Settings.OwnMPI}
		}
	}
	if len(commands) > 0 {
		installation := redirect.Beside(config.Agent)
		libraries, links := installation.Files(slices.Collect(maps.Values(commands)))
		config.Ship, config.Lib, config.Links = append(config.Ship, libraries...), string(installation), links
	}
	// Whatever is shipped, the agent goes along.
	if config.Settings.Ship || len(config.Ship) > 0 {
		config.Ship = slices.Compact(slices.Sorted(slices.Values(append(config.Ship, config.Agent))))
	}
	return config, release, nil
}

// existing returns the absolute path of a file in the current directory or in dir, if there is one.
func existing(path, dir string) string {
	for _, candidate := range []string{path, paths.From(dir, path)} {
		if info, err := os.Stat(candidate); err == nil && !info.IsDir() {
			absolute, _ := paths.Abs(candidate) // empty on failure
			return absolute
		}
	}
	return ""
}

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
func build(sources []string) (path string, release func(), err error) {
	cmd := exec.Command("go", "run", "-exec", `sh -c 'echo "$0"; read done; true'`)
	cmd.Stderr, cmd.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Setpgid: true}
	if os.Getenv("HOME") == "" { // Go needs it for its caches
		if account, err := user.Current(); err == nil {
			cmd.Env = append(os.Environ(), "HOME="+account.HomeDir)
		}
	}
	for _, source := range sources {
		// Build where the source is, since that may be another module.
		if info, err := os.Stat(source); err == nil {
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
