package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// Table shows what each of some ranks is doing, in a line of its own.
func Table(ranks []Status) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RANK\tHOST\tPID\tSTATE\tFOR\tPOSTED\tUNEXPECTED\tSENDING\tCALL")
	s := newSnapshot(ranks)
	for _, r := range ranks {
		pid, queues, waited, call := "-", "-\t-\t-", "-", "-"
		if r.PID != 0 {
			pid = fmt.Sprint(r.PID)
		}
		if r.Job != 0 {
			queues = fmt.Sprintf("%d\t%d\t%d", r.Posted, r.Unexpected, r.Sending)
		}
		if len(r.Waits) > 0 {
			longest := slices.MaxFunc(r.Waits, func(a, b Wait) int { return cmp.Compare(a.For, b.For) })
			waited, call = rounded(longest.For).String(), s.oneLine(longest, len(r.Waits)-1)
		}
		fmt.Fprintf(table, "%s%d\t%s\t%s\t%s\t%s\t%s\t%s\n", prefix(r.Spawn), r.Rank, cmp.Or(r.Host, "-"), pid, r.State, waited, queues, call)
	}
	_ = table.Flush() // a Builder does not fail
	return strings.TrimSuffix(text.String(), "\n")
}

func rounded(d time.Duration) time.Duration {
	if d < time.Second {
		return d.Round(time.Millisecond)
	}
	return d.Round(100 * time.Millisecond)
}

func (s *snapshot) oneLine(w Wait, others int) string {
	d := description{snapshot: s}
	d.add(w.Place.String())
	if len(w.Operations) > 0 {
		d.add(", ")
		d.operation(w.Operations[0], false)
	}
	if others > 0 {
		d.add(fmt.Sprintf(" (and %d more)", others))
	}
	return (&entry{text: d.String(), ranks: []int{0}, numbers: [][]int{d.numbers}}).filled(1)
}
