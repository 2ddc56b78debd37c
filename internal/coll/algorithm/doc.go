// Package algorithm picks an algorithm for a collective from one table (table.go), and
// has it write one rank's plan. It does no communication.
//
// Every reduction associates in one order: a binary tree over the ranks, split at the
// largest power of two below their count, with lower ranks on the left. The choice of
// algorithm depends only on what all ranks agree on, and never on datatypes' layouts,
// on where a buffer was allocated, or on who works in place.
package algorithm
