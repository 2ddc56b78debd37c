// Package shmem gives the processes of one Linux host a file of shared memory, a
// heap in it, doorbells, and copies through the kernel.
//
// The file has no name, so it needs no room in /dev/shm and vanishes with its
// last process, however that ends. Pages take memory only once they are touched.
package shmem
