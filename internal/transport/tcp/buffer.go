package tcp

import "sync"

const smallBuffer, largeBuffer = 2 << 10, 128 << 10

var (
	smallBuffers = sync.Pool{New: func() any { return new([smallBuffer]byte) }}
	largeBuffers = sync.Pool{New: func() any { return new([largeBuffer]byte) }}
)

// A buffer is a queue of up to largeBuffer bytes. It borrows its memory, so an
// idle connection has none.
type buffer struct {
	memory     []byte
	start, end int
}

func (b *buffer) len() int      { return b.end - b.start }
func (b *buffer) free() int     { return largeBuffer - b.len() }
func (b *buffer) bytes() []byte { return b.memory[b.start:b.end] }

// room returns n bytes after the end, for n up to free. They join the queue
// when end is moved past them.
func (b *buffer) room(n int) []byte {
	if b.end+n > len(b.memory) {
		b.grow(n)
	}
	return b.memory[b.end : b.end+n]
}

func (b *buffer) grow(n int) {
	old := *b
	switch need := b.len() + n; {
	case need <= len(b.memory):
		b.start, b.end = 0, copy(b.memory, b.bytes())
		return
	case need <= smallBuffer:
		b.memory = smallBuffers.Get().(*[smallBuffer]byte)[:]
	default:
		b.memory = largeBuffers.Get().(*[largeBuffer]byte)[:]
	}
	b.start, b.end = 0, copy(b.memory, old.bytes())
	old.discard()
}

func (b *buffer) append(data []byte) { b.end += copy(b.room(len(data)), data) }

// consume drops the first n bytes, and gives the memory back if they were all.
func (b *buffer) consume(n int) {
	if b.start += n; b.start == b.end {
		b.discard()
	}
}

func (b *buffer) discard() {
	switch len(b.memory) {
	case smallBuffer:
		smallBuffers.Put((*[smallBuffer]byte)(b.memory))
	case largeBuffer:
		largeBuffers.Put((*[largeBuffer]byte)(b.memory))
	}
	*b = buffer{}
}
