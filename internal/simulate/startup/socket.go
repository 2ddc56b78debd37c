package startup

import (
	"io"
	"strings"

	"github.com/covey-mpi/covey/internal/bootstrap/control"
	"github.com/covey-mpi/covey/internal/launch/oob"
)

// request has the rank's agent call serve.
func (r *rank) request(serve func()) {
	r.phase.LocalRequests++
	r.after(r.Costs.Local, func() { r.work(&r.host.cpu, r.Costs.Message, serve) })
}

// receive takes the answer to a request. A rank makes one at a time, on either socket.
func (r *rank) receive(m oob.Message) {
	r.inbox = m.Data
	r.resume()
}

func (r *rank) awaitAnswer() (err error) {
	for len(r.inbox) == 0 && err == nil {
		err = r.suspend()
	}
	return err
}

// A pmiSocket is a rank's end of PMI_FD.
type pmiSocket struct{ *rank }

func (s pmiSocket) Write(p []byte) (int, error) {
	line := strings.TrimSuffix(string(p), "\n")
	s.request(func() { s.host.proxy.ServePMI(s.proc, line) })
	return len(p), nil
}

func (s pmiSocket) Read(p []byte) (int, error) {
	err := s.awaitAnswer()
	n := copy(p, s.inbox)
	s.inbox = s.inbox[n:]
	return n, err
}

func (pmiSocket) Close() error { return nil }

// A controlSocket is a rank's end of its control channel. The goroutine that reads it cannot
// wait for simulated time, so the write of a request does.
type controlSocket struct {
	*io.PipeReader
	answers *io.PipeWriter
	rank    *rank
}

func newControlSocket(r *rank) controlSocket {
	reader, writer := io.Pipe()
	return controlSocket{reader, writer, r}
}

func (s controlSocket) Write(p []byte) (int, error) {
	r := s.rank
	m, err := control.Decode(p)
	if err != nil {
		return 0, err
	}
	if r.request(func() { r.host.proxy.ServeControl(r.proc, m) }); m.ID == 0 {
		return len(p), nil
	}
	if err = r.awaitAnswer(); err == nil {
		_, err = s.answers.Write(r.inbox)
		r.inbox = nil
	}
	return len(p), err
}
