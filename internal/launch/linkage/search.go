package linkage

import (
	"debug/elf"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/covey-mpi/covey/internal/paths"
)

// A Library is one that a program loads at its start.
type Library struct {
	Name     string  // as it was asked for or, if it was found under a name without a version, its own
	Asker    *Object // the first to ask
	Object   *Object // nil if it was not found
	Replaced bool
}

// A Search finds libraries in the order of glibc's loader.
type Search struct {
	Dir         string // the program's working directory
	LibraryPath string // its LD_LIBRARY_PATH
	// Replace returns the file that stands in for a library, or "".
	Replace func(name string) string
}

// Libraries are those of a program, in the order of loading.
type Libraries []Library

// Close closes their files.
func (all Libraries) Close() {
	for _, l := range all {
		if l.Object != nil {
			l.Object.Close()
		}
	}
}

// Libraries opens all that a program needs, directly or not.
func (s Search) Libraries(program *Object) (all Libraries) {
	type asker struct {
		*Object
		rpath []string // that of the objects above it, which passes down
	}
	cache := sync.OnceValue(readCache)
	seen := map[string]bool{}
	for queue := []asker{{program, nil}}; len(queue) > 0; queue = queue[1:] {
		a := queue[0]
		rpath, runpath := slices.Concat(a.directories(elf.DT_RPATH, a.Object == program), a.rpath), a.directories(elf.DT_RUNPATH, a.Object == program)
		dirs := slices.Concat(filepath.SplitList(s.LibraryPath), runpath)
		if len(runpath) == 0 {
			dirs = slices.Concat(rpath, dirs)
		}
		for _, name := range a.Needed {
			if seen[name] {
				continue
			}
			seen[name] = true
			l := s.open(name, program, func() []string { return candidates(name, dirs, cache()) })
			l.Asker = a.Object
			if all = append(all, l); l.Object != nil {
				queue = append(queue, asker{l.Object, rpath})
			}
		}
	}
	return all
}

func (s Search) open(name string, program *Object, candidates func() []string) Library {
	name = filepath.Base(name)
	if path := s.Replace(name); path != "" {
		return Library{Name: name, Object: s.first([]string{path}, program), Replaced: true}
	}
	o := s.first(candidates(), program)
	if o != nil && strings.HasSuffix(name, ".so") {
		name = append(o.dynamic(elf.DT_SONAME), name)[0]
		if path := s.Replace(name); path != "" {
			o.Close()
			return Library{Name: name, Object: s.first([]string{path}, program), Replaced: true}
		}
	}
	return Library{Name: name, Object: o}
}

// first opens the first of some files that suits the program's processor.
func (s Search) first(files []string, program *Object) *Object {
	for _, path := range files {
		if o, err := Open(paths.From(s.Dir, path)); err == nil {
			if o.Class == program.Class && o.Machine == program.Machine {
				return o
			}
			o.Close()
		}
	}
	return nil
}

func candidates(name string, dirs []string, cache map[string][]string) (files []string) {
	if strings.Contains(name, "/") {
		return []string{name}
	}
	for _, dir := range dirs {
		files = append(files, paths.From(dir, name))
	}
	files = append(files, cache[name]...)
	for _, dir := range []string{"/lib64", "/usr/lib64", "/lib", "/usr/local/lib", "/usr/lib"} { // musl has no cache
		files = append(files, dir+"/"+name)
	}
	return files
}

// directories returns an object's search path. A program's $ORIGIN is where its links lead.
func (o *Object) directories(tag elf.DynTag, isProgram bool) (dirs []string) {
	for _, list := range o.dynamic(tag) {
		path := o.Path
		if isProgram {
			if resolved, err := filepath.EvalSymlinks(path); err == nil {
				path = resolved
			}
		}
		origin, _ := filepath.Split(path)
		expand := strings.NewReplacer("$ORIGIN", origin+".", "${ORIGIN}", origin+".")
		for _, dir := range filepath.SplitList(list) {
			dirs = append(dirs, expand.Replace(dir))
		}
	}
	return dirs
}
