// Package coll carries out MPI's collectives for a [Team] of ranks.
//
// A blocking call first tries the fast path (fastpath.go, core/segment), which repeats
// the short collectives of a team on one host from their schedules: compiled plans of one
// round. Any other call takes the general path:
//
//  1. It gets the next number in the team's [Sequence] (sequence.go).
//  2. Package algorithm writes its plan, unless the last call's still fits.
//  3. One executor runs the plan as an engine task, for the blocking, nonblocking and
//     persistent forms alike (operation.go). The steps are messages (message.go), local
//     copies and reductions, and exchanges through the shared memory of a host (package shm).
//
// The world has its shared memory from the start, and other teams set theirs up once
// they are in use (setup.go).
//
// A collective that fails on one rank fails on those that wait for it (message.go),
// also if that rank could not even describe its call (decline.go).
package coll
