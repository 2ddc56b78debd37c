package place

import (
	"path"
	"runtime"
	"strings"
	"sync"
)

// Module starts the name of each of the library's functions.
const Module = "github.com/covey-mpi/covey/"

const face = Module + "mpi."

// A role says whose code a frame runs.
type role uint8

const (
	program role = iota
	inFace       // package mpi
	below        // the rest of the library
)

// roleOf returns the role of a function, given its full name and its file.
func roleOf(function, file string) role {
	name, ours := strings.CutPrefix(function, Module)
	switch {
	case !ours || strings.HasSuffix(file, "_test.go") || strings.HasPrefix(name, "internal/bench."):
		return program
	case strings.HasPrefix(function, face):
		return inFace
	case strings.HasPrefix(name, "examples/"):
		return program
	}
	return below
}

// InLibrary reports whether a function, given by its full name and its file, is Covey's.
func InLibrary(function, file string) bool { return roleOf(function, file) != program }

var roles sync.Map // of return address to role

func roleAt(pc uintptr) role {
	if known, ok := roles.Load(pc); ok {
		return known.(role)
	}
	frame := frameAt(pc)
	r := roleOf(frame.Function, frame.File)
	roles.Store(pc, r)
	return r
}

func frameAt(pc uintptr) runtime.Frame {
	frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
	return frame
}

// goSite finds the program's innermost call of package mpi. Unwinding is paid
// for by the frame, so it looks at the nearest few first.
func goSite() Site {
	var pcs [48]uintptr
	for _, depth := range [...]int{12, len(pcs)} {
		var call uintptr
		n := runtime.Callers(3, pcs[:depth])
		for _, pc := range pcs[:n] {
			switch r := roleAt(pc); {
			case r == inFace:
				call = pc
			case r == program && call != 0:
				return Site{call, pc}
			}
		}
		if n < depth {
			break
		}
	}
	return Site{}
}

var callSpelling = strings.NewReplacer(face, "", "[...]", "", "(*", "", ")", "")

func goPlace(s Site) Place {
	p := Place{Call: strings.TrimPrefix(callSpelling.Replace(frameAt(s.call).Function), "Comm.")}
	// A call that is the whole of a go statement has no caller.
	if caller := frameAt(s.caller); caller.Function != "runtime.goexit" {
		p.Function, p.File, p.Line = path.Base(strings.ReplaceAll(caller.Function, "[...]", "")), caller.File, caller.Line
	}
	return p
}
