// Each function whose name starts with "case" keeps or breaks the rules of direct calls.
package main

var (
	pointer  *int
	function func()
	array    [8]int
	a, b     [4096]byte
	total    int
)

var cases = []func(int){
	caseClean, caseStackCheck, caseWriteBarrier, caseAllocation, caseBounds, caseDivision,
	caseFunctionValue, caseInterface, caseG, caseAfterVectors, caseDeep,
}

func main() { cases[total](total) }

// These are in assembly.
func readG() uintptr
func vectors()
func vectorsThenCall()

//go:nosplit
func caseClean(n int) {
	copy(a[:n&1023], b[:])
	clear(b[:n&1023])
	if string(a[:n&511]) == string(b[:n&511]) {
		vectors()
	}
	switch n { // a jump table
	case 0:
		total += 3
	case 1:
		total *= 5
	case 2:
		total -= 7
	case 3:
		total ^= 11
	case 4:
		total <<= 13
	case 5:
		total |= 17
	case 6:
		total &= 19
	case 7:
		total >>= 23
	case 8:
		total = -total
	}
}

func caseStackCheck(n int) { caseClean(n) } // stack check

//go:nosplit
func caseWriteBarrier(n int) { pointer = &array[n&7] } // write barrier

//go:nosplit
func caseAllocation(n int) { total = len(make([]int, n&0xffffff)) } // call of runtime.makeslice

//go:nosplit
//go:noinline
func caseBounds(n int) { total = array[n] } // call of runtime.panicBounds

//go:nosplit
func caseDivision(n int) { total /= n } // call of runtime.panicdivide

//go:nosplit
func caseFunctionValue(int) { function() } // indirect call

var stringer interface{ String() string }

//go:nosplit
func caseInterface(int) { total = len(stringer.String()) } // indirect call

//go:nosplit
func caseG(int) { total = int(readG()) }

//go:nosplit
func caseAfterVectors(int) { vectorsThenCall() }

//go:nosplit
func caseDeep(n int) { middle(n) }

//go:nosplit
//go:noinline
func middle(n int) { caseBounds(n) }
