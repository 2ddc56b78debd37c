package job

import (
	"context"
	"net"
	"os"
	"sync"
	"time"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/observe/diagnose"
	"github.com/covey-mpi/covey/internal/observe/diagnose/ps"
	"github.com/covey-mpi/covey/internal/observe/diagnose/survey"
)

// A surveyor is a rank under another launcher than Covey's. Such ranks answer "covey ps"
// themselves, and rank 0 looks for a deadlock.
type surveyor struct {
	inspector
	member *survey.Member
	node   func(rank int) int
	since  time.Time
}

// startSurvey opens one Unix socket, and says nothing to the launcher or to another rank.
func (w inspector) startSurvey(node func(rank int) int, flush func()) (stop func()) {
	c := &w.tcpState
	s := &surveyor{inspector: w, node: node, since: time.Now()}
	s.member = survey.New(survey.Config{Rank: int(c.self.Rank), Size: c.size, Status: s.ownStatus, Dial: s.dial})
	stopServing, stopStreams := ps.ServeRank(c.self.Job, int(c.self.Rank), s.describe, s.member.Serve), func() {}
	if c.published {
		stopStreams = c.tcp.ServeStreams(s.member.Serve)
	}
	if c.self.Rank == 0 {
		go s.member.Watch(w.Engine.Settings(), printNotice, func(text string) { w.endStalled(text, flush) })
	}
	return sync.OnceFunc(func() {
		s.member.Close()
		stopServing()
		stopStreams()
	})
}

func (s *surveyor) ownStatus(depth diagnose.Depth) diagnose.Status {
	status := s.status(depth)
	if depth != diagnose.Brief {
		status.Host, _ = os.Hostname() // The table can do without.
		status.PID = os.Getpid()
	}
	return status
}

// dial finds a neighbour by the name of its socket, and any other rank by its address.
func (s *surveyor) dial(ctx context.Context, rank int) (net.Conn, error) {
	c := &s.tcpState
	conn, err := ps.DialRank(c.self.Job, rank)
	if err != nil && c.published {
		return c.tcp.DialStream(ctx, group.Proc(rank))
	}
	return conn, err
}

func (s *surveyor) describe(depth diagnose.Depth) ps.Job {
	c := &s.tcpState
	j := ps.Job{Number: ps.NumberOf(c.self.Job), Age: time.Since(s.since), Size: c.size, Hosts: s.hosts(), Command: os.Args}
	if depth != diagnose.Brief {
		j.Ranks = s.member.Table(depth)
	}
	return j
}

// hosts returns how many hosts the job has, or 0 if the launcher has not said.
func (s *surveyor) hosts() int {
	c, nodes := &s.tcpState, map[int]bool{}
	for rank := range c.size {
		nodes[s.node(rank)] = true
	}
	if len(nodes) == 1 && c.published && c.settings.SharesMemory() {
		return 0 // The ranks were taken for neighbours, but share no memory.
	}
	return len(nodes)
}
