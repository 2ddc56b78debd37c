package quota

import (
	"slices"
	"testing"
)

func TestHalfOfTheFilesAreLeftToTheProgram(t *testing.T) {
	for _, limit := range []int{20, 64, 256, 1024, 4096, 1 << 20} {
		if q := For(limit); q.Descriptors() != limit/2 || q.Connections < 1 || q.Handshakes < 2 {
			t.Errorf("a limit of %d gives %+v", limit, q)
		}
	}
}

type connection struct {
	name    string
	traffic uint32
	needed  bool
}

func (c *connection) Traffic() uint32 { return c.traffic }
func (c *connection) Needed() bool    { return c.needed }

func TestTheIdleGoFirstAndTheNeededLast(t *testing.T) {
	var p Pool[*connection]
	busy, gone := &connection{name: "busy"}, &connection{name: "gone"}
	for _, c := range []*connection{{name: "needed", needed: true}, {name: "oldest"}, busy, gone, {name: "idle"}} {
		p.Add(c)
	}
	p.Remove(gone)
	var order []string
	for c := range p.Trim(0) {
		order = append(order, c.name)
		busy.traffic++
	}
	if want := []string{"oldest", "idle", "busy", "needed"}; !slices.Equal(order, want) {
		t.Errorf("they were closed in the order %q", order)
	}
}
