// Package plan describes a collective: the [Call] that a rank makes, and the [Plan] of
// steps that carries it out. MPICH calls such a plan a schedule. Here that word is kept
// for a plan of one round that has been compiled for the fast path (segment.Schedule).
//
// Package algorithm writes plans, and packages coll and shm execute them. A plan names
// ranges of the call's buffers and no addresses, so a later call of the same shape
// reuses it.
package plan
