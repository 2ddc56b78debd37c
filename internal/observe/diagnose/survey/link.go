package survey

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"slices"
	"time"

	"github.com/covey-mpi/covey/internal/observe/diagnose"
)

// On a connection, a question is followed at once by one byte that acknowledges it, and later by
// a list of statuses. Only then does the next question come. Both are JSON, with no newline.

// A question goes to the first of its Ranks.
type question struct {
	Ranks span
	Depth diagnose.Depth
	// Limit is the time that is left for a table. It is zero for a snapshot.
	Limit time.Duration `json:",omitempty"`
}

var errMalformed = errors.New("the survey's message is malformed")

// A link is the asking end of a connection.
type link struct {
	rank   int
	conn   net.Conn
	unbind func() bool
}

// dial returns nil if it fails. That is no error, since a rank may be starting or ending.
func (m *Member) dial(ctx context.Context, rank int) *link {
	conn, err := m.config.Dial(ctx, rank)
	if err != nil {
		return nil
	}
	return &link{rank, conn, context.AfterFunc(m.ctx, func() { conn.Close() })}
}

func (l *link) close() {
	if l != nil {
		l.unbind()
		l.conn.Close()
	}
}

// send returns once q is acknowledged.
func (l *link) send(q question) error {
	err := write(l.conn, q)
	if err == nil {
		_, err = io.ReadFull(l.conn, make([]byte, 1))
	}
	return err
}

// Serve answers the questions that come over a connection, and closes it.
func (m *Member) Serve(conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(m.ctx, func() { conn.Close() })()
	for {
		q, err := readQuestion(conn, m.config.Rank, m.config.Size)
		if err == nil {
			_, err = conn.Write([]byte{0})
		}
		if err != nil || write(conn, m.answer(q)) != nil {
			return
		}
	}
}

func (m *Member) answer(q question) []diagnose.Status {
	if q.Limit > 0 {
		return m.table(q)
	}
	return m.snapshot(q.Ranks, q.Depth)
}

func write(w io.Writer, message any) error {
	data, err := json.Marshal(message)
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

func readQuestion(r io.Reader, rank, size int) (q question, err error) {
	err = json.NewDecoder(r).Decode(&q)
	if err == nil && (q.Ranks.First != rank || q.Ranks.End <= rank || q.Ranks.End > size) {
		err = errMalformed
	}
	return q, err
}

// readAnswer accepts a list that lacks ranks only if it is a snapshot that ends with an active
// one. Otherwise a part of the job could pass for all of it.
func readAnswer(r io.Reader, q question) (all []diagnose.Status, err error) {
	if err := json.NewDecoder(r).Decode(&all); err != nil {
		return nil, err
	}
	for i := range all {
		if all[i].Rank != q.Ranks.First+i {
			return nil, errMalformed
		}
	}
	if n := q.Ranks.len(); len(all) > n || len(all) < n && (q.Limit > 0 || !slices.ContainsFunc(all, active)) {
		return nil, errMalformed
	}
	return all, nil
}
