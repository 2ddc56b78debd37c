// Package dist reads, groups, joins and sorts data that is spread over the ranks.
// Each rank keeps its part in an ordinary slice or map, and the whole is those parts
// in rank order.
//
// Each function is collective, and uses a duplicate of the communicator, so the
// program's own messages are not disturbed. Elements travel as objects: see
// [mpi.SendObject]. If one cannot, the call fails on every rank with the cause.
//
// # Keys
//
// A hash gives each key to a rank. That rank depends only on the key and the number
// of ranks, so it is the same in every call and every run. A key may be of any
// comparable type without pointers or channels, or a [net/netip.Addr]. As in a map,
// 0 and -0 are one key, and a NaN equals no key.
//
// # Memory
//
// Elements travel in short batches, to one rank at a time. So a rank needs at most twice
// the larger of its input and its output, and beside that about 33 MiB, a few words for
// each rank, and a few copies of its largest element.
package dist
