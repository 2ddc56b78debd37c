package control

import "cmp"

// ExitStatus returns the status of a process that ends with code. Only eight bits
// survive, and 256 must not pass for success.
func ExitStatus(code int) int {
	if code == 0 {
		return 0
	}
	return cmp.Or(code&0xff, 1)
}
