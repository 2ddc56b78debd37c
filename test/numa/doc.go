// Package numa tests jobs on a kernel with several NUMA nodes, in a guest: where ranks are
// bound, how they split by hardware, and where their shared memory lies.
//
// The tests need what package guest needs, make, a C compiler and taskset. With -strict a
// skip is a failure.
package numa
