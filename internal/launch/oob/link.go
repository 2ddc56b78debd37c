package oob

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"
)

// heartbeatInterval is the time between heartbeats.
const heartbeatInterval = time.Second

// A link is dead after this many heartbeat intervals with no input. They are counted, not
// timed, so an end that was itself suspended does not time out its peer.
const maxMissed = 10

// Link carries outbox's messages over a stream, and hands those that arrive to
// deliver, which must not block. It returns why the link ended. The caller then
// closes the stream.
func Link(ctx context.Context, stream io.ReadWriter, outbox Mailbox, deliver func(Message)) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	in := &watchedReader{Reader: stream}
	var paused atomic.Bool
	go func() {
		for r := bufio.NewReaderSize(in, ChunkSize); ; {
			m, err := Read(r)
			if err != nil || ctx.Err() != nil {
				end(err)
				return
			}
			if m.Tag != Heartbeat { // one may slip out between a Pause and the suspension
				paused.Store(m.Tag == Pause)
			}
			if m.Tag > Pause {
				deliver(m)
			}
		}
	}()
	// The reader reports a broken stream, once it has delivered what came before.
	go transmit(ctx, stream, outbox, end)

	ticker := time.NewTicker(heartbeatInterval)
	defer ticker.Stop()
	for missed := 0; missed < maxMissed; missed++ {
		outbox.Send(Message{Tag: Heartbeat})
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-ticker.C:
		}
		if in.heard.Swap(false) || paused.Load() {
			missed = -1
		}
	}
	return fmt.Errorf("no answer for %v", maxMissed*heartbeatInterval)
}

func transmit(ctx context.Context, stream io.Writer, outbox Mailbox, end func(error)) {
	w := bufio.NewWriter(stream)
	for {
		select {
		case <-ctx.Done():
			return
		case <-outbox.Ready():
		}
		err := Write(w, outbox.Take())
		if errors.Is(err, errTooLong) {
			end(err)
		}
		if err != nil || len(outbox.Ready()) == 0 && w.Flush() != nil {
			return
		}
	}
}

// A watchedReader notes each read, so that a long frame on a slow link counts as a heartbeat.
type watchedReader struct {
	io.Reader
	heard atomic.Bool
}

func (r *watchedReader) Read(p []byte) (int, error) {
	defer r.heard.Store(true)
	return r.Reader.Read(p)
}
