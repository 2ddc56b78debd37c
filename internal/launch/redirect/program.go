package redirect

import (
	"debug/elf"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"syscall"

	"github.com/covey-mpi/covey/internal/launch/child"
	"github.com/covey-mpi/covey/internal/launch/linkage"
	"github.com/covey-mpi/covey/internal/paths"
)

// A Command is a program, and how it is run.
type Command struct {
	Path   string // from Dir
	Dir    string
	Env    []string
	Ranks  int // of its job
	OwnMPI bool
}

// A program is an open command.
type program struct {
	*linkage.Object
	command      Command
	installation Installation
	obstacle     string // why the auditor has no effect on it, if it has none
	libraries    linkage.Libraries
}

func (in Installation) open(c Command) (*program, error) {
	o, err := linkage.Open(paths.From(c.Dir, c.Path))
	if err != nil {
		return nil, err
	}
	p := &program{Object: o, command: c, installation: in}
	switch {
	case o.UsesMusl():
		p.obstacle = "it uses musl, whose loader cannot redirect libraries"
	case o.Class != elf.ELFCLASS64:
		p.obstacle = "it is a 32-bit program"
	case o.Machine != map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}[runtime.GOARCH]:
		p.obstacle = "it is a program for another processor"
	case changesUser(o.Path):
		p.obstacle = "it is setuid or setgid, so the loader does not redirect its libraries"
	case in == "":
		p.obstacle = notInstalled
	}
	return p, nil
}

const notInstalled = `this covey command has no C libraries beside it ("make install" builds them)`

// UnseenObstacles says why a program that passed the check at its start may yet be on its own MPI.
func (in Installation) UnseenObstacles() string {
	if in == "" {
		return notInstalled
	}
	return "it may be static, setuid or built for musl, run in a container or without " + auditVariable + ", or be on a host that lacks Covey's libraries"
}

func changesUser(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	owner := info.Sys().(*syscall.Stat_t)
	return info.Mode()&fs.ModeSetuid != 0 && int(owner.Uid) != os.Getuid() || info.Mode()&fs.ModeSetgid != 0 && int(owner.Gid) != os.Getgid()
}

func (p *program) close() {
	p.libraries.Close()
	p.Close()
}

// allLibraries returns the libraries that the program will load, Covey's among them.
func (p *program) allLibraries() linkage.Libraries {
	if p.libraries == nil {
		in := p.installation
		if p.obstacle != "" || p.command.OwnMPI {
			in = ""
		}
		p.libraries = linkage.Search{Dir: p.command.Dir, LibraryPath: child.Getenv(p.command.Env, "LD_LIBRARY_PATH"), Replace: in.replacement}.Libraries(p.Object)
	}
	return p.libraries
}

// An mpiLibrary is the library by which a program's MPI is known.
type mpiLibrary struct {
	linkage.Library
	*abi
}

// mpiAmong returns the first library of an MPI, or nil.
func mpiAmong(libraries linkage.Libraries) *mpiLibrary {
	for _, l := range libraries {
		// A library that only shares an MPI's name has no MPI_Init.
		if usualName(l.Name) != fortranLibrary && (l.Replaced || isMPI(l.Name) && (l.Object == nil || l.Object.Mentions("MPI_Init"))) {
			return &mpiLibrary{l, abiOf(l.Name, l.Asker)}
		}
	}
	return nil
}

// Identify reports whether a program itself names an MPI's library, and whether it is written in Go.
func Identify(path string) (linksMPI, isGo bool) {
	o, err := linkage.Open(path)
	if err != nil { // a script, or what exec will explain
		return false, false
	}
	defer o.Close()
	return slices.ContainsFunc(o.Needed, isMPI), o.IsGo()
}

// check returns why a command must not run, if it would not be on Covey, or its ranks would be separate jobs.
// It looks at the program's libraries only where the auditor will not.
func (in Installation) check(c Command) error {
	p, err := in.open(c)
	if err != nil { // a script, or what exec will explain
		return nil
	}
	defer p.close()
	namesMPI := slices.ContainsFunc(p.Needed, isMPI)
	if p.IsGo() && !namesMPI { // It would pay the most for a closer look, and has an MPI least often.
		return nil
	}
	if p.obstacle == "" && !c.OwnMPI {
		if slices.ContainsFunc(p.Needed, func(name string) bool { return in.replacement(name) != "" && abiOf(name, p.Object) != otherOpenMPI }) {
			return nil
		}
		if !namesMPI && !p.Mentions("MPI_Init") && !p.Contains("MPI_Init") {
			return nil
		}
	}
	return p.verdict()
}

// verdict is check with no shortcut.
func (p *program) verdict() error {
	c, mpi := p.command, mpiAmong(p.allLibraries())
	if mpi == nil {
		return p.verdictOnInside()
	}
	switch builtFor := fmt.Sprintf("it was built for %s (%s)", mpi.name, mpi.Name); {
	case mpi.abi == standardABI:
		return nil
	case c.OwnMPI:
		return checkOwn(mpi.abi, c.Ranks)
	case mpi.folder == "":
		return fmt.Errorf("%s, which Covey cannot stand in for: %s", builtFor, remedy(mpi.abi))
	case p.obstacle != "":
		return fmt.Errorf("%s, and %s: %s", builtFor, p.obstacle, remedy(mpi.abi))
	case !mpi.Replaced:
		return fmt.Errorf("%s, and %s has no such library: %s", builtFor, p.installation.path(mpi.folder), remedy(mpi.abi))
	}
	return nil
}

// inside finds an MPI that is linked into the program, or into a library from which the program
// takes MPI_Init. It returns that object in words, and its ABI or nil.
func (p *program) inside() (holder string, a *abi) {
	if p.Contains("MPI_Init") {
		return "it", abiInside(p.Object)
	}
	if p.Mentions("MPI_Init") {
		for _, l := range p.allLibraries() {
			if l.Object != nil && l.Object.Contains("MPI_Init") {
				return "its library " + l.Name, abiInside(l.Object)
			}
		}
	}
	return "", nil
}

func abiInside(o *linkage.Object) *abi {
	switch {
	case o.Contains("ompi_mpi_init"):
		return openMPIABI
	case o.Contains("MPIR_Err_create_code"):
		return mpichABI
	case o.Mentions("dlopen"): // It may pass the calls on to a library.
		return nil
	}
	return unknownABI
}

func (p *program) verdictOnInside() error {
	switch holder, a := p.inside(); {
	case a == nil:
		return nil
	case p.command.OwnMPI:
		return checkOwn(a, p.command.Ranks)
	case a != unknownABI:
		return fmt.Errorf("%s is linked statically with an MPI (%s), which cannot be replaced: %s", holder, a.name, remedy(a))
	case p.command.Ranks > 1:
		return fmt.Errorf("%s has an MPI_Init of its own, as serial builds do, so the ranks would run as separate jobs: "+
			"use a parallel build, or pass --own-mpi to Covey's mpiexec", holder)
	}
	return nil
}

func isOpenMPI(a *abi) bool { return a == openMPIABI || a == otherOpenMPI }

func checkOwn(a *abi, ranks int) error {
	if isOpenMPI(a) && ranks > 1 {
		return fmt.Errorf("with --own-mpi its ranks would run as separate jobs, since Open MPI does not speak PMI-1: start it with %s", a.launcher)
	}
	return nil
}

func remedy(a *abi) string {
	if isOpenMPI(a) {
		return "rebuild it with Covey's mpicc, or start it with " + a.launcher
	}
	return "rebuild it with Covey's mpicc, pass --own-mpi to Covey's mpiexec, or start it with " + a.launcher
}
