// Package memory defines how a process reaches the memory of others.
//
// A [Domain] is remote memory: a region is registered, its [Key] travels in a message, and
// the peer gets, puts or updates it. Rendezvous and windows use only that. hostdomain.go
// implements it with the shared heap and the kernel's copy, and network.go adds a [Network]
// for other hosts. Package memorytest simulates one.
//
// A [Host] is what the processes of one host share besides: the heap's allocator, and the
// pools of the collectives.
package memory
