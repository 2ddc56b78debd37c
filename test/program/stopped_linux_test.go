package program

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/covey-mpi/covey/mpi"
)

func init() { programs["beside-stopped"] = talkBesideStoppedRanks }

var stoppedSizes = []int{16 << 10, 16 << 10, 16 << 10, 100, 70 << 10}

func numbered(size int) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(i % 251)
	}
	return data
}

func expect(c *mpi.Comm, want []byte) error {
	got := make([]byte, len(want))
	if _, err := mpi.Recv(c, got, 0, 0); err != nil || bytes.Equal(got, want) {
		return err
	}
	return fmt.Errorf("a message of %d bytes is wrong", len(want))
}

// talkBesideStoppedRanks has rank 0 give all its room to ranks that are stopped, and then send to rank 1.
func talkBesideStoppedRanks(c *mpi.Comm) error {
	pids := make([]int, c.Size())
	err := mpi.Gather(c, pids, []int{os.Getpid()}, 0)
	liveSizes, strided := []int{8, 10 << 10, 100 << 10, 1 << 20}, numbered(40<<10)
	if c.Rank() == 1 {
		for _, size := range liveSizes {
			err = errors.Join(err, expect(c, numbered(size)))
		}
		var even []byte
		for pair := range slices.Chunk(strided, 2) {
			even = append(even, pair[0])
		}
		return errors.Join(err, expect(c, even), mpi.Send(c, []byte{}, 0, 0))
	}
	if c.Rank() > 1 {
		err = errors.Join(err, syscall.Kill(os.Getpid(), syscall.SIGSTOP))
		for _, size := range stoppedSizes {
			err = errors.Join(err, expect(c, numbered(size)))
		}
		return err
	}

	var requests []mpi.Request
	for rank := 2; rank < c.Size(); rank++ {
		for !isStopped(pids[rank]) {
			time.Sleep(time.Millisecond)
		}
		for _, size := range stoppedSizes {
			requests = append(requests, mpi.Isend(c, numbered(size), rank, 0))
		}
	}
	for _, size := range liveSizes {
		err = errors.Join(err, mpi.Send(c, numbered(size), 1, 0))
	}
	view, errView := mpi.Strided[byte](len(strided)/2, 1, 2).Of(strided)
	err = errors.Join(err, errView, view.Send(c, 1, 0), waitErr(mpi.Irecv(c, []byte{}, 1, 0)))
	for _, pid := range pids[2:] {
		err = errors.Join(err, syscall.Kill(pid, syscall.SIGCONT))
	}
	return errors.Join(err, mpi.WaitAll(requests...))
}

func isStopped(pid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return bytes.Contains(status, []byte("T (stopped)"))
}

func TestStoppedRanksHoldUpNoOthers(t *testing.T) {
	if output, code := launch(t, 24, "beside-stopped"); code != 0 || output != "" {
		t.Errorf("exit code %d:\n%s", code, output)
	}
}
