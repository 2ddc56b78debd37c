package job

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/pmi"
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
	local, errShare := shm.Join(fmt.Sprintf("covey-%s-%d", token, nodes[self]), members, self)
	portable := errors.Is(errShare, errors.ErrUnsupported)
	if errShare != nil && !portable {
		fmt.Fprintf(os.Stderr, "covey: rank %d uses TCP, as it cannot share memory: %v\n", self, errShare)
	}
	if err := j.PMI.Barrier(); err != nil {
		return err
	}
	// If one rank misses another, every rank misses somebody, so all agree.
	together := errShare == nil && local.Settle()

	config.Host = inproc.Alone(self, members.Size() > cpu.Usable())
	switch {
	case errShare != nil:
	case config.Settings.TCP:
		// It has served to find out who shares the host and its CPUs.
		config.Host = inproc.Alone(self, local.Host().Crowded())
		err = local.Close()
	default:
		config.Transports, config.Host = []transport.Transport{local}, local.Host()
	}
	if err == nil && oneHost && config.Size > 1 && (config.Settings.TCP || !together) {
		if err = j.publish(!together && !portable); err == nil {
			err = j.PMI.Barrier()
		}
	}
	if j.contact.published {
		config.Transports = append(config.Transports, j.contact.tcp)
	}
	return err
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
