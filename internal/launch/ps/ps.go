// Package ps lets a user ask their running launchers about their jobs. Each
// launcher listens on a Unix socket, and both ends check the other's user.
package ps

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/covey-mpi/covey/internal/observe/diagnose"
	"github.com/covey-mpi/covey/internal/transport/network"
)

// A Job is a launcher's account of its job.
type Job struct {
	PID         int // the launcher's
	Age         time.Duration
	Size, Hosts int // 0 if the launcher does not answer
	Command     []string
	Ranks       []diagnose.Status `json:",omitempty"`
}

// The questions, of one byte each.
const (
	askSummary = 's'
	askRanks   = 'r'
)

// How long an answer may take. A suspended launcher gives none.
const summaryTime, ranksTime = 3 * time.Second, 10 * time.Second

// namePrefix starts the name of each of this user's sockets. The launcher's pid
// follows, and a random word that keeps others from taking the name first.
func namePrefix() string { return fmt.Sprintf("covey-ps-%d-", os.Geteuid()) }

// Serve answers questions until stop is called. A job is worth running even if it
// cannot be listed, so it does nothing if it cannot listen.
func Serve(describe func(withRanks bool) Job) (stop func()) {
	name := fmt.Sprint(namePrefix(), os.Getpid(), "-", rand.Text()[:12])
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: addressOf(name), Net: "unix"})
	if err != nil {
		return func() {}
	}
	go func() {
		for {
			conn, err := listener.AcceptUnix()
			if err != nil {
				return
			}
			if network.CheckUser(conn) == nil {
				go answer(conn, describe)
			} else {
				conn.Close()
			}
		}
	}()
	return func() { listener.Close() }
}

func answer(conn *net.UnixConn, describe func(withRanks bool) Job) {
	defer conn.Close()
	var question [1]byte
	_ = conn.SetDeadline(time.Now().Add(ranksTime)) // The read tells of a closed socket.
	if _, err := io.ReadFull(conn, question[:]); err == nil {
		_ = json.NewEncoder(conn).Encode(describe(question[0] == askRanks)) // The asker may have gone.
	}
}

// A launcher is the socket of one.
type launcher struct {
	pid  int
	name string
}

func launchers() (found []launcher, err error) {
	names, err := socketNames()
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		rest, ours := strings.CutPrefix(name, namePrefix())
		digits, _, _ := strings.Cut(rest, "-")
		if pid, err := strconv.Atoi(digits); ours && err == nil {
			found = append(found, launcher{pid, name})
		}
	}
	return found, err
}

func (l launcher) ask(question byte, limit time.Duration) (j Job, err error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: addressOf(l.name), Net: "unix"})
	if err != nil {
		return j, err
	}
	defer conn.Close()
	if err := network.CheckUser(conn); err != nil {
		return j, err
	}
	_ = conn.SetDeadline(time.Now().Add(limit)) // The write tells of a closed socket.
	if _, err = conn.Write([]byte{question}); err == nil {
		err = json.NewDecoder(conn).Decode(&j)
	}
	if err == nil && j.PID == 0 {
		err = io.EOF // The job has just ended.
	}
	return j, err
}

// List returns the user's jobs that were launched from this host, without their ranks.
func List() (jobs []Job, err error) {
	found, err := launchers()
	var mu sync.Mutex
	var asking sync.WaitGroup
	for _, l := range found {
		asking.Go(func() {
			if j, err := l.ask(askSummary, summaryTime); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
				j.PID = l.pid
				mu.Lock()
				defer mu.Unlock()
				jobs = append(jobs, j)
			}
		})
	}
	asking.Wait()
	slices.SortFunc(jobs, func(a, b Job) int { return cmp.Compare(a.PID, b.PID) })
	return jobs, err
}

// Find returns the job of the launcher with a pid, with its ranks.
func Find(pid int) (Job, error) {
	found, err := launchers()
	if err != nil {
		return Job{}, err
	}
	for _, l := range found {
		if l.pid != pid {
			continue
		}
		j, err := l.ask(askRanks, ranksTime)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return j, fmt.Errorf("job %d does not answer; is it suspended?", pid)
		}
		if err == nil {
			return j, nil
		}
	}
	return Job{}, fmt.Errorf("you have no job %d on this host", pid)
}
