package collective

import "iter"

// Pairs yields the source and destination of each message that a call sends to another host,
// each rank's in order. Package startup says what it costs to connect them.
func (c *Cluster) Pairs(call Call) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		more := true
		c.count(call, func(rank int, events []event) {
			for _, e := range events {
				if more && e.action == send && c.distance(rank, int(e.peer)) == otherHost {
					more = yield(rank, int(e.peer))
				}
			}
		})
	}
}
