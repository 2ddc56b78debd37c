package launch

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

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
	if err := l.prepareCoverage(); err != nil {
		return config, release, err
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
				if built[key], done, err = build(sources, l.spec.BuildFlags); err != nil {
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
	if flags := l.spec.BuildFlags; len(flags) > 0 && len(built) == 0 {
		return config, release, SpecError{fmt.Errorf(`%s is a flag of "go build", but %s is not a Go package or file`, flags[0], programs[0].Argv[0])}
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
