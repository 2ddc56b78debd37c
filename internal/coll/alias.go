package coll

// Aliased reports whether a block of Send is the very memory of a block of Recv.
func (c *Call) Aliased(send, recv int) bool {
	block := c.Send.at(send)
	return block.Size > 0 && block == c.Recv.at(recv)
}
