package tcp

import (
	"bytes"
	"fmt"
	"math/rand/v2"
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

// The receiver is slow and the socket small, so that writes end anywhere.
func TestRandomTrafficThroughAFullSocket(t *testing.T) {
	noise := make([]byte, maxPiece+1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			all, _ := start(t, 2, func(c *Config) { c.Plaintext = seed%2 == 0 })
			all.exchange(t, 0, 1)
			random := rand.New(rand.NewPCG(seed, 0))
			c := &checker{end: all[1], t: t, random: random}
			all[1].receiver = c
			l := all[0].links[1]
			l.socket.set(unix.SOL_SOCKET, unix.SO_SNDBUF, 200<<10)
			some := func(most int) []byte { return noise[random.IntN(1000):][:random.IntN(1+most>>random.IntN(12))] }

			rest := noise
			c.streams = [][]byte{rest}
			stream := func() {
				rest = rest[l.Stream(&transport.Header{Op: opStream, ID: uint32(len(c.streams) - 1)}, rest):]
			}
			refusals := 0
			for range 3000 {
				h, frame := &transport.Header{Op: opFrame, ID: uint32(len(c.frames))}, some(maxFrame)
				sent := false
				switch action := random.IntN(40); {
				case action < 12:
					if sent = l.Send(h, frame); !sent {
						refusals++
					}
				case action < 24:
					if room := l.Reserve(len(frame)); room != nil {
						copy(room, frame)
						l.Commit(h)
						sent = true
					}
				case action < 32 && len(rest) > 0:
					stream()
				case action < 32:
					if rest = some(300 << 10); len(rest) > 0 {
						c.streams = append(c.streams, rest)
					}
				case action < 35:
					l.Flush()
				case action < 39:
					all[0].Poll()
				default:
					all[1].Poll()
				}
				if sent {
					c.frames = append(c.frames, frame)
				}
			}
			all.until(t, "everything", func() bool {
				if len(rest) > 0 {
					stream()
				}
				return c.framesIn == len(c.frames) && c.streamsIn == len(c.streams)
			})
			if refusals == 0 || !l.Flush() {
				t.Errorf("%d refusals; flushed: %v", refusals, l.Flush())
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
