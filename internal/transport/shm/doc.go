// Package shm carries frames between the processes of one Linux host, over the queues
// of package queue. It lays out and maps their memory, and wakes ranks that sleep.
package shm
