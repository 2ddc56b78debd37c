package tcp

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport"
)

// A checker receives frames of one op and streams of another, each numbered by
// its ID, and compares them with what the model says was sent.
type checker struct {
	*end
	t       *testing.T
	random  *rand.Rand
	frames  [][]byte
	streams [][]byte
	// What has arrived: whole frames, whole streams, and the next stream's start.
	framesIn, streamsIn int
	partial             []byte
}

const opFrame, opStream = 1, 2

func (c *checker) Deliver(_ group.Proc, h *transport.Header, payload []byte) bool {
	if h.Op == opStream {
		if len(c.partial)+len(payload) < len(c.streams[h.ID]) && len(payload)%transport.Grain != 0 {
			c.t.Fatalf("a piece of %d bytes splits a grain", len(payload))
		}
		c.partial = append(c.partial, payload...)
		return c.Placed(0, h, 0)
	}
	if int(h.ID) != c.framesIn || !bytes.Equal(payload, c.frames[h.ID]) {
		c.t.Fatalf("frame %d came changed, or in place of %d", h.ID, c.framesIn)
	}
	c.framesIn++
	return c.random.IntN(4) > 0
}

func (c *checker) Place(_ group.Proc, h *transport.Header) []byte {
	if h.ID%2 == 0 {
		return nil
	}
	want := len(c.streams[h.ID])
	if c.partial == nil {
		c.partial = make([]byte, 0, want)
	}
	return c.partial[len(c.partial):want]
}

func (c *checker) Placed(_ group.Proc, h *transport.Header, n int) bool {
	if c.partial = c.partial[:len(c.partial)+n]; len(c.partial) >= len(c.streams[h.ID]) {
		if int(h.ID) != c.streamsIn || !bytes.Equal(c.partial, c.streams[h.ID]) {
			c.t.Fatalf("stream %d came changed, or in place of %d", h.ID, c.streamsIn)
		}
		c.streamsIn, c.partial = c.streamsIn+1, nil
	}
	return c.random.IntN(4) > 0
}

var noise = sync.OnceValue(func() []byte {
	data := make([]byte, maxPiece+1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
})

// A sender sends random traffic, and tells its checker what to expect.
type sender struct {
	*checker
	link     *link
	rest     []byte // of the last stream
	refusals int
}

func (s *sender) some(most int) []byte {
	return noise()[s.random.IntN(1000):][:s.random.IntN(1+most>>s.random.IntN(12))]
}

func (s *sender) beginStream(data []byte) {
	if s.rest = data; len(data) > 0 {
		s.streams = append(s.streams, data)
	}
}

func (s *sender) stream() {
	s.rest = s.rest[s.link.Stream(&transport.Header{Op: opStream, ID: uint32(len(s.streams) - 1)}, s.rest):]
}

// step makes one call of the link.
func (s *sender) step() {
	h, frame := &transport.Header{Op: opFrame, ID: uint32(len(s.frames))}, s.some(maxFrame)
	switch action := s.random.IntN(35); {
	case action < 12:
		if s.link.Send(h, frame) {
			s.frames = append(s.frames, frame)
		} else {
			s.refusals++
		}
	case action < 24:
		if room := s.link.Reserve(len(frame)); room != nil {
			copy(room, frame)
			s.link.Commit(h)
			s.frames = append(s.frames, frame)
		}
	case action < 32 && len(s.rest) > 0:
		s.stream()
	case action < 32:
		s.beginStream(s.some(300 << 10))
	default:
		s.link.Flush()
	}
}

// finish goes on with the last stream, and reports whether everything has arrived.
func (s *sender) finish() bool {
	if len(s.rest) > 0 {
		s.stream()
	}
	return s.framesIn == len(s.frames) && s.streamsIn == len(s.streams)
}

// The receiver is slow and the socket small, so that writes end anywhere.
func TestRandomTrafficThroughAFullSocket(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			all, _ := start(t, 2, func(c *Config) { c.Plaintext = seed%2 == 0 })
			all.exchange(t, 0, 1)
			random := rand.New(rand.NewPCG(seed, 0))
			s := &sender{checker: &checker{end: all[1], t: t, random: random}, link: all[0].links[1]}
			all[1].receiver = s.checker
			s.link.socket.set(unix.SOL_SOCKET, unix.SO_SNDBUF, 200<<10)
			s.beginStream(noise())
			for range 3000 {
				switch action := random.IntN(40); {
				case action < 35:
					s.step()
				case action < 39:
					all[0].Poll()
				default:
					all[1].Poll()
				}
			}
			all.until(t, "everything", s.finish)
			if s.refusals == 0 || !s.link.Flush() {
				t.Errorf("%d refusals; flushed: %v", s.refusals, s.link.Flush())
			}
		})
	}
}

func TestAFlushHoldsNothingBack(t *testing.T) {
	all, _ := start(t, 2, nil)
	all.exchange(t, 0, 1)
	l := all[0].links[1]
	const sent = 1000
	for i := 1; i < sent; i++ {
		l.Send(&transport.Header{Flags: transport.More}, nil)
		if !l.Flush() || l.corked {
			t.Fatalf("flush %d was held back", i)
		}
	}
	all[1:].until(t, "the last frame", func() bool { return len(all[1].frames[0]) == sent })
}
