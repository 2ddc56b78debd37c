// Package processes holds the C procedures for spawning processes and connecting jobs.
package processes
