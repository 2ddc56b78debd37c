// Package queue is the data path between the ranks of a host. Package shm sets it up,
// and package core uses it directly, so its methods keep to the rules of that package.
//
// A frame takes one of two routes. Each receiver has an inbox, into which any sender
// links a cell from its own pool (inbox.go, pool.go). A receiver also has a few rings,
// which are quicker, and it grants those to its busiest senders (ring.go, grant.go). So
// a further peer adds one cell to a rank's memory, and nothing to the cost of its polls.
//
// A short payload lies in its cell. A longer one lies in the sender's pool, or, on a
// host with few ranks, in a chunk that the pair passes back and forth (chunks.go).
//
// Every shared word has a single writer or is changed by one atomic instruction, and one
// store publishes a frame. So a rank that is killed or stopped holds up only its own frames.
package queue
