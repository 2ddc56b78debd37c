package tcp

import (
	"syscall"
	"testing"

	"github.com/covey-mpi/covey/internal/transport/network"
)

func TestTheSoftLimitRisesWhenConnectionsTakeHalfOfIt(t *testing.T) {
	const low = 200
	_, hard := network.FileLimits()
	must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: low, Max: uint64(hard)}))
	defer network.RaiseFileLimit()
	for i, want := range []int{low, hard} {
		(&Transport{sockets: low/2 + i}).leaveRoom()
		if soft, _ := network.FileLimits(); soft != want {
			t.Errorf("with %d sockets the limit is %d", low/2+i, soft)
		}
	}
}
