package datatype

// A Cursor is a position among the packed bytes of a Buffer. It may stop and
// resume at any byte, is cheap to copy, and never allocates.
type Cursor struct {
	buffer Buffer
	offset int
}

// Reset puts the cursor at the start of b.
func (c *Cursor) Reset(b Buffer) { *c = Cursor{buffer: b} }

// Seek moves to a packed offset, forwards or backwards, stopping at either end.
func (c *Cursor) Seek(offset int) { c.offset = max(0, min(offset, c.buffer.Size)) }

// Offset returns the number of packed bytes before the cursor.
func (c *Cursor) Offset() int { return c.offset }

// Remaining returns the number of packed bytes after the cursor.
func (c *Cursor) Remaining() int { return c.buffer.Size - c.offset }

// Gather packs the next bytes into dst, and returns how many it packed.
func (c *Cursor) Gather(dst []byte) int {
	n := c.buffer.Gather(dst, c.offset)
	c.offset += n
	return n
}

// Scatter unpacks src into the next bytes, and returns how many it placed.
func (c *Cursor) Scatter(src []byte) int {
	n := c.buffer.Scatter(src, c.offset)
	c.offset += n
	return n
}
