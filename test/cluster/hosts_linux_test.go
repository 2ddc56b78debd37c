package cluster

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// patience is how long anything may take, on a machine that is overloaded.
const patience = 3 * time.Minute

// A cluster is a login host, on which jobs are launched, and its nodes.
type cluster struct {
	t     *testing.T
	dir   string
	login *host
	nodes []*host
}

// A host has its own network, name, mounts and processes. All of them vanish
// when its first process, which only waits for its input to close, ends.
type host struct {
	*cluster
	name  string
	index int
	pid   string
}

// Every host also has docker0, with the same address, as real ones often do.
const hostSetup = `set -e
hostname "$1"
mount --make-rprivate /
mount -t proc proc /proc
mount -t tmpfs tmpfs /run
mount --bind "$2/hosts" /etc/hosts
mount --bind "$2/nsswitch.conf" /etc/nsswitch.conf
ip -batch - <<END
link set lo up
link add docker0 up type bridge
address add 172.17.0.1/16 dev docker0
END
echo ready
read -r`

// newCluster also makes the test parallel, since clusters share nothing and mostly wait.
func newCluster(t *testing.T, nodes int) *cluster {
	t.Helper()
	t.Parallel()
	if os.Geteuid() != 0 {
		skip(t, "making hosts needs root")
	}
	need(t, "bash", "ip", "nsenter", "mount", "hostname")
	c := &cluster{t: t, dir: t.TempDir()}
	names := "127.0.0.1 localhost\n10.77.0.1 login\n"
	for i := 1; i <= nodes; i++ {
		names += fmt.Sprintf("10.77.0.%d node%d\n", i+1, i)
	}
	c.write("hosts", names)
	c.write("nsswitch.conf", "passwd: files\ngroup: files\nshadow: files\nhosts: files\n")

	c.login = c.newHost("login", 0)
	c.login.ip("link add eth0 up type bridge", c.login.addresses())
	for i := 1; i <= nodes; i++ {
		h := c.newHost(fmt.Sprint("node", i), i)
		c.cable(c.login, h.name, h, "eth0")
		c.login.ip("link set " + h.name + " master eth0 up")
		h.ip("link set eth0 up", h.addresses())
		c.nodes = append(c.nodes, h)
	}
	return c
}

func (c *cluster) newHost(name string, index int) *host {
	first := exec.Command("bash", "-c", hostSetup, "host", name, c.dir)
	first.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID,
	}
	var complaint bytes.Buffer
	first.Stderr = &complaint
	input, errIn := first.StdinPipe()
	output, errOut := first.StdoutPipe()
	must(c.t, errors.Join(errIn, errOut))
	if err := first.Start(); err != nil {
		skip(c.t, "cannot make namespaces: %v", err)
	}
	end := func() {
		input.Close()
		_ = first.Wait()
	}
	if _, err := bufio.NewReader(output).ReadString('\n'); err != nil {
		end()
		skip(c.t, "cannot set up a host: %s", &complaint)
	}
	c.t.Cleanup(end)
	return &host{c, name, index, strconv.Itoa(first.Process.Pid)}
}

// cable joins two hosts by a new interface on each.
func (c *cluster) cable(a *host, onA string, b *host, onB string) {
	c.check(exec.Command("ip", "link", "add", onA, "netns", a.pid, "type", "veth", "peer", onB, "netns", b.pid))
}

// networkOf returns a path by which a program on h can enter other's network.
func (h *host) networkOf(other *host) string {
	namespace, err := os.Open(filepath.Join("/proc", other.pid, "ns/net"))
	must(h.t, err)
	defer namespace.Close()
	path := h.write(other.name+".net", "")
	mount := h.command("mount", "--no-canonicalize", "--bind", "/proc/self/fd/3", path)
	mount.ExtraFiles = []*os.File{namespace}
	h.check(mount)
	return path
}

func (h *host) addresses() string {
	return fmt.Sprintf("address add 10.77.0.%d/24 dev eth0", h.index+1)
}

// write makes a file that all hosts see, and returns its path.
func (c *cluster) write(name, text string) string {
	path := filepath.Join(c.dir, name)
	must(c.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (c *cluster) check(cmd *exec.Cmd) string {
	c.t.Helper()
	output, err := cmd.CombinedOutput()
	if err != nil {
		c.t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return string(output)
}

// command returns a command that runs on h, in a plain environment.
func (h *host) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), patience*scale())
	h.t.Cleanup(cancel)
	enter := []string{"--target", h.pid, "--net", "--uts", "--mount", "--pid", "--wdns=" + h.dir, "--"}
	cmd := exec.CommandContext(ctx, "nsenter", append(enter, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + h.dir, "SLURM_CONF=" + filepath.Join(h.dir, "slurm.conf")}
	cmd.WaitDelay = time.Second
	return cmd
}

// run returns the output of a command that must succeed.
func (h *host) run(args ...string) string {
	h.t.Helper()
	return h.check(h.command(args...))
}

func (h *host) ip(commands ...string) {
	h.t.Helper()
	cmd := h.command("ip", "-batch", "-")
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n") + "\n")
	h.check(cmd)
}

// serve starts a server, which ends with its host, and waits until it listens.
func (h *host) serve(ready func() bool, args ...string) {
	h.t.Helper()
	cmd := h.command(args...)
	log, err := os.CreateTemp(h.dir, "log")
	must(h.t, err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	must(h.t, cmd.Start())
	go func() { _ = cmd.Wait() }()
	if !eventually(ready) {
		said, _ := os.ReadFile(log.Name())
		h.t.Fatalf("%s never became ready on %s:\n%s", args[0], h.name, said)
	}
}

func (h *host) proc(name string) []string {
	text, err := os.ReadFile(filepath.Join("/proc", h.pid, name))
	must(h.t, err)
	return strings.Split(string(text), "\n")
}

// listeners returns the TCP ports on which h listens.
func (h *host) listeners() map[int]bool {
	ports := make(map[int]bool)
	for _, line := range append(h.proc("net/tcp"), h.proc("net/tcp6")...) {
		if f := strings.Fields(line); len(f) > 3 && f[3] == "0A" {
			port, _ := strconv.ParseUint(f[1][strings.IndexByte(f[1], ':')+1:], 16, 16)
			ports[int(port)] = true
		}
	}
	return ports
}

func (h *host) listens(port int) func() bool { return func() bool { return h.listeners()[port] } }

// sent returns the bytes that h has sent through an interface.
func (h *host) sent(iface string) int { return h.counter(iface, 8) }

func (h *host) received(iface string) int { return h.counter(iface, 0) }

func (h *host) counter(iface string, column int) int {
	for _, line := range h.proc("net/dev") {
		if counts, ok := strings.CutPrefix(strings.TrimSpace(line), iface+":"); ok {
			n, err := strconv.Atoi(strings.Fields(counts)[column])
			must(h.t, err)
			return n
		}
	}
	h.t.Fatalf("%s has no %s", h.name, iface)
	return 0
}

// processes returns the programs that run on h, by their ids on h, but for its first.
func (h *host) processes() map[string]string {
	found := make(map[string]string)
	links, _ := filepath.Glob(filepath.Join("/proc", h.pid, "root/proc/[0-9]*/exe"))
	for _, link := range links {
		// A process that has ended has no program.
		if program, err := os.Readlink(link); err == nil {
			found[filepath.Base(filepath.Dir(link))] = program
		}
	}
	delete(found, "1")
	return found
}

// crash kills h's processes, parents first: none may live to report another's death.
func (h *host) crash() {
	ids := slices.SortedFunc(maps.Keys(h.processes()), func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	h.run("bash", "-c", "kill -KILL "+strings.Join(ids, " ")+"; true")
}

// expectNothingLeft waits until no host runs Covey or a program built for the tests.
func (c *cluster) expectNothingLeft() {
	c.t.Helper()
	var left []string
	if !eventually(func() bool {
		left = nil
		for _, h := range append(c.nodes[:len(c.nodes):len(c.nodes)], c.login) {
			for _, program := range h.processes() {
				if strings.HasPrefix(program, buildDir) || filepath.Base(program) == "ssh" {
					left = append(left, h.name+": "+program)
				}
			}
		}
		return left == nil
	}) {
		c.t.Errorf("still running: %v", left)
	}
}

// A running job has its output read as it comes.
type running struct {
	t          *testing.T
	cmd        *exec.Cmd
	input      io.WriteCloser
	output     *bufio.Reader
	complaints bytes.Buffer
}

func (h *host) start(args ...string) *running {
	r := &running{t: h.t, cmd: h.command(args...)}
	r.cmd.Stderr = &r.complaints
	input, errIn := r.cmd.StdinPipe()
	output, errOut := r.cmd.StdoutPipe()
	must(h.t, errors.Join(errIn, errOut, r.cmd.Start()))
	r.input, r.output = input, bufio.NewReader(output)
	return r
}

// await reads output up to a line.
func (r *running) await(line string) {
	r.t.Helper()
	for {
		got, err := r.output.ReadString('\n')
		if err != nil {
			_, complaints, code := r.finish()
			r.t.Fatalf("the job ended with code %d before it said %q:\n%s", code, line, complaints)
		}
		if got == line+"\n" {
			return
		}
	}
}

// finish waits for the job to end.
func (r *running) finish() (output, complaints string, code int) {
	rest, _ := io.ReadAll(r.output)
	_ = r.cmd.Wait()
	return string(rest), r.complaints.String(), r.cmd.ProcessState.ExitCode()
}

func eventually(done func() bool) bool {
	for deadline := time.Now().Add(patience / 3); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
