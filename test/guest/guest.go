// Package guest runs tests in a virtual machine, for what the host's kernel lacks or
// must not be asked to do: an NFS server, Soft-RoCE, NUMA nodes. QEMU emulates the
// CPU, so a guest shows behaviour and never speed. It has no network but loopback,
// and sees the host's files read-only.
//
// The tests need root, QEMU, a static BusyBox, kmod and a kernel, and skip without
// them. With -strict a skip is a failure. With -kernel the kernel need not be installed:
//
//	dpkg -x linux-image-VERSION_*.deb DIR && depmod -b DIR VERSION
package guest

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

var (
	strict    = flag.Bool("strict", false, "fail the tests that cannot run here")
	kernelDir = flag.String("kernel", "/", "the directory that has the guest's boot/vmlinuz-* and lib/modules")
)

const qemu = "qemu-system-x86_64"

// Bin is the guest's directory for what [Machine.Build] makes. It comes first in PATH.
const Bin = "/guest/bin"

// A Machine says what a test needs of its guest.
type Machine struct {
	Modules  []string         // to load, besides those that the kernel asks for
	Programs []string         // of the host's, which the test runs
	Options  []string         // more arguments for QEMU, such as -numa
	Flags    []string         // for the test binary in the guest
	Build    func(dir string) // runs on the host, and puts programs into dir
}

// Run boots a machine, starts this test binary in it, and there calls body as root.
// The test's code before Run is executed twice: on the host, and in the guest.
func Run(t *testing.T, m Machine, body func()) {
	t.Helper()
	if Inside() {
		body()
		return
	}
	kernel := need(t, m.Programs)
	dir := t.TempDir()
	check(t, os.Mkdir(filepath.Join(dir, "bin"), 0o755))
	if m.Build != nil {
		m.Build(filepath.Join(dir, "bin"))
	}
	initrd, err := kernel.makeInitrd(dir, m.Modules, append(testCommand(t), m.Flags...))
	check(t, err)
	boot(t, append([]string{"-kernel", kernel.image, "-initrd", initrd}, m.Options...))
}

// Inside reports whether this process runs in a guest.
func Inside() bool { return os.Getenv(insideVariable) != "" }

// Skip skips a test that cannot run here, or under -strict fails it.
func Skip(t testing.TB, format string, args ...any) {
	t.Helper()
	if *strict {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// need returns the kernel, or skips a test that cannot run here.
func need(t *testing.T, programs []string) kernel {
	t.Helper()
	switch {
	case testing.Short():
		t.Skip("a guest takes seconds to boot")
	case runtime.GOOS != "linux" || runtime.GOARCH != "amd64":
		Skip(t, "a guest runs the host's programs, which must be for Linux on amd64")
	case os.Geteuid() != 0:
		Skip(t, "a guest needs root")
	}
	for _, program := range append([]string{qemu, "busybox", "modprobe"}, programs...) {
		if _, err := exec.LookPath(program); err != nil {
			Skip(t, "%s is not installed", program)
		}
	}
	k, err := findKernel(*kernelDir)
	if err != nil {
		Skip(t, "%v", err)
	}
	return k
}

// testCommand returns the command that runs t alone, with the subtests that -run picks.
func testCommand(t *testing.T) []string {
	self, err := os.Executable()
	check(t, err)
	levels, picked := strings.Split(t.Name(), "/"), strings.Split(flag.Lookup("test.run").Value.String(), "/")
	for i, name := range levels {
		levels[i] = "^" + regexp.QuoteMeta(name) + "$"
	}
	levels = append(levels, picked[min(len(levels), len(picked)):]...)
	return []string{hostRoot + self, "-test.v", "-test.run=" + strings.Join(levels, "/")}
}

// boot runs QEMU until the guest powers off, or the test's time is nearly up.
func boot(t *testing.T, options []string) {
	ctx := t.Context()
	if deadline, ok := t.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-5*time.Second))
		defer cancel()
	}
	cmd := exec.CommandContext(ctx, qemu, append([]string{
		"-accel", "tcg", "-cpu", "Nehalem", "-smp", "2", "-m", "1024", "-nodefaults", "-no-reboot",
		"-display", "none", "-serial", "stdio", "-append", "console=ttyS0 quiet oops=panic panic=-1 mitigations=off",
		"-virtfs", "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap",
	}, options...)...)
	var console strings.Builder
	cmd.Stdout = io.MultiWriter(&console, t.Output())
	cmd.Stderr, cmd.SysProcAttr = cmd.Stdout, &syscall.SysProcAttr{}
	dieWithParent(cmd.SysProcAttr)
	if err := cmd.Run(); err != nil {
		t.Fatalf("%s: %v", qemu, err)
	}
	if !strings.Contains(console.String(), passed) {
		t.Fatal("the test failed in the guest")
	}
}

// Shell runs a script, which must succeed, and returns its output.
func Shell(t *testing.T, format string, args ...any) string {
	t.Helper()
	script := fmt.Sprintf(format, args...)
	output, err := exec.Command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
