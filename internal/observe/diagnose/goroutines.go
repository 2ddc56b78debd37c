package diagnose

import (
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/covey-mpi/covey/internal/observe/place"
)

// An Activity says what the parts of a process that do not wait in MPI are doing.
type Activity uint8

// The activities, from the least to the most.
const (
	None        Activity = iota
	Blocked              // on a channel or a lock, which only a timer could release
	Selecting            // in a select statement, which may well have a time-out
	Supervising          // the same, in the function that is the rank
	Active               // running, sleeping or reading
)

// A Census finds the activity of a process's goroutines, from a dump of their stacks.
type Census struct {
	root string // the goroutine whose descendants alone count, or empty for all
	// notBefore keeps the cost down, since a census stops the program for a while.
	notBefore time.Time
}

// backoffPerGoroutine is some 200 times what it costs to look at one.
const backoffPerGoroutine = time.Millisecond

// CensusFromHere returns a census of the calling goroutine and its descendants.
func CensusFromHere() *Census { return &Census{root: parseGoroutines(stacks(false))[0].id} }

// Take returns the greatest activity of any goroutine but the caller's.
func (c *Census) Take() Activity {
	if time.Now().Before(c.notBefore) {
		return Active
	}
	all := parseGoroutines(stacks(true))
	most := c.greatestActivity(all[1:])
	if most == Active {
		c.notBefore = time.Now().Add(time.Duration(len(all)) * backoffPerGoroutine)
	}
	return most
}

func (c *Census) greatestActivity(all []goroutine) (most Activity) {
	parents := map[string]string{}
	for _, g := range all {
		parents[g.id] = g.parent
	}
	for _, g := range all {
		// A goroutine whose ancestor has ended may be a descendant.
		id, known := g.id, true
		for steps := 0; c.root != "" && known && id != c.root && id != "" && steps < len(all); steps++ {
			id, known = parents[id]
		}
		if c.root == "" || id == c.root || !known {
			most = max(most, g.activity())
		}
	}
	return most
}

func stacks(all bool) string {
	for size := 32 << 10; ; size *= 4 {
		buffer := make([]byte, size)
		if n := runtime.Stack(buffer, all); n < size {
			return string(buffer[:n])
		}
	}
}

// A goroutine is one paragraph of a dump of the stacks.
type goroutine struct {
	id, parent string
	state      string
	frames     []frame // innermost first, less those of packages runtime and sync
}

type frame struct{ function, file string }

func parseGoroutines(dump string) (all []goroutine) {
	for paragraph := range strings.SplitSeq(strings.TrimSpace(dump), "\n\n") {
		lines := strings.Split(paragraph, "\n")
		var g goroutine
		g.id, _, _ = strings.Cut(strings.TrimPrefix(lines[0], "goroutine "), " ")
		_, g.state, _ = strings.Cut(lines[0], "[")
		for i := 2; i < len(lines); i++ {
			file, isFile := strings.CutPrefix(lines[i], "\t")
			if !isFile {
				continue
			}
			function := lines[i-1]
			if strings.HasPrefix(function, "created by ") {
				_, g.parent, _ = strings.Cut(function, " in goroutine ")
				break
			}
			if !hasPrefix(function, "runtime.", "sync.", "internal/sync.", "_cgoexp") {
				g.frames = append(g.frames, frame{function, file[:max(strings.LastIndexByte(file, ':'), 0)]})
			}
		}
		all = append(all, g)
	}
	return all
}

func hasPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(text, p) })
}

// in reports whether f is in one of the library's packages that start so, below internal/.
func (f frame) in(packages ...string) bool {
	return place.InLibrary(f.function, f.file) && hasPrefix(strings.TrimPrefix(f.function, place.Module+"internal/"), packages...)
}

// externalWaits are the packages in which a goroutine waits for something beyond the job.
var externalWaits = []string{"bootstrap/", "transport/"}

func (g goroutine) activity() Activity {
	if len(g.frames) == 0 {
		return None
	}
	top, entry := g.frames[0], g.frames[len(g.frames)-1]
	switch {
	case entry.in(externalWaits...) || entry.in("progress.", "memory/shmem.", "job.", "observe/diagnose") || hasPrefix(entry.function, "os/signal."):
		return None // It is the library's or the runtime's, and only reacts to others.
	case hasPrefix(top.function, place.Module+"capi/loader/bridge._Cfunc"):
		return None // It is a C thread outside MPI, for [Threads] to judge.
	case slices.ContainsFunc(g.frames, func(f frame) bool { return hasPrefix(f.function, "internal/poll.(*FD).Accept") }):
		return Blocked // A program that serves its metrics can be stuck too.
	case !hasPrefix(g.state, "chan ", "select", "sync.", "semacquire", "coroutine") || top.in(externalWaits...):
		return Active
	case place.InLibrary(top.function, top.file) || hasPrefix(top.function, "testing."):
		return None
	case !hasPrefix(g.state, "select") || hasPrefix(g.state, "select (no cases)"):
		return Blocked
	case slices.ContainsFunc(g.frames, func(f frame) bool {
		return hasPrefix(f.function, place.Module+"mpi.Main(", place.Module+"mpi/mpitest.")
	}):
		return Supervising
	}
	return Selecting
}
