package file

import (
	"os"
	"path/filepath"
	"syscall"

	"github.com/covey-mpi/covey/internal/paths"
)

// coherence is what a file system promises when several of its clients use one file.
// The greater, the less it promises.
type coherence uint8

const (
	// local: one kernel has the only cache, and its locks reach every process.
	local coherence = iota
	// coherent: the clients keep their caches in step. Locks may be absent, or local to a client.
	coherent
	// closeToOpen: a cache can be stale, and writes its stale bytes back beside the new
	// ones. Direct I/O goes to the server, at any offset and with any length.
	closeToOpen
	// unknown: even direct I/O may pass through a cache, such as that of a FUSE daemon.
	unknown
)

// traits are what is known of a file system.
type traits struct {
	coherence
	preallocates bool // reserving blocks first makes a large write faster
	mappable     bool // stores to a mapping do not disturb other ranks' writes
	revalidates  bool // after [revalidate], the cache has no page that the server has changed
}

// traitsOf is a variable so that tests can pass a local file system off as another.
var traitsOf = systemTraits

// An openState is what one rank sees of the file on opening it.
type openState struct {
	coherence
	missing        bool // its client remembers that there is no such file
	device         uint64
	size, modified int64
}

func openStateOf(info os.FileInfo, c coherence) openState {
	return openState{c, false, deviceOf(info), info.Size(), info.ModTime().UnixNano()}
}

func deviceOf(info os.FileInfo) uint64 {
	return uint64(info.Sys().(*syscall.Stat_t).Dev) //nolint:unconvert // It is narrower on macOS.
}

// chooseSharing decides how the ranks share the file, which nobody else has open if it is unique.
func (f *File) chooseSharing(states []rankValue[openState], unique bool) {
	first, worst := states[0].value, local
	for _, s := range states {
		worst = max(worst, s.value.coherence)
	}
	if f.remote = worst != local; !f.remote {
		return
	}
	e := f.comm.Engine()
	hostOf := e.Nodes(f.comm.Group())
	f.oneCache = true
	for rank, v := range states {
		s := v.value
		ownCache := s.missing || hostOf(rank) != hostOf(0) || s.device != first.device
		stale := s.missing || s.size != first.size || s.modified != first.modified
		f.oneCache = f.oneCache && !ownCache
		f.oneClient = f.oneClient || worst == unknown && ownCache && (f.access != os.O_RDONLY || stale)
	}
	// Sharing a cache is not enough for writers: a process on another host may be writing the same page.
	if f.oneCache && (unique || f.access == os.O_RDONLY && f.comm.Size() == e.Size()) {
		f.useCache(f.access)
	}
}

// cachesNames reports whether the directory of path may remember a name that is out of date.
func cachesNames(path string) bool {
	name, _ := filepath.Split(path)
	dir, err := os.Open(name + ".")
	if err != nil {
		return false
	}
	defer dir.Close()
	info, err := dir.Stat()
	return err == nil && traitsOf(dir, info).coherence >= closeToOpen
}

// maxLinks is how many symbolic links Linux follows in a path.
const maxLinks = 40

// revalidateName has a network file system check what it remembers of a name. Otherwise
// it may miss a file that another host has just created, or find one that it has replaced.
func revalidateName(name string) {
	for range maxLinks {
		dir, _ := filepath.Split(name)
		revalidatePath(dir + ".")
		link, err := os.Readlink(name)
		if err != nil {
			return
		}
		name = paths.From(dir, link)
	}
}
