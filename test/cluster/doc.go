// Package cluster tests Covey across hosts. Each host is a set of Linux
// namespaces with no route to the outside, and jobs reach it through real
// OpenSSH servers, Slurm and Hydra.
//
// The tests need root and those programs, and skip without them. With -strict
// a skip is a failure. With -large they add the jobs that take minutes.
package cluster
