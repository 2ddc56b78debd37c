// Package segment is the shared memory through which the ranks of one host do
// collectives, and the fast path for the short ones.
//
// A collective [Segment] has one [Region] from each rank. Collectives on it go in
// numbered rounds. In a round, a rank may post: it writes its [Cell] of the round's
// row, with the data inline, in a slot of its region, or left in place as a zero-copy
// reference. It then reads the posts that it needs, and acknowledges the round. A
// cell or slot is reused once all ranks have acknowledged the round that it served.
// Nothing is locked, so a killed rank leaves nothing held.
//
// Package coll/shm runs any collective with these primitives. [FastPath.Run] repeats
// those of one round, and C calls it without the Go runtime. So all that it reaches
// keeps to the rules of package core.
package segment
