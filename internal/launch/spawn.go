package launch

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"

	"github.com/covey-mpi/covey/internal/control"
	"github.com/covey-mpi/covey/internal/launch/hosts"
	"github.com/covey-mpi/covey/internal/launch/plan"
)

func (l *launcher) spawn(from *rank, data []byte, reply func([]byte, error)) {
	var request control.Spawn
	if err := json.Unmarshal(data, &request); err != nil {
		reply(nil, err)
		return
	}
	mapped, err := l.mapSpawn(request, from.Job.Programs[from.Program])
	if err != nil {
		reply(nil, err)
		return
	}
	j := &job{Job: mapped, parent: request.Parent, joined: true} // the spawner waits for its ranks
	j.outcome = func(err error) {
		if err != nil {
			reply(nil, err)
			return
		}
		reply(json.Marshal(control.Spawned{Job: j.name, Size: len(j.ranks)}))
	}
	l.submit(j)
}

func (l *launcher) mapSpawn(request control.Spawn, parent plan.Program) (*plan.Job, error) {
	if l.decided != nil {
		return nil, errors.New("the job is ending")
	}
	if len(request.Programs) == 0 {
		return nil, errors.New("there is no program to spawn")
	}
	programs := make([]plan.Program, len(request.Programs))
	for i, p := range request.Programs {
		if len(p.Argv) == 0 || p.Count < 1 {
			return nil, errors.New("a spawned program needs a name and at least one process")
		}
		programs[i] = plan.Program{Argv: p.Argv, Count: p.Count, Dir: parent.Dir, Env: slices.Concat(parent.Env, p.Env)}
		var err error
		if filepath.IsAbs(p.Dir) {
			programs[i].Dir = p.Dir
		} else if p.Dir != "" {
			programs[i].Dir, err = filepath.Abs(filepath.Join(parent.Dir, p.Dir))
		}
		if p.Argv[0] == parent.Argv[0] { // it may have been built or shipped
			programs[i].Path = parent.Path
		}
		if p.Hosts != "" && err == nil {
			programs[i].Hosts, err = hosts.ParseList(p.Hosts)
		}
		if err != nil {
			return nil, err
		}
	}
	return l.cluster.Map(programs)
}
