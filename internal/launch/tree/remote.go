package tree

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/covey-mpi/covey/internal/launch/child"
	"github.com/covey-mpi/covey/internal/launch/oob"
	"github.com/covey-mpi/covey/internal/seal"
)

const (
	// connectTime is how long a host has to bring up its agent, copying aside.
	connectTime = time.Minute
	// exitTime is how long a remote command has to end once its input has.
	exitTime = time.Second
	// maxChatter is how much a login script may print before the agent speaks.
	maxChatter = 1 << 20
)

// A session is a shell on another host, and then the agent that it runs.
type session struct {
	input, output *os.File
	*bufio.Reader // over output
	complaints    tail
	stop          context.CancelFunc
	exited        chan struct{}
	exit          error
}

func (s *session) Write(p []byte) (int, error) { return s.input.Write(p) }

// serveChild starts the agent at the head of subtree and carries its messages
// until the link ends. It calls lost if that is not by Close.
func (r *Router) serveChild(subtree []Target, outbox oob.Mailbox, lost func(error)) {
	s, err := open(r.config.Remote, subtree[0].Name)
	if err != nil {
		lost(err)
		return
	}
	defer s.close()
	defer context.AfterFunc(r.ctx, s.close)()
	if err := r.carry(s, subtree, outbox); r.ctx.Err() == nil {
		lost(s.explain(err, r.config.Remote[0]))
	}
}

func open(remote []string, host string) (*session, error) {
	ctx, stop := context.WithCancel(context.Background())
	s := &session{stop: stop, exited: make(chan struct{})}
	// The command is the same few plain words whether or not the remote
	// program hands it to a shell. All else travels on standard input.
	cmd := exec.CommandContext(ctx, remote[0], append(remote[1:len(remote):len(remote)], host, "sh")...)
	cmd.SysProcAttr = child.Attributes(syscall.SIGTERM)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = exitTime / 4
	var ends child.Ends
	defer ends.CloseTheirs()
	s.input, cmd.Stdin = ends.Input()
	s.output, cmd.Stdout = ends.Output()
	cmd.Stderr = &s.complaints
	err := ends.Err
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		ends.CloseOurs()
		stop()
		return nil, err
	}
	s.Reader = bufio.NewReader(s.output)
	go func() {
		s.exit = cmd.Wait()
		close(s.exited)
	}()
	return s, nil
}

// carry turns the shell into an agent, and returns why the link to it ended.
func (r *Router) carry(s *session, subtree []Target, outbox oob.Mailbox) error {
	if err := r.startAgent(s); err != nil {
		return err
	}
	greet := func(publicKey []byte) error {
		return oob.Write(s, oob.Message{Tag: oob.Setup, Data: oob.Pack(setup{r.config, subtree, publicKey})})
	}
	if r.config.Settings.OOB != "udp" {
		if err := greet(nil); err != nil {
			return err
		}
		if err := s.allow(0); err != nil {
			return err
		}
		return oob.Link(r.ctx, s, outbox, r.route)
	}
	var invited invitation
	secret, err := seal.Ask(func(publicKey []byte) ([]byte, error) {
		err := greet(publicKey)
		if err == nil {
			err = expect(s, oob.Address, &invited)
		}
		return invited.Secret, err
	})
	if err != nil {
		return err
	}
	ctx, end := context.WithCancelCause(r.ctx)
	defer end(nil)
	go func() { // datagrams do not tell of a killed agent, but its shell does
		<-s.exited
		end(io.EOF)
	}()
	stream, err := dialUDP(ctx, invited.Addresses, string(secret))
	if err != nil {
		return err
	}
	defer stream.Close()
	return oob.Link(ctx, stream, outbox, r.route)
}

// allow bounds the time for what follows; 0 lifts the bound.
func (s *session) allow(d time.Duration) error {
	var deadline time.Time
	if d != 0 {
		deadline = time.Now().Add(d)
	}
	return errors.Join(s.input.SetDeadline(deadline), s.output.SetDeadline(deadline))
}

// await reads up to a line that ends in mark, skipping what login scripts print.
func (s *session) await(mark string) error {
	for read := 0; read < maxChatter; {
		line, err := s.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		if strings.HasSuffix(string(line), mark+"\n") {
			return nil
		}
		if strings.Contains(string(line), greetingPrefix) {
			return errors.New("it has another version of covey; --ship copies this one")
		}
		read += len(line)
	}
	return errors.New("its shell prints without end")
}

// explain adds what the remote command has to say to the error of its link.
func (s *session) explain(err error, command string) error {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = fmt.Errorf("%s did not start an agent in time", command)
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.EPIPE) {
		err = errors.New("its agent is gone")
		if s.wait(exitTime/2) && s.exit != nil {
			err = fmt.Errorf("%s ended with %w", command, s.exit)
		}
	}
	if text := s.complaints.String(); text != "" {
		return fmt.Errorf("%w: %s", err, text)
	}
	return err
}

func (s *session) wait(d time.Duration) bool {
	select {
	case <-s.exited:
		return true
	case <-time.After(d):
		return false
	}
}

// close ends the agent's input, which ends the agent, and waits for the command.
func (s *session) close() {
	s.input.Close()
	s.wait(exitTime)
	s.stop()
	<-s.exited
	s.output.Close()
}

// A tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const keep = 2 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(len(t.text)-keep, 0):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(string(t.text))
}
