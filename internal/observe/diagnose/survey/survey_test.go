package survey

import (
	"bytes"
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/covey-mpi/covey/internal/observe/diagnose"
	"github.com/covey-mpi/covey/internal/settings"
)

// A condition is how a rank of a test's job behaves.
type condition uint8

const (
	deadlocked condition = iota
	computing
	stopped
	unreachable
	slow // it acknowledges a question, and takes a minute to describe itself
)

// A job is members that are joined by pipes.
type job struct {
	members []*Member

	mu         sync.Mutex
	changed    sync.Cond
	conditions map[int]condition
	conns      []net.Conn
	open, most []int // each rank's connections
	dials      int
	reports    []string
}

// withJob runs a test in simulated time, which fails if a goroutine outlives the members.
func withJob(t *testing.T, size int, conditions map[int]condition, test func(*testing.T, *job)) {
	synctest.Test(t, func(t *testing.T) {
		j := &job{conditions: conditions, open: make([]int, size), most: make([]int, size)}
		j.changed.L = &j.mu
		for rank := range size {
			j.members = append(j.members, New(Config{
				Rank: rank, Size: size,
				Status: func(diagnose.Depth) diagnose.Status { return j.status(rank) },
				Dial:   func(_ context.Context, to int) (net.Conn, error) { return j.dial(rank, to) },
			}))
		}
		test(t, j)
		for _, m := range j.members {
			m.Close()
		}
		j.set(nil)
		j.after(2 * time.Minute)
		if i := slices.IndexFunc(j.open, func(n int) bool { return n != 0 }); i >= 0 {
			t.Errorf("rank %d leaves %d connections open", i, j.open[i])
		}
	})
}

func (j *job) set(conditions map[int]condition) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.conditions = conditions
	j.changed.Broadcast()
}

// awaitRunning returns the condition of a rank, once that is not stopped.
func (j *job) awaitRunning(rank int) condition {
	j.mu.Lock()
	defer j.mu.Unlock()
	for j.conditions[rank] == stopped {
		j.changed.Wait()
	}
	return j.conditions[rank]
}

func (j *job) status(rank int) diagnose.Status {
	s := diagnose.Status{Process: diagnose.Process{Job: 1, Rank: rank}, State: diagnose.Running}
	c := j.awaitRunning(rank)
	if c == slow {
		time.Sleep(time.Minute)
	}
	if c != computing {
		s.State, s.Stuck, s.Certain = diagnose.Waiting, true, true
	}
	return s
}

type countedConn struct {
	net.Conn
	closed func()
}

func (c countedConn) Close() error {
	c.closed()
	return c.Conn.Close()
}

func (j *job) count(rank int, conn net.Conn) net.Conn {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.open[rank]++
	j.most[rank], j.conns = max(j.most[rank], j.open[rank]), append(j.conns, conn)
	return countedConn{conn, sync.OnceFunc(func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.open[rank]--
	})}
}

func (j *job) dial(from, to int) (net.Conn, error) {
	j.mu.Lock()
	j.dials++
	refused := j.conditions[to] == unreachable
	j.mu.Unlock()
	if refused {
		return nil, errors.New("refused")
	}
	near, far := net.Pipe()
	go func() {
		j.awaitRunning(to)
		j.members[to].Serve(j.count(to, far))
	}()
	return j.count(from, near), nil
}

func (j *job) watch() {
	s := settings.Default()
	report := func(text string) {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.reports = append(j.reports, text)
	}
	go j.members[0].Watch(&s, report, report)
}

// after lets time pass, and returns the reports and the number of dials so far.
func (j *job) after(d time.Duration) (reports string, dials int) {
	time.Sleep(d)
	synctest.Wait()
	j.mu.Lock()
	defer j.mu.Unlock()
	return strings.Join(j.reports, "\n"), j.dials
}

func TestADeadlockIsFoundOverOneTree(t *testing.T) {
	for _, size := range []int{1, 2, fanout + 2, 1000} {
		withJob(t, size, nil, func(t *testing.T, j *job) {
			j.watch()
			reports, dials := j.after(5 * time.Second)
			if !strings.HasPrefix(reports, "deadlock") || dials != size-1 || slices.Max(j.most) > fanout+1 {
				t.Errorf("%d ranks made %d connections, one of them %d, and said %q", size, dials, slices.Max(j.most), reports)
			}
		})
	}
}

func TestAFirstRankThatComputesAsksNobody(t *testing.T) {
	withJob(t, 100, map[int]condition{0: computing}, func(t *testing.T, j *job) {
		j.watch()
		if reports, dials := j.after(time.Minute); reports != "" || dials != 0 {
			t.Errorf("%d dials, and the reports %q", dials, reports)
		}
	})
}

func TestNoReportUntilEveryRankIsKnownToWait(t *testing.T) {
	const size = 100
	for _, c := range []condition{computing, stopped, unreachable} {
		for _, rank := range []int{1, 2, 50, size - 1} {
			withJob(t, size, map[int]condition{rank: c}, func(t *testing.T, j *job) {
				j.watch()
				if reports, dials := j.after(time.Minute); reports != "" || c != unreachable && dials > size {
					t.Errorf("rank %d in condition %d: %d dials, and the reports %q", rank, c, dials, reports)
				}
				j.set(nil)
				if reports, _ := j.after(5 * time.Second); !strings.Contains(reports, "ranks 0-99") {
					t.Errorf("after condition %d of rank %d, the reports are %q", c, rank, reports)
				}
			})
		}
	}
}

func TestBrokenConnectionsAreMadeAgain(t *testing.T) {
	withJob(t, 100, map[int]condition{99: computing}, func(t *testing.T, j *job) {
		j.watch()
		j.after(time.Minute)
		for _, conn := range j.conns {
			conn.Close()
		}
		j.set(nil)
		if reports, _ := j.after(2 * time.Minute); !strings.Contains(reports, "ranks 0-99") {
			t.Errorf("the reports are %q", reports)
		}
	})
}

func TestATableGoesRoundRanksThatDoNotAnswer(t *testing.T) {
	const size, asker = 300, 200
	block := func(c condition, first, end int) map[int]condition {
		all := map[int]condition{}
		for rank := first; rank < end; rank++ {
			all[rank] = c
		}
		return all
	}
	for name, conditions := range map[string]map[int]condition{
		"none":        nil,
		"the first":   block(stopped, 0, 1),
		"a path":      block(stopped, 0, 3),
		"a host":      block(stopped, 32, 48),
		"a dead host": block(unreachable, 0, 128),
		"slow":        block(slow, 0, 2),
	} {
		withJob(t, size, conditions, func(t *testing.T, j *job) {
			start := time.Now()
			rows := j.members[asker].Table(diagnose.Full)
			if took := time.Since(start); len(rows) != size || took > tableTime {
				t.Fatalf("%s: %d rows in %v", name, len(rows), took)
			}
			for rank, row := range rows {
				if row.Rank != rank || (row.State == diagnose.NoAnswer) != (conditions[rank] != deadlocked) {
					t.Errorf("%s: row %d has rank %d as %q", name, rank, row.Rank, row.State)
				}
			}
		})
	}
}

func TestATableOfAStoppedJobTakesLittleTimeAndFewConnections(t *testing.T) {
	const size = 2000
	conditions := map[int]condition{}
	for rank := range size - 1 {
		conditions[rank] = stopped
	}
	withJob(t, size, conditions, func(t *testing.T, j *job) {
		start := time.Now()
		rows := j.members[size-1].Table(diagnose.Full)
		took := time.Since(start)
		if j.after(0); len(rows) != size || took > tableTime || j.most[size-1] > maxSilent+2 {
			t.Errorf("%d rows in %v, with %d connections", len(rows), took, j.most[size-1])
		}
	})
}

func FuzzQuestion(f *testing.F) {
	f.Add(`{"Ranks":{"First":3,"End":20},"Depth":1}`)
	f.Add(`{"Ranks":{"First":3,"End":21},"Limit":5}`)
	f.Add(`{"Ranks":{"First":3,"End":3}}`)
	f.Fuzz(func(t *testing.T, text string) {
		const rank, size = 3, 20
		q, err := readQuestion(strings.NewReader(text), rank, size)
		if err != nil {
			return
		}
		next := rank + 1
		for _, subtree := range q.Ranks.subtrees() {
			if subtree.First != next || subtree.len() < 1 {
				t.Fatalf("%v has the subtree %v", q.Ranks, subtree)
			}
			next = subtree.End
		}
		if next != q.Ranks.End || next > size {
			t.Errorf("the subtrees of %v end at %d", q.Ranks, next)
		}
	})
}

func FuzzAnswer(f *testing.F) {
	f.Add([]byte(`[{"Rank":3,"Stuck":true},{"Rank":4,"Stuck":true}]`), false)
	f.Add([]byte(`[{"Rank":3,"Stuck":true},{"Rank":3,"Stuck":true}]`), false)
	f.Add([]byte(`[{"Rank":3,"Stuck":true}]`), false)
	f.Add([]byte(`[{"Rank":3}]`), true)
	f.Add([]byte(`null`), false)
	f.Fuzz(func(t *testing.T, data []byte, table bool) {
		q := question{Ranks: span{3, 5}}
		if table {
			q.Limit = time.Second
		}
		all, err := readAnswer(bytes.NewReader(data), q)
		whole := len(all) == 2 && all[0].Rank == 3 && all[1].Rank == 4
		cut := len(all) == 1 && all[0].Rank == 3 && !all[0].Stuck && !table
		if err == nil && !whole && !cut {
			t.Errorf("%+v was accepted", all)
		}
	})
}
