package job

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/covey-mpi/covey/internal/bootstrap"
	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/memory/shmem"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/transport"
	"github.com/covey-mpi/covey/internal/transport/inproc"
	"github.com/covey-mpi/covey/internal/transport/shm"
)

// connect sets up the transports to the other ranks: shared memory to those that
// it reaches, and TCP only if there are others.
func (j *Job) connect(config *protocol.Config) error {
	info := j.Launcher.Info()
	config.Rank, config.Size = info.Rank, info.Size
	self := group.Proc(config.Rank)
	nodes, err := j.Launcher.Nodes()
	if errors.Is(err, bootstrap.ErrNotFound) {
		// The launcher does not say. Shared memory finds the neighbours anyway.
		nodes, err = make([]int, config.Size), nil
	}
	if err != nil {
		return err
	}
	config.Node = func(rank int) int { return nodes[rank] }
	token, err := j.agreeOnToken()
	if err != nil {
		return err
	}
	config.Job = digest(token)
	j.tcpState.configure(config)

	members := ranksOn(nodes, nodes[self])
	oneHost := members.Size() == config.Size
	if !oneHost {
		if err := j.publish(true); err != nil {
			return err
		}
	}
	allShared, err := j.joinSharedMemory(config, fmt.Sprintf("covey-%s-%d", token, nodes[self]), members)
	if err == nil && oneHost && config.Size > 1 && (config.Settings.TCP || !allShared) {
		err = j.publishLate(allShared)
	}
	if j.tcpState.published {
		config.Transports = append(config.Transports, j.tcpState.tcp)
	}
	return err
}

// joinSharedMemory sets up a host's shared memory, and reports whether it reaches all members.
// If one rank misses another, every rank misses somebody, so all agree.
func (j *Job) joinSharedMemory(config *protocol.Config, name string, members *group.Group) (allShared bool, err error) {
	self, s := group.Proc(config.Rank), &config.Settings
	if s.KernelCopy && !s.TCP && members.Size() > 1 {
		shmem.AllowCopies()
	}
	local, errShare := shm.Join(name, members, self)
	if errShare != nil && !errors.Is(errShare, errors.ErrUnsupported) {
		fmt.Fprintf(os.Stderr, "covey: rank %d uses TCP, as it cannot share memory: %v\n", self, errShare)
	}
	if err := j.Launcher.Fence(); err != nil {
		return false, err
	}
	if errShare != nil {
		config.Host = inproc.Alone(self, members.Size() > cpu.Usable())
		return false, nil
	}
	if allShared = local.Settle(); s.TCP {
		// Shared memory was needed only to find out who shares the host and its CPUs.
		config.Host = inproc.Alone(self, local.Host().Oversubscribed())
		return allShared, local.Close()
	}
	config.Transports, config.Host = []transport.Transport{local}, local.Host()
	return allShared, nil
}

// publishLate sets up TCP among ranks that the launcher takes to be on one host.
// Those that do not share memory may yet be in different containers.
func (j *Job) publishLate(allShared bool) (err error) {
	apart := false
	if !allShared {
		apart, err = j.onSeveralHosts()
	}
	if err == nil {
		err = j.publish(apart)
	}
	if err != nil {
		return err
	}
	return j.Launcher.Fence()
}

// onSeveralHosts has the lowest live rank compare all hosts with its own, so that every
// other rank makes only a few requests.
func (j *Job) onSeveralHosts() (bool, error) {
	const hostKey, resultKey = "host", "apart"
	info, own := j.Launcher.Info(), fmt.Append(nil, HostID())
	if err := errors.Join(j.Launcher.Put(hostKey, own), j.Launcher.Fence()); err != nil {
		return false, err
	}
	leader, apart := info.Rank, false
	for rank := 0; leader == info.Rank && !apart && rank < info.Size; rank++ {
		host, err := j.Launcher.Get(rank, hostKey)
		if err == nil {
			leader, apart = min(leader, rank), !bytes.Equal(host, own)
		} else if !errors.Is(err, bootstrap.ErrNotFound) {
			return false, err
		}
	}
	var err error
	if leader == info.Rank {
		err = j.Launcher.Put(resultKey, strconv.AppendBool(nil, apart))
	}
	if err := errors.Join(err, j.Launcher.Fence()); err != nil {
		return false, err
	}
	// Under --survive the leader may have died. Listening on all interfaces then keeps the job alive.
	result, _ := j.Launcher.Get(leader, resultKey)
	return string(result) != "false", nil
}

func ranksOn(nodes []int, node int) *group.Group {
	var ranks []group.Proc
	for rank := range nodes {
		if nodes[rank] == node {
			ranks = append(ranks, group.Proc(rank))
		}
	}
	return group.Of(ranks...)
}

// agreeOnToken returns a word that all ranks of the job know, and that others
// cannot guess beforehand. It may become public.
func (j *Job) agreeOnToken() (string, error) {
	if j.Control != nil {
		return j.tokenOf(j.Launcher.Info().Job), nil
	}
	const key = "token"
	if j.Launcher.Info().Rank == 0 {
		if err := j.Launcher.Put(key, []byte(rand.Text())); err != nil {
			return "", err
		}
	}
	if err := j.Launcher.Fence(); err != nil {
		return "", err
	}
	token, err := j.Launcher.Get(0, key)
	return string(token), err
}

// tokenOf returns the token of a job of the same launcher.
func (j *Job) tokenOf(name string) string {
	sum := sha256.Sum256(append(j.Control.Secret[:], name...))
	return fmt.Sprintf("%x", sum[:16])
}

func digest(text string) uint64 {
	sum := sha256.Sum256([]byte(text))
	return binary.LittleEndian.Uint64(sum[:])
}
