package tcp

import (
	"crypto/tls"
	"encoding/binary"
	"io"
	"net"
	"sync"
	"syscall"
)

const (
	recordHeader = 5
	// encryptBatch is how much is encrypted for one write: several records, so
	// that they share it, yet few enough that the peer decrypts meanwhile.
	encryptBatch = 60 << 10
)

// A tlsBuffer is the connection under a tls.Conn. It reads no further than the current record,
// since the next bytes may be plaintext, and since a tls.Conn keeps for ever the memory that it
// has read into. During the handshake it blocks. Afterwards writes are queued, since a failed
// write ruins a tls.Conn, and an empty read is a temporary error.
type tlsBuffer struct {
	net.Conn     // nil after the handshake
	inRecord int // bytes of the current record still to be read

	in, out buffer
}

func (c *tlsBuffer) Read(p []byte) (int, error) {
	if c.Conn != nil {
		return c.readRecord(p)
	}
	if c.inRecord == 0 && c.in.len() >= recordHeader {
		c.inRecord = recordHeader + recordLength(c.in.bytes())
	}
	n := copy(p, c.in.bytes()[:min(c.in.len(), c.inRecord)])
	if n == 0 {
		return 0, syscall.EAGAIN
	}
	c.inRecord -= n
	c.in.consume(n)
	return n, nil
}

func (c *tlsBuffer) readRecord(p []byte) (int, error) {
	if c.inRecord > 0 {
		n, err := c.Conn.Read(p[:min(len(p), c.inRecord)])
		c.inRecord -= n
		return n, err
	}
	if len(p) < recordHeader {
		return 0, io.ErrShortBuffer
	}
	n, err := io.ReadFull(c.Conn, p[:recordHeader])
	c.inRecord = recordLength(p)
	return n, err
}

func recordLength(header []byte) int { return int(binary.BigEndian.Uint16(header[3:])) }

// writeFromGoroutine writes on one of Go's threads, where SIGPIPE is harmless. The caller's
// thread may be a C program's, which that signal would end.
func (c *tlsBuffer) writeFromGoroutine(p []byte) (n int, err error) {
	var writer sync.WaitGroup
	writer.Go(func() { n, err = c.Conn.Write(p) })
	writer.Wait()
	return n, err
}

func (c *tlsBuffer) Write(p []byte) (int, error) {
	if c.Conn != nil {
		return c.writeFromGoroutine(p)
	}
	if len(p) > c.out.free() {
		return 0, io.ErrShortWrite
	}
	c.out.append(p)
	return len(p), nil
}

// tlsWire is the wire of an encrypted link.
type tlsWire struct {
	socket    *socket
	tls       *tls.Conn
	tlsBuffer *tlsBuffer
	more      bool // the last read stopped for lack of room
}

func (s *tlsWire) write(first, second []byte) (int, error) {
	out := &s.tlsBuffer.out
	for taken := 0; ; {
		n, err := s.socket.write(out.bytes(), nil)
		if out.consume(n); err != nil || out.len() > 0 || len(first)+len(second) == 0 {
			return taken, err
		}
		for batch := encryptBatch; batch > 0 && len(first)+len(second) > 0; batch -= n {
			if len(first) == 0 {
				first, second = second, nil
			}
			if n, err = s.tls.Write(first[:min(len(first), batch)]); err != nil {
				return taken, err
			}
			first = first[n:]
			taken += n
		}
	}
}

func (s *tlsWire) read(first, second []byte) (int, error) {
	if in := &s.tlsBuffer.in; !s.more {
		n, err := s.socket.read(in.room(in.free()), nil)
		in.end += n
		if in.consume(0); n == 0 {
			return 0, err
		}
	}
	filled := 0
	for len(first)+len(second) > 0 {
		if len(first) == 0 {
			first, second = second, nil
		}
		n, err := s.tls.Read(first)
		first = first[n:]
		filled += n
		if err != nil {
			// A lasting error comes again at the next read.
			if s.more = err != error(syscall.EAGAIN); s.more && filled == 0 { //nolint:errorlint // It is the tlsBuffer's own.
				return 0, err
			}
			return filled, nil
		}
	}
	s.more = true
	return filled, nil
}

func (s *tlsWire) unsent() bool { return s.tlsBuffer.out.len() > 0 }
func (s *tlsWire) unread() bool { return s.more }
