// Package job makes a process one rank of a job: it finds the launcher, sets up
// the transports and starts the engine, and it ends them in order.
package job

import (
	"crypto/rand"
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"runtime"
	"strconv"

	"github.com/covey-mpi/covey/internal/control"
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/pmi"
	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/internal/transport"
	"github.com/covey-mpi/covey/internal/transport/inproc"
	"github.com/covey-mpi/covey/internal/transport/shm"
)

// A Job is one rank's membership of a job.
type Job struct {
	Engine *engine.Engine
	// PMI is nil without a launcher, and Control without Covey's own.
	PMI     *pmi.Client
	Control *control.Conn

	party *party // of in-process ranks
}

// Options say what kind of program joins.
type Options struct {
	// ForeignThreads is [engine.Config.ForeignThreads].
	ForeignThreads bool
}

// Join joins the job of the launcher that started this process, or makes a job
// of one if there is none. It can be called once.
func Join(options Options) (*Job, error) {
	s, err := settings.Load()
	if err != nil {
		return nil, err
	}
	j := &Job{}
	if j.Control, err = control.FromEnv(); err != nil {
		return nil, err
	}
	if j.PMI, err = pmi.FromEnv(); err != nil {
		return nil, err
	}
	config := engine.Config{Size: 1, Settings: s, ForeignThreads: options.ForeignThreads}
	if j.PMI == nil {
		config.Job, config.Host = jobID(rand.Text()), inproc.Alone(0, false)
	} else if err := j.connect(&config); err != nil {
		return nil, fmt.Errorf("rank %d cannot join its job: %w", j.PMI.Rank, err)
	}
	j.Engine = engine.New(config)
	return j, nil
}

func jobID(token string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(token))
	return h.Sum64()
}

// connect sets up the transports to the other ranks.
func (j *Job) connect(config *engine.Config) error {
	config.Rank, config.Size = j.PMI.Rank, j.PMI.Size
	nodes, err := j.PMI.Nodes()
	if err != nil {
		return err
	}
	config.Node = func(rank int) int { return nodes[rank] }
	token, err := j.agreeOnToken()
	if err != nil {
		return err
	}
	config.Job = jobID(token)
	var members []group.Proc
	for rank, node := range nodes {
		if node == nodes[config.Rank] {
			members = append(members, group.Proc(rank))
		}
	}
	name := "covey-" + token + "-" + strconv.Itoa(nodes[config.Rank])
	local, err := shm.Join(name, group.Of(members...), group.Proc(config.Rank))
	if err != nil {
		return err
	}
	if err := j.PMI.Barrier(); err != nil {
		return err
	}
	if !local.Settle() || len(members) < config.Size {
		return errors.New("some ranks do not share its memory")
	}
	config.Transports, config.Host = []transport.Transport{local}, local.Host()
	return nil
}

// agreeOnToken returns a random word that all ranks of the job know.
func (j *Job) agreeOnToken() (string, error) {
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

// Finalize leaves the job. Until every rank has come this far the engine keeps
// serving, since a peer may yet cancel a send or fetch a buffered one.
func (j *Job) Finalize() error {
	err := j.Engine.Drain()
	switch {
	case err != nil:
	case j.party != nil:
		err = j.party.gather()
	case j.PMI != nil:
		if err = j.PMI.Barrier(); err == nil {
			err = j.PMI.Finalize()
		}
	}
	return errors.Join(err, j.Engine.Close())
}

// Abort ends the whole job with an exit code. It does not return: for an
// in-process rank it ends the calling goroutine.
func (j *Job) Abort(code int, cause string) {
	switch {
	case j.party != nil:
		j.Interrupt(fmt.Errorf("rank %d aborted with code %d: %s", j.Engine.Self(), code, cause))
		runtime.Goexit()
	case j.Control != nil:
		j.Control.Abort(code, cause)
	default:
		fmt.Fprintf(os.Stderr, "covey: rank %d aborted: %s\n", j.Engine.Self(), cause)
		if j.PMI != nil {
			j.PMI.Abort(code)
		}
	}
	os.Exit(code)
}
