// Package shmem gives the processes of one Linux host shared memory, doorbells, and
// copies through the kernel.
//
// They share one sparse file (file_linux.go). It has no name, so it needs no room in
// /dev/shm and vanishes with its last process, however that ends. Each process owns a
// part of it, from which it takes segments and the arenas of its heaps (memory_linux.go).
// Where a limit on file size leaves no room, System V segments take over
// (systemv_linux.go). Other processes map only what they use (views_linux.go), and
// pages take memory only once they are touched.
package shmem
