// Package survive tests jobs whose ranks and hosts are killed under --survive.
package survive
