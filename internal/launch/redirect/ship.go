package redirect

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/covey-mpi/covey/internal/launch/linkage"
)

// Files returns the files of the installation that a host needs to run some commands. Links has
// those that are symbolic links to others of them, each with its relative target.
func (in Installation) Files(commands []Command) (files []string, links map[string]string) {
	var folders []string
	for _, c := range commands {
		if in != "" && !c.OwnMPI {
			folders = append(folders, in.foldersFor(c)...)
		}
	}
	if len(folders) == 0 {
		return nil, nil
	}
	all := []string{in.path(standardLibrary), in.path(fortranLibrary), in.path(engineLibrary)}
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(folders))) {
		entries, _ := os.ReadDir(in.path(folder)) // an installation may lack a front
		for _, entry := range entries {
			all = append(all, in.path(folder, entry.Name()))
		}
	}
	links = map[string]string{}
	for _, path := range all {
		if target, err := os.Readlink(path); err == nil && !filepath.IsAbs(target) && slices.Contains(all, filepath.Join(path, "..", target)) {
			links[path] = target
		} else if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			files = append(files, path)
		}
	}
	return files, links
}

// foldersFor returns the folders that a command may load from, and none if it can load no MPI.
func (in Installation) foldersFor(c Command) []string {
	every := []string{auditorFolder, mpichFolder, openMPIFolder}
	p, err := in.open(c)
	if err != nil { // a script, or a program that only the other hosts have
		return every
	}
	defer p.close()
	switch mpi := mpiAmong(p.allLibraries()); {
	case mpi != nil && mpi.folder != "":
		return []string{auditorFolder, mpi.folder}
	case mpi != nil:
		return []string{auditorFolder}
	case p.Interpreter == "" && p.IsGo():
		return nil
	case p.Interpreter == "" || loadsCode(p.Object) || slices.ContainsFunc(p.allLibraries(), func(l linkage.Library) bool {
		return l.Object == nil || loadsCode(l.Object)
	}):
		return every
	}
	return nil
}

// loadsCode reports whether an object may load a library or start a program, as Python and env do.
func loadsCode(o *linkage.Object) bool {
	imports, _ := o.Symbols()
	return slices.ContainsFunc(imports, func(name string) bool {
		return name == "system" || name == "popen" || name == "dlopen" || name == "dlmopen" || name == "fexecve" ||
			strings.HasPrefix(name, "exec") || strings.HasPrefix(name, "posix_spawn")
	})
}
