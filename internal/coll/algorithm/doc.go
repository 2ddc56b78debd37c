// Package algorithm picks an algorithm for a collective from one table (table.go), and
// has it write one rank's plan. It does no communication.
//
// There are three families. Flat algorithms serve a few ranks in a segment (shm.go), and
// the classic ones ranks that have only messages. All else goes through the hierarchy of a
// team's [Placement] (domain.go), along a tree (tree.go) whose stages are phases of the host's
// segment, or messages (stage.go).
//
// Every reduction associates in one order: a binary tree over the ranks, split at the
// largest power of two below their count, with lower ranks on the left. The choice of
// algorithm depends only on what all ranks agree on, and never on datatypes' layouts,
// on where a buffer was allocated, or on who works in place. What happens within a host
// may also depend on what only its ranks know, such as whether they have a segment.
package algorithm
