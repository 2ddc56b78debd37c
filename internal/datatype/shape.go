package datatype

// A shape says where size packed bytes lie, starting from offset.
type shape struct {
	offset, size int
	node         *node // nil: one contiguous run
}

// A node is a loop: count copies of body, stride apart.
type node struct {
	count, stride int
	body          shape
}
