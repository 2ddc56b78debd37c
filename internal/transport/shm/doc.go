// Package shm carries frames between the processes of one Linux host, over the rings
// of package ring. It lays out and maps their memory, and wakes ranks that sleep. The
// memory of a pair is not mapped until the pair talks.
package shm
