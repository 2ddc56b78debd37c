// Package segment is the shared memory through which the ranks of one host do
// collectives, and the fast path for the short ones.
//
// A collective [Segment] has one [Region] from each of a team's ranks on the host, which
// it numbers from zero. Collectives on it go in
// numbered rounds, and each round has a row with one [Cell] for each rank.
//
// To post is to write one's own cell of a round, for other ranks to read; what was
// written is a post. It has nothing to do with posting a receive, or with MPI_Win_post.
// The data lies in the cell, in a slot of the writer's region, or in the writer's buffer,
// to which the cell then holds a zero-copy reference.
//
// In a round, a rank may post, then reads the posts that it needs, and acknowledges the
// round. A cell or slot is reused once the readers of its post have acknowledged that, and a
// rank that sleeps tells only the one that it waits for. So a rank reads no word of a rank
// with which it exchanges no data, but for those that tell of a failure.
// Nothing is locked, so a killed rank leaves nothing held.
//
// Package coll/shm runs any plan with these primitives. It also compiles each plan of one
// round into a [Schedule], which [FastPath.Run] repeats. C calls that without the Go runtime,
// so all that it reaches keeps to the rules of package core.
package segment
