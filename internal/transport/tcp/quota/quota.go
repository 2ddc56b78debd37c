// Package quota decides how many descriptors a process's connections may take, and which
// connections give way to new ones. It does no I/O.
package quota

// maxHandshakes bounds the memory that unauthenticated clients can take.
const maxHandshakes = 256

// A Quota divides the descriptors of a transport. Handshakes have shares of their own, so
// that processes that all dial at once can still accept each other.
type Quota struct {
	// Connections is how many stay open.
	Connections int
	// Handshakes is how many may be under way in each direction.
	Handshakes int
}

// For returns the quota of a process that may have so many files open. It leaves half of
// them to the program.
func For(openFiles int) Quota {
	share := openFiles / 2
	q := Quota{Handshakes: min(max(share/16, 2), maxHandshakes)}
	q.Connections = max(share-q.Descriptors(), 1)
	return q
}

// Descriptors returns the most that are taken at once. A handshake ends by duplicating its own.
func (q Quota) Descriptors() int { return q.Connections + 2*2*q.Handshakes }
