// Package docs holds README.md and docs/ to the code. Links must lead somewhere, Go
// names must exist, and each block of Go, C or Fortran must be an excerpt of a file that a
// test runs. Spacing and line comments may differ, and a line "// ..." skips ahead.
// Commands, options and variables must be ones that exist.
package docs
