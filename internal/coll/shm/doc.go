// Package shm is the general path of collectives in shared memory. It allocates and maps
// the [Segment] of a team's [Members] on this host, and runs the exchanges of a plan on it,
// chunk by chunk and without blocking ([ExchangeRun]). It also hands the plans of one round
// to the fast path ([Segment.Compile]).
//
// Package core/segment has the layout, and explains rounds, posts and acknowledgements.
package shm
