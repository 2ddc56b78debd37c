package launch

import (
	"strconv"

	"github.com/covey-mpi/covey/internal/bootstrap/pmi1"
	"github.com/covey-mpi/covey/internal/launch/oob"
	"github.com/covey-mpi/covey/internal/launch/plan"
	"github.com/covey-mpi/covey/internal/launch/redirect"
)

// Agents answer their ranks' PMI requests. The launcher has the values and names, ends each
// fence, and hears what the requests mean for the ranks' lives.

func (l *launcher) newPMIServer() *pmi1.Server {
	return pmi1.NewServer(func(node int, data []byte) { l.send(oob.Node(node), oob.PMI, oob.AllProcs, data) })
}

// servePMI adds a job to the PMI server.
func (l *launcher) servePMI(j *job) {
	nodes := make([]int, len(j.ranks))
	for i, r := range j.ranks {
		nodes[i] = int(nodeOf(r.Host))
	}
	j.pmi = l.pmi.AddJob(j.name, nodes)
}

// pmiEvent takes an agent's report of a rank's request.
func (l *launcher) pmiEvent(r *rank, m oob.Message) {
	switch {
	case m.Tag == oob.Garbled:
		l.fail(1, "%v broke the PMI protocol: %s", r, m.Data)
	case m.Tag == oob.Aborted:
		code, _ := strconv.Atoi(string(m.Data)) // the agent wrote it
		l.aborted(r, code, "")
	case m.Tag == oob.Foreign && !l.spec.Settings.OwnMPI:
		l.fail(1, "%v runs on its own MPI, which Covey could not replace: %s; pass --own-mpi to run it so", r, redirect.Own().UnseenObstacles())
	case r.State >= plan.Exited: // its last requests may arrive after the report of its exit
	case m.Tag == oob.Joined:
		r.State, r.job.joined = plan.Joined, true
		l.checkNeverJoined(r.job)
	case m.Tag == oob.Finalized:
		r.State = plan.Finalized
	}
}

// warnOfSeparateJobs is for the end of a job. An MPI that does not speak PMI-1 runs each rank alone.
func (l *launcher) warnOfSeparateJobs() {
	if j := l.jobs[0]; l.spec.Settings.OwnMPI && len(j.ranks) > 1 && !j.joined && l.abortCause == nil {
		l.note("no rank joined the job: if they use an MPI, it ran each as a separate job, and needs its own launcher, such as Open MPI's mpirun")
	}
}
