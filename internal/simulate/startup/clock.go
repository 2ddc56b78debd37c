package startup

import (
	"cmp"
	"container/heap"
	"time"
)

// A clock runs events in the order of their simulated times, and then of their making.
type clock struct {
	now    time.Duration
	events events
	made   int
}

type event struct {
	at     time.Duration
	number int
	run    func()
}

func (c *clock) after(d time.Duration, f func()) {
	c.made++
	heap.Push(&c.events, event{c.now + d, c.made, f})
}

// run returns when no event is left.
func (c *clock) run() {
	for len(c.events) > 0 {
		e := heap.Pop(&c.events).(event)
		c.now = e.at
		e.run()
	}
}

// A cpu does one thing at a time.
type cpu struct{ busyUntil time.Duration }

// work calls f when p has done its earlier work, and has then worked for d.
func (c *clock) work(p *cpu, d time.Duration, f func()) {
	p.busyUntil = max(p.busyUntil, c.now) + d
	c.after(p.busyUntil-c.now, f)
}

type events []event

func (q events) Len() int      { return len(q) }
func (q events) Swap(i, k int) { q[i], q[k] = q[k], q[i] }
func (q *events) Push(e any)   { *q = append(*q, e.(event)) }

func (q events) Less(i, k int) bool {
	return cmp.Or(cmp.Compare(q[i].at, q[k].at), q[i].number-q[k].number) < 0
}

func (q *events) Pop() (last any) {
	last, *q = (*q)[len(*q)-1], (*q)[:len(*q)-1]
	return last
}
