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
	if _, isTerminal := foreground(); l.isLocal(r.Host.Name) && !isTerminal {
		return agent.Inherited
	}
	return agent.Forwarded
}

// foreground reports whether reading standard input would not stop this process.
func foreground() (may, isTerminal bool) {
	group, err := unix.IoctlGetInt(0, unix.TIOCGPGRP)
	return err != nil || group == unix.Getpgrp(), err == nil
}

// awaitTerminalInput waits for input at a terminal. While the job is in the
// background, that input is the shell's.
func awaitTerminalInput() {
	const backgroundPoll = 200 * time.Millisecond
	for {
		var readable unix.FdSet
		readable.Set(0)
		_, err := unix.Select(1, &readable, nil, nil, nil)
		if may, _ := foreground(); may && !errors.Is(err, unix.EINTR) {
			return
		}
		time.Sleep(backgroundPoll)
	}
}

func (l *launcher) forwardStdin(r *rank) {
	_, isTerminal := foreground()
	for {
		l.stdin <- struct{}{}
		if isTerminal {
			awaitTerminalInput()
		}
		chunk := make([]byte, oob.ChunkSize)
		n, err := os.Stdin.Read(chunk)
		if err != nil && !errors.Is(err, io.EOF) {
			l.post(func() { l.note("standard input ends early: %v", err) })
		}
		if isTerminal && n > 0 && chunk[n-1] == '\n' {
			l.console.LineEntered(os.Stdin)
		}
		if l.sendTo(r, oob.Stdin, chunk[:n]); n == 0 {
			return
		}
	}
}
