// Placed prints a word for each rank, about the subject that its argument names.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/mpi"
)

var subjects = map[string]func(*mpi.Comm) (string, error){
	"cpus": cpus, "spawn": spawn, "hierarchy": hierarchy, "alloc": alloc, "window": window,
}

func main() {
	mpi.Main(func(c *mpi.Comm) error {
		word, err := subjects[os.Args[1]](c)
		if err != nil {
			return err
		}
		words, err := mpi.GatherObject(c, word, 0)
		fmt.Print(strings.Join(words, " "))
		return err
	})
}

const blockSize = 64 << 10

// communicate exchanges dst with all ranks, and waits often enough for ranks to migrate.
func communicate(c *mpi.Comm, dst []byte) error {
	err := mpi.Alltoall(c, dst, make([]byte, len(dst)))
	for range 100 {
		err = errors.Join(err, c.Barrier())
	}
	return err
}

// cpus gives the CPUs that any of the rank's threads may use after it has communicated, and its GOMAXPROCS.
func cpus(c *mpi.Comm) (string, error) {
	if err := communicate(c, make([]byte, c.Size())); err != nil {
		return "", err
	}
	threads, err := os.ReadDir("/proc/self/task")
	var all cpu.Set
	for _, thread := range threads {
		var mask unix.CPUSet
		id, _ := strconv.Atoi(thread.Name())
		_ = unix.SchedGetaffinity(id, &mask) // It may have ended.
		for n := range 64 {
			if mask.IsSet(n) && !slices.Contains(all, n) {
				all = append(all, n)
			}
		}
	}
	slices.Sort(all)
	return fmt.Sprint(all, "/", runtime.GOMAXPROCS(0)), err
}

// spawn has four new ranks print their CPUs.
func spawn(c *mpi.Comm) (string, error) {
	_, err := c.Spawn(0, mpi.Program{Args: []string{"cpus"}, Ranks: 4})
	return "", err
}

// hierarchy gives the resource and size of each of the rank's unguided splits.
func hierarchy(c *mpi.Comm) (word string, err error) {
	for {
		var resource mpi.Resource
		if c, resource, err = c.SplitByHardware(); c == nil {
			return word, err
		}
		word += fmt.Sprint("/", filepath.Base(string(resource)), c.Size())
	}
}

// alloc gives the nodes of shared memory that the rank has received into.
func alloc(c *mpi.Comm) (string, error) {
	block, err := mpi.Alloc[byte](c, c.Size()*blockSize)
	if err == nil {
		err = communicate(c, block)
	}
	if err != nil {
		return "", err
	}
	return nodesOf(block)
}

// window gives the nodes of the rank's part of a window, which another rank has written first.
func window(c *mpi.Comm) (string, error) {
	w, err := mpi.AllocWin[byte](c, blockSize)
	if err != nil {
		return "", err
	}
	if err := errors.Join(w.Fence(), w.Put(make([]byte, blockSize), c.Size()-1-c.Rank(), 0), w.Fence()); err != nil {
		return "", err
	}
	word, err := nodesOf(w.Local())
	return word, errors.Join(err, w.Free())
}

// nodesOf asks the kernel where each page lies.
func nodesOf(memory []byte) (string, error) {
	const nodeOfAddress = 1 | 2 // MPOL_F_NODE | MPOL_F_ADDR
	var nodes []string
	for page := range slices.Chunk(memory, os.Getpagesize()) {
		var node int32
		_, _, errno := unix.Syscall6(unix.SYS_GET_MEMPOLICY, uintptr(unsafe.Pointer(&node)), 0, 0, uintptr(unsafe.Pointer(&page[0])), nodeOfAddress, 0)
		if errno != 0 {
			return "", errno
		}
		nodes = append(nodes, fmt.Sprint(node))
	}
	slices.Sort(nodes)
	return strings.Join(slices.Compact(nodes), "+"), nil
}
