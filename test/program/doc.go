// Package program tests whole Go programs: real processes under the real launcher.
package program
