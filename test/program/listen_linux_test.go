package program

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/mpi"
)

func init() {
	programs["listeners"] = func(c *mpi.Comm) error { return errors.Join(exchange(c), checkListeners()) }
	programs["spawn-listeners"] = func(c *mpi.Comm) error { return errors.Join(spawnFamily(c), checkListeners()) }
}

// checkListeners fails unless the process listens, and on loopback alone.
func checkListeners() error {
	descriptors, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		return err
	}
	err = errors.New("the rank does not listen")
	for _, entry := range descriptors {
		fd, _ := strconv.Atoi(entry.Name())
		if listens, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ACCEPTCONN); listens != 1 {
			continue
		}
		address, _ := unix.Getsockname(fd)
		if v4, ok := address.(*unix.SockaddrInet4); !ok || v4.Addr[0] != 127 {
			return fmt.Errorf("the rank listens at %+v", address)
		}
		err = nil
	}
	return err
}

func TestOneHostListensOnLoopbackAlone(t *testing.T) {
	for name, argv := range map[string][]string{
		"spawning":         {covey, "run", "-n", "2", os.Args[0], "spawn-listeners"},
		"--tcp":            {covey, "run", "-n", "3", "--tcp", os.Args[0], "listeners"},
		"no shared memory": {covey, "run", "-n", "3", "sh", "-c", `ulimit -f 1; exec "$0" listeners`, os.Args[0]},
	} {
		if output, code := run(t, argv...); code != 0 {
			t.Errorf("%s: exit code %d:\n%s", name, code, output)
		}
	}
}
