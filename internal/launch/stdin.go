package launch

import (
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/launch/agent"
	"github.com/covey-mpi/covey/internal/launch/oob"
)

// stdinOf hands a rank on this host the launcher's own input, so that nothing
// is copied and what it leaves unread stays unread. A terminal cannot be handed
// over, since ranks are not in its foreground.
func (l *launcher) stdinOf(r *rank) agent.Stdin {
	if r.Job.Number != 0 || r.Rank != l.spec.Stdin {
		return agent.Empty
	}
	if _, isTerminal := foreground(); l.isHere(r.Host) && !isTerminal {
		return agent.Inherited
	}
	return agent.Forwarded
}

// foreground reports whether reading standard input would not stop this process.
func foreground() (may, isTerminal bool) {
	group, err := unix.IoctlGetInt(0, unix.TIOCGPGRP)
	return err != nil || group == unix.Getpgrp(), err == nil
}

func (l *launcher) forwardStdin(r *rank) {
	const backgroundPoll = 200 * time.Millisecond
	for {
		l.stdin <- struct{}{}
		// Input may be meant for the shell, if the job was put in the background meanwhile.
		for _, isTerminal := foreground(); isTerminal; time.Sleep(backgroundPoll) {
			var readable unix.FdSet
			readable.Set(0)
			_, err := unix.Select(1, &readable, nil, nil, nil)
			if may, _ := foreground(); may && !errors.Is(err, unix.EINTR) {
				break
			}
		}
		chunk := make([]byte, oob.ChunkSize)
		n, err := os.Stdin.Read(chunk)
		if err != nil && !errors.Is(err, io.EOF) {
			l.post(func() { l.note("standard input ends early: %v", err) })
		}
		if l.sendTo(r, oob.Stdin, chunk[:n]); n == 0 {
			return
		}
	}
}
