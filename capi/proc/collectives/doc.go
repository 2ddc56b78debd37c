// Package collectives holds the C procedures for
// collective communication, in its blocking, nonblocking and persistent forms.
package collectives
