package marshal

import (
	"math"
	"testing"
)

func TestRequestNumbersLastAsLongAsTheirRequests(t *testing.T) {
	n := numbering{numbers: map[Handle]int32{}, handles: map[int32]Handle{}, last: math.MinInt32 + 1}
	first, wrapped := n.number(1<<32), n.number(2<<32)
	if first >= 0 || wrapped >= 0 || n.number(1<<32) != first || n.find(wrapped) != 2<<32 {
		t.Errorf("got the numbers %d and %d", first, wrapped)
	}
	if n.forget(1 << 32); n.find(first) != 0 || len(n.numbers) != 1 {
		t.Error("a number outlived its request")
	}
}
