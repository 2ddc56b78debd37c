package redirect

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/covey-mpi/covey/internal/launch/linkage"
)

// Describe says in sentences which MPI a program or library was built for. Problem is why it will not run on Covey.
func (in Installation) Describe(c Command) (lines []string, problem, err error) {
	p, err := in.open(c)
	if errors.Is(err, linkage.ErrNotELF) {
		return nil, nil, fmt.Errorf("%w; for a script, name the program that it runs or the module that it imports", err)
	} else if err != nil {
		return nil, nil, err
	}
	defer p.close()
	if isMPI(filepath.Base(c.Path)) && p.Contains("MPI_Init") {
		return nil, nil, fmt.Errorf("%s is an MPI's own library; name a program or a library that uses it", c.Path)
	}
	say := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	mpi := mpiAmong(p.allLibraries())
	found, missing := p.mpiSymbols()
	_, inside := p.inside()
	switch {
	case mpi != nil && mpi.Asker == p.Object:
		say("%s was built for %s: it needs %s.", c.Path, mpi.name, mpi.Name)
	case mpi != nil:
		say("%s was built for %s: it needs %s, through %s.", c.Path, mpi.name, mpi.Name, filepath.Base(mpi.Asker.Path))
	case inside != nil:
		say("%s has an MPI inside.", c.Path)
	case len(missing) > 0:
		say("%s calls MPI but names no library, so it uses that of the program that loads it.", c.Path)
	default:
		say("%s needs no MPI library at its start.", c.Path)
	}
	for _, l := range p.allLibraries() {
		switch {
		case l.Object == nil && !isMPI(l.Name):
			say("%s was not found, so what it needs is unknown.", l.Name)
		case l.Replaced && l.Object != nil && !strings.HasPrefix(l.Asker.Path, in.path()+"/covey/"):
			say("%s is replaced by %s.", l.Name, l.Object.Path)
		}
	}
	if problem = p.verdict(); problem == nil && mpi != nil && mpi.Replaced {
		if problem = lack(missing); problem == nil {
			say("Covey has every MPI symbol that it needs (%d).", found)
		}
	}
	return lines, problem, nil
}

// MissingSymbols returns an error that names what a command needs and Covey lacks, if there is any.
func (in Installation) MissingSymbols(c Command) error {
	p, err := in.open(c)
	if err != nil {
		return nil
	}
	defer p.close()
	if mpi := mpiAmong(p.allLibraries()); mpi == nil || !mpi.Replaced || mpi.abi == otherOpenMPI {
		return nil
	}
	_, missing := p.mpiSymbols()
	return lack(missing)
}

func lack(missing []string) error {
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("it needs symbols that Covey lacks: %s", strings.Join(missing, ", "))
}

// mpiSymbols counts the symbols that the program and its libraries take from Covey, and lists those
// of MPI that nothing defines.
func (p *program) mpiSymbols() (found int, missing []string) {
	wanted, fromCovey, fromOthers := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, l := range append(linkage.Libraries{{Object: p.Object}}, p.allLibraries()...) {
		if l.Object == nil {
			continue
		}
		imports, exports := l.Object.Symbols()
		defined := fromOthers
		if l.Replaced {
			imports, defined = nil, fromCovey
		}
		for _, name := range imports {
			wanted[name] = true
		}
		for _, name := range exports {
			defined[name] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if fromCovey[name] {
			found++
		} else if !fromOthers[name] && isMPISymbol(name) {
			missing = append(missing, name)
		}
	}
	return found, missing
}
