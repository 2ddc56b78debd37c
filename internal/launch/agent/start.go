package agent

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/covey-mpi/covey/internal/control"
	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/launch/child"
	"github.com/covey-mpi/covey/internal/launch/cpus"
	"github.com/covey-mpi/covey/internal/launch/oob"
	"github.com/covey-mpi/covey/internal/paths"
)

// A rank's descriptors from the launcher lie above those that shell scripts redirect.
const (
	pmiFD = 10 + iota
	controlFD
	lifelineFD
)

// The shell's exit codes for a program that cannot be run, and for one that is not there.
const (
	codeCannotRun = 126
	codeNotFound  = 127
)

const maxStarters = 8

var usableCPUs = sync.OnceValue(cpu.Usable)

// start carries out an order.
func (a *agent) start(data []byte) {
	var order Order
	if err := oob.Unpack(data, &order); err != nil {
		a.send(oob.Lost, oob.AllProcs, []byte("its agent cannot read the job: "+err.Error()))
		return
	}
	sets := cpus.Here().Assign(order.Binding, len(order.Ranks))
	// A start keeps its thread until the child has loaded its program, so several go at once.
	var starters sync.WaitGroup
	var next atomic.Int32
	for range min(usableCPUs(), len(order.Ranks), maxStarters) {
		starters.Go(func() {
			for local := int(next.Add(1) - 1); local < len(order.Ranks); local = int(next.Add(1) - 1) {
				if err := a.startRank(&order, local, sets[local]); err != nil {
					a.refuse(order.Ranks[local].Proc, err)
				}
			}
		})
	}
	starters.Wait()
}

func (a *agent) refuse(proc int32, err error) {
	code := codeCannotRun
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, exec.ErrNotFound) {
		code = codeNotFound
	}
	a.send(oob.Refused, proc, append([]byte{byte(code)}, err.Error()...))
}

func (a *agent) startRank(order *Order, local int, bound []int) error {
	rank := order.Ranks[local]
	program := order.Programs[rank.Program]
	if _, err := os.Stat(program.Dir + "/."); program.Dir != "" && err != nil {
		if !program.DirOptional || !a.router.Shipped() {
			return fmt.Errorf("working directory %s: %w", program.Dir, errors.Unwrap(err))
		}
		program.Dir = ""
	}
	// With one processor, Go would wake the library's goroutine only when the program's yields.
	share := max(cmp.Or(len(bound), usableCPUs()/len(order.Ranks)), 2)
	env := slices.Concat([]string{number("GOMAXPROCS", share)}, a.env, order.Env, program.Env, []string{
		number("COVEY_RANK", rank.Rank), number("COVEY_SIZE", order.Size),
		number("COVEY_LOCAL_RANK", local), number("COVEY_LOCAL_SIZE", len(order.Ranks)),
		number("PMI_RANK", rank.Rank), number("PMI_SIZE", order.Size),
		number("PMI_FD", pmiFD), number(control.Variable, controlFD),
	})
	if program.Dir != "" {
		env = append(env, "PWD="+program.Dir)
	}
	path, err := LookPath(a.router.Locate(program.Path), program.Dir, env)
	if err != nil {
		return err
	}

	p := &process{agent: a, id: rank.Proc, done: make(chan struct{})}
	cmd := &exec.Cmd{
		Path: path, Args: program.Argv, Dir: program.Dir, Env: env,
		ExtraFiles: make([]*os.File, lifelineFD-2), SysProcAttr: child.Attributes(syscall.SIGKILL),
	}
	extra := func(fd int) **os.File { return &cmd.ExtraFiles[fd-3] }
	defer p.ends.CloseTheirs()
	switch rank.Stdin {
	case Inherited:
		cmd.Stdin = os.Stdin
	case Forwarded:
		p.stdin, cmd.Stdin = p.ends.Input()
	}
	p.stdout, cmd.Stdout = p.ends.Output()
	p.stderr, cmd.Stderr = p.ends.Output()
	p.pmi, *extra(pmiFD) = p.ends.Socket()
	p.control, *extra(controlFD) = p.ends.Socket()
	_, *extra(lifelineFD) = p.ends.Input()
	if err = p.ends.Err; err == nil {
		err = cpus.Bound(bound, cmd.Start)
	}
	if err != nil {
		p.ends.CloseOurs()
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err
		}
		return fmt.Errorf("%s: %w%s", program.Argv[0], err, explain(err, path, program.Dir))
	}
	p.pid = cmd.Process.Pid
	_ = cmd.Process.Release()                   // its Wait would not report a stop
	_ = child.Tether(*extra(lifelineFD), p.pid) // a second line of defence, for the rank's children
	a.send(oob.Started, p.id, fmt.Append(nil, p.pid, bound))
	p.serve()
	return nil
}

func number(variable string, n int) string { return variable + "=" + strconv.Itoa(n) }

// LookPath finds an executable as a rank in dir with env would: a bare name on
// its PATH, and then, as other launchers do, in dir.
func LookPath(name, dir string, env []string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	for _, place := range append(filepath.SplitList(Getenv(env, "PATH")), ".") {
		if path, err := paths.Abs(paths.From(dir, paths.From(place, name))); err == nil {
			if _, err := exec.LookPath(path); err == nil {
				return path, nil
			}
		}
	}
	return "", fmt.Errorf("%s: %w", name, exec.ErrNotFound)
}

// Getenv returns the last value of a variable in env.
func Getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
