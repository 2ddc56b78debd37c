package diagnose

import (
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/covey-mpi/covey/internal/observe/place"
)

// A goroutine is one paragraph of a dump of the stacks.
type goroutine struct {
	id, parent uint64
	state      string
	frames     []frame // innermost first, less those of packages runtime and sync
	creator    frame   // the go statement, unless it is in one of those
}

type frame struct {
	function, file string
	line           int
}

func stacks(all bool) string {
	size := 32 << 10
	if all {
		size += runtime.NumGoroutine() << 10 // Each try stops the program.
	}
	for ; ; size *= 4 {
		buffer := make([]byte, size)
		if n := runtime.Stack(buffer, all); n < size {
			return string(buffer[:n])
		}
	}
}

func currentGoroutine() uint64 { return parseGoroutines(stacks(false))[0].id }

func parseGoroutines(dump string) (all []goroutine) {
	for paragraph := range strings.SplitSeq(strings.TrimSpace(dump), "\n\n") {
		lines := strings.Split(paragraph, "\n")
		g := goroutine{id: numberAfter(lines[0], "goroutine ")}
		_, g.state, _ = strings.Cut(lines[0], "[")
		for i := 2; i < len(lines); i++ {
			location, isLocation := strings.CutPrefix(lines[i], "\t")
			if !isLocation {
				if strings.HasSuffix(lines[i], " frames elided...") {
					g.frames = append(g.frames, frame{function: "..."})
				}
				continue
			}
			colon := max(strings.LastIndexByte(location, ':'), 0)
			function, created := strings.CutPrefix(lines[i-1], "created by ")
			f := frame{file: location[:colon], line: int(numberAfter(location[colon:], ":"))}
			f.function, _, _ = strings.Cut(function, " in goroutine ")
			hidden := hasPrefix(function, "runtime.", "sync.", "internal/sync.", "_cgoexp")
			if created {
				if g.parent = numberAfter(function, " in goroutine "); !hidden {
					g.creator = f
				}
				break
			}
			if !hidden {
				g.frames = append(g.frames, f)
			}
		}
		all = append(all, g)
	}
	return all
}

// numberAfter returns the number that follows a prefix in text, or 0.
func numberAfter(text, prefix string) uint64 {
	_, text, _ = strings.Cut(text, prefix)
	text, _, _ = strings.Cut(text, " ")
	n, _ := strconv.ParseUint(text, 10, 64)
	return n
}

func hasPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(text, p) })
}

func (f frame) inLibrary() bool { return place.InLibrary(f.function, f.file) }

// in reports whether f is in one of the library's packages that start so, below internal/.
func (f frame) in(packages ...string) bool {
	name, internal := strings.CutPrefix(f.function, place.Module+"internal/")
	return internal && f.inLibrary() && hasPrefix(name, packages...)
}

// calls reports whether g is in a function whose name starts with one of these.
func (g goroutine) calls(functions ...string) bool {
	return slices.ContainsFunc(g.frames, func(f frame) bool { return hasPrefix(f.function, functions...) })
}

// externalWaits are the packages in which a goroutine waits for something beyond the job.
var externalWaits = []string{"bootstrap/", "transport/"}

// signalLoop is the function that hands signals to the program, from its first signal.Notify on.
const signalLoop = "os/signal.loop("

// background reports whether g is the library's or the runtime's, and only reacts to others.
func (g goroutine) background() bool {
	if len(g.frames) == 0 {
		return true
	}
	entry := g.frames[len(g.frames)-1]
	return entry.in(externalWaits...) || entry.in("progress.", "memory/shmem.", "job.", "observe/diagnose") || hasPrefix(entry.function, signalLoop)
}

// inC reports whether g stands for a C thread that is outside MPI.
func (g goroutine) inC() bool {
	return hasPrefix(g.frames[0].function, place.Module+"capi/loader/bridge._Cfunc")
}
