// Package cpu tells how much processor a process may use, and gives it up.
package cpu

import (
	"bytes"
	"io/fs"
	"math"
	"os"
	"path"
	"runtime"
	"strconv"
	"strings"
	"sync"
)

// unlimited is the quota of a process that has none.
const unlimited = math.MaxInt32

// Usable returns how many CPUs this process can keep busy.
func Usable() int { return min(runtime.NumCPU(), Quota()) }

// loadFile stays open, so that a wait which reads it allocates nothing.
var loadFile = sync.OnceValue(func() *os.File {
	f, _ := os.Open("/proc/loadavg") // Reading a nil file gives nothing.
	return f
})

// Runnable returns how many threads of the whole host want a CPU now, or 0 if unknown.
func Runnable() int {
	var line [128]byte // as in "0.20 0.18 0.12 1/80 11206"
	n, _ := loadFile().ReadAt(line[:], 0)
	front, _, _ := bytes.Cut(line[:n], []byte("/"))
	threads, _ := strconv.Atoi(string(front[bytes.LastIndexByte(front, ' ')+1:]))
	return threads
}

// Quota returns the number of CPUs, rounded up, that control groups allow.
// It reads them once.
var Quota = sync.OnceValue(func() int { return quotaIn(os.DirFS("/")) })

func quotaIn(root fs.FS) int {
	read := func(name string) string {
		text, _ := fs.ReadFile(root, name) // A missing file sets no limit.
		return string(text)
	}
	cpus := unlimited
	for line := range strings.Lines(read("proc/self/cgroup")) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) != 3 {
			continue
		}
		// Any ancestor may set the limit, and a container sees its group as the root.
		for group := path.Clean("/" + fields[2]); ; group = path.Dir(group) {
			if fields[1] == "" {
				cpus = min(cpus, ratio(read(path.Join("sys/fs/cgroup", group, "cpu.max"))))
			} else if strings.Contains(","+fields[1]+",", ",cpu,") {
				dir := path.Join("sys/fs/cgroup/cpu", group)
				cpus = min(cpus, ratio(read(dir+"/cpu.cfs_quota_us")+read(dir+"/cpu.cfs_period_us")))
			}
			if group == "/" {
				break
			}
		}
	}
	return cpus
}

// ratio reads "QUOTA PERIOD", in which a quota of "max" or -1 is none.
func ratio(text string) int {
	fields := strings.Fields(text)
	if len(fields) != 2 {
		return unlimited
	}
	quota, _ := strconv.Atoi(fields[0])
	period, _ := strconv.Atoi(fields[1])
	if quota <= 0 || period <= 0 {
		return unlimited
	}
	return (quota + period - 1) / period
}
