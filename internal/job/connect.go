package job

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/covey-mpi/covey/internal/bootstrap/pmi"
	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/memory/shmem"
	"github.com/covey-mpi/covey/internal/transport"
	"github.com/covey-mpi/covey/internal/transport/inproc"
	"github.com/covey-mpi/covey/internal/transport/shm"
)

// connect sets up the transports to the other ranks: shared memory to those that
// it reaches, and TCP only if there are others.
func (j *Job) connect(config *engine.Config) error {
	config.Rank, config.Size = j.PMI.Rank, j.PMI.Size
	self := group.Proc(config.Rank)
	nodes, err := j.PMI.Nodes()
	if errors.Is(err, pmi.ErrNotFound) {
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
	j.contact.describe(config)

	members := ranksOn(nodes, nodes[self])
	oneHost := members.Size() == config.Size
	if !oneHost {
		if err := j.publish(true); err != nil {
			return err
		}
	}
	together, err := j.share(config, fmt.Sprintf("covey-%s-%d", token, nodes[self]), members)
	if err == nil && oneHost && config.Size > 1 && (config.Settings.TCP || !together) {
		err = j.publishLate(together)
	}
	if j.contact.published {
		config.Transports = append(config.Transports, j.contact.tcp)
	}
	return err
}

// share sets up the memory of a host's members, and reports whether it reaches them
// all. If one rank misses another, every rank misses somebody, so all agree.
func (j *Job) share(config *engine.Config, name string, members *group.Group) (together bool, err error) {
	self, s := group.Proc(config.Rank), &config.Settings
	if s.KernelCopy && !s.TCP && members.Size() > 1 {
		shmem.AllowCopies()
	}
	local, errShare := shm.Join(name, members, self)
	if errShare != nil && !errors.Is(errShare, errors.ErrUnsupported) {
		fmt.Fprintf(os.Stderr, "covey: rank %d uses TCP, as it cannot share memory: %v\n", self, errShare)
	}
	if err := j.PMI.Barrier(); err != nil {
		return false, err
	}
	if errShare != nil {
		config.Host = inproc.Alone(self, members.Size() > cpu.Usable())
		return false, nil
	}
	if together = local.Settle(); s.TCP {
		// It has served to find out who shares the host and its CPUs.
		config.Host = inproc.Alone(self, local.Host().Crowded())
		return together, local.Close()
	}
	config.Transports, config.Host = []transport.Transport{local}, local.Host()
	return together, nil
}

// publishLate sets up TCP among ranks that the launcher takes to be on one host.
// Those that do not share memory may yet be in different containers.
func (j *Job) publishLate(together bool) (err error) {
	apart := false
	if !together {
		apart, err = j.onSeveralHosts()
	}
	if err == nil {
		err = j.publish(apart)
	}
	if err != nil {
		return err
	}
	return j.PMI.Barrier()
}

// onSeveralHosts has the lowest living rank compare all hosts with its own.
func (j *Job) onSeveralHosts() (bool, error) {
	const verdictKey = "covey-apart"
	hostKey := func(rank int) string { return fmt.Sprint("covey-host-", rank) }
	own := fmt.Sprint(HostID())
	if err := errors.Join(j.PMI.Put(hostKey(j.PMI.Rank), own), j.PMI.Barrier()); err != nil {
		return false, err
	}
	judge, apart := true, false
	for rank := 0; judge && !apart && rank < j.PMI.Size; rank++ {
		host, err := j.PMI.Get(hostKey(rank))
		if err == nil {
			judge, apart = rank >= j.PMI.Rank, host != own
		} else if !errors.Is(err, pmi.ErrNotFound) {
			return false, err
		}
	}
	var err error
	if judge {
		err = j.PMI.Put(verdictKey, strconv.FormatBool(apart))
	}
	if err := errors.Join(err, j.PMI.Barrier()); err != nil {
		return false, err
	}
	// Under --survive the judge may have died, and then the job matters more.
	verdict, _ := j.PMI.Get(verdictKey)
	return verdict != "false", nil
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
		return j.tokenOf(j.PMI.Job), nil
	}
	const key = "covey-token"
	if j.PMI.Rank == 0 {
		if err := j.PMI.Put(key, rand.Text()); err != nil {
			return "", err
		}
	}
	if err := j.PMI.Barrier(); err != nil {
		return "", err
	}
	return j.PMI.Get(key)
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
