package agent

import (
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

	"github.com/covey-mpi/covey/internal/bootstrap/control"
	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/launch/child"
	"github.com/covey-mpi/covey/internal/launch/cpus"
	"github.com/covey-mpi/covey/internal/launch/oob"
	"github.com/covey-mpi/covey/internal/launch/redirect"
	"github.com/covey-mpi/covey/internal/paths"
)

// A rank's descriptors from the launcher lie above those that shell scripts redirect.
const (
	pmiFD     = child.MarkerFD - 2
	controlFD = child.MarkerFD - 1
)

// The shell's exit codes for a program that cannot be run, and for one that is not there.
const (
	codeCannotRun = 126
	codeNotFound  = 127
)

const maxStarters = 8

// start carries out a [StartRequest].
func (a *agent) start(data []byte) {
	var request StartRequest
	if err := oob.Unpack(data, &request); err != nil {
		a.send(oob.Lost, oob.AllProcs, []byte("its agent cannot read the job: "+err.Error()))
		return
	}
	sets := assignCPUs(request.Binding, len(request.Ranks))
	request.PMI.BoundCPUs = cpus.Count(sets)
	a.proxy.Expect(&request)
	shares := cpus.Shares(sets, cpu.Quota())
	programs := make([]func() (*preparedProgram, error), len(request.Programs))
	for i, program := range request.Programs {
		programs[i] = sync.OnceValues(func() (*preparedProgram, error) { return a.prepare(&request, program) })
	}
	// A start keeps its thread until the child has loaded its program, so several go at once.
	var starters sync.WaitGroup
	var next atomic.Int32
	for range min(cpu.Usable(), len(request.Ranks), maxStarters) {
		starters.Go(func() {
			for local := int(next.Add(1) - 1); local < len(request.Ranks); local = int(next.Add(1) - 1) {
				program, err := programs[request.Ranks[local].Program]()
				if err == nil {
					err = a.startRank(&request, program, local, sets[local], shares[local])
				}
				if err != nil {
					a.refuse(request.Ranks[local].Proc, err)
				}
			}
		})
	}
	starters.Wait()
}

// assignCPUs gives up the default where a sandbox forbids binding, since nobody asked for it.
func assignCPUs(b cpus.Binding, ranks int) []cpu.Set {
	sets := cpus.Inherited().Assign(b, ranks)
	if b.Default && cpu.Bound(sets[0], func() error { return nil }) != nil {
		clear(sets)
	}
	return sets
}

func (a *agent) refuse(proc int32, err error) {
	a.send(oob.Refused, proc, append([]byte{byte(StartCode(err))}, err.Error()...))
}

// StartCode returns the exit code for a program that did not start.
func StartCode(err error) int {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, exec.ErrNotFound) {
		return codeNotFound
	}
	return codeCannotRun
}

func (a *agent) startRank(request *StartRequest, program *preparedProgram, local int, bound cpu.Set, share int) (err error) {
	rank := request.Ranks[local]
	// With one processor, Go would wake the library's goroutine only when the program's yields.
	env := slices.Concat([]string{number("GOMAXPROCS", max(share, 2))}, program.env, []string{
		number("COVEY_RANK", rank.Rank), number("COVEY_SIZE", request.Size),
		number("COVEY_LOCAL_RANK", local), number("COVEY_LOCAL_SIZE", len(request.Ranks)),
		number("PMI_RANK", rank.Rank), number("PMI_SIZE", request.Size),
		number("PMI_FD", pmiFD), number(control.Variable, controlFD),
	}, redirect.RankVariables(rank.Rank, request.Size, local, len(request.Ranks)))

	p := &process{agent: a, id: rank.Proc, program: program, done: make(chan struct{})}
	files := make([]*os.File, child.MarkerFD+1)
	defer p.ends.CloseTheirs()
	switch rank.Stdin {
	case Empty:
		files[syscall.Stdin] = child.Null()
	case Inherited:
		files[syscall.Stdin] = os.Stdin
	case Forwarded:
		p.stdin, files[syscall.Stdin] = p.ends.Input()
	}
	p.stdout, files[syscall.Stdout] = p.ends.Output()
	p.stderr, files[syscall.Stderr] = p.ends.Output()
	p.pmi, files[pmiFD] = p.ends.Socket()
	p.control, files[controlFD] = p.ends.Socket()
	files[child.MarkerFD] = a.watchdog.Marker
	if err = p.ends.Err; err == nil {
		err = cpu.Bound(bound, func() (err error) {
			p.pid, err = child.Start(program.Path, program.Argv, program.Dir, env, files, a.watchdog.Attributes())
			return err
		})
	}
	if err != nil {
		p.ends.CloseOurs()
		return fmt.Errorf("%s: %w%s", program.Argv[0], err, Explain(err, program.Path, program.Dir))
	}
	a.watchdog.Add(p.pid)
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
	for _, place := range append(filepath.SplitList(child.Getenv(env, "PATH")), ".") {
		if path, err := paths.Abs(paths.From(dir, paths.From(place, name))); err == nil {
			if _, err := exec.LookPath(path); err == nil {
				return path, nil
			}
		}
	}
	return "", fmt.Errorf("%s: %w", name, exec.ErrNotFound)
}
