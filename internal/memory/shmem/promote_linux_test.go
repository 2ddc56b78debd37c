package shmem

import (
	"bytes"
	"errors"
	"os"
	"regexp"
	"strconv"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// hugeBytes returns how much of the mapping that starts at data has huge pages.
func hugeBytes(t *testing.T, data []byte) int {
	maps, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		t.Fatal(err)
	}
	start := strconv.FormatUint(uint64(uintptr(unsafe.Pointer(&data[0]))), 16)
	found := regexp.MustCompile(`(?ms)^` + start + `-.*?AnonHugePages: +(\d+) kB`).FindSubmatch(maps)
	if found == nil {
		t.Skip("the kernel does not list the mapping")
	}
	kibibytes, _ := strconv.Atoi(string(found[1]))
	return kibibytes << 10
}

// lonelyRegion returns a region that is a mapping of its own, with one small page touched.
func lonelyRegion(t *testing.T) []byte {
	around, err := unix.Mmap(-1, 0, 3*regionSize, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(around) })
	region := around[regionSize-uintptr(unsafe.Pointer(&around[0]))%regionSize:][:regionSize]
	const access = unix.PROT_READ | unix.PROT_WRITE
	first := unix.Mprotect(region[:os.Getpagesize()], access)
	copy(region, "payload")
	if err := errors.Join(first, unix.Mprotect(region, access)); err != nil {
		t.Fatal(err)
	}
	return region
}

func TestOnlyBusyRegionsArePromoted(t *testing.T) {
	probe := lonelyRegion(t) // qemu-user ignores the request, and reports success.
	if !hugePagesAllowed() || os.Getpagesize() != 4<<10 || unix.Madvise(probe, unix.MADV_COLLAPSE) != nil || hugeBytes(t, probe) == 0 {
		t.Skip("this system does not give huge pages on request")
	}
	var p Promoter
	busy, quiet := lonelyRegion(t), lonelyRegion(t)
	for range 20 {
		p.Note(quiet[:1<<20])
	}
	for range 1000 {
		p.Note(busy[100 : 1<<20])
	}
	if !p.Note(busy[:1]) || p.Note(quiet[:1]) {
		t.Error("Note is wrong about which region was promoted")
	}
	if got := hugeBytes(t, busy); got != regionSize {
		t.Errorf("the busy region has %d bytes in huge pages", got)
	}
	if got := hugeBytes(t, quiet); got != 0 {
		t.Errorf("the quiet region has %d bytes in huge pages", got)
	}
	if !bytes.HasPrefix(busy, []byte("payload\x00")) {
		t.Errorf("the region now starts with %q", busy[:8])
	}
}
