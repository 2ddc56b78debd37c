package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const (
	// Ranks are told apart by peer and tag, if that takes at most exactEntries.
	exactEntries = 8
	maxEntries   = 16
	maxWaits     = 4 // of one rank
	maxListed    = 8 // numbers or ranges in a list
)

// An entry describes ranks that are in the same state. Its text has a placeholder for
// each peer and tag, so that ranks which differ only in those can share it.
type entry struct {
	text  string
	spawn int
	ranks []int
	// numbers has, for each of the ranks, what fills its placeholders.
	numbers [][]int
}

// placeholder cannot be in a name that came from C, and is taken out of any other.
const placeholder = "\x00"

// report says who waits for whom.
func (s *snapshot) report() string {
	entries := s.entries(true)
	if len(entries) > exactEntries {
		entries = s.entries(false)
	}
	var lines []string
	for _, e := range entries[:min(len(entries), maxEntries)] {
		lines = append(lines, "  "+rankList(e.spawn, e.ranks)+e.filled(s.size(e.spawn)))
	}
	if len(entries) > maxEntries {
		lines = append(lines, fmt.Sprintf("  Ranks in %d more states are left out.", len(entries)-maxEntries))
	}
	if slices.ContainsFunc(s.ranks, func(r Status) bool {
		return slices.ContainsFunc(r.operations(), func(op Operation) bool { return op.Forced })
	}) {
		lines = append(lines, "  In check mode a send waits for its receive, as MPI allows any send to.")
	}
	return strings.Join(lines, "\n")
}

func (s *snapshot) size(spawn int) (n int) {
	for _, r := range s.ranks {
		if r.Spawn == spawn {
			n = max(n, r.Rank+1)
		}
	}
	return n
}

func (s *snapshot) entries(exact bool) []*entry {
	var entries []*entry
	byKey := map[string]*entry{}
	for _, r := range s.ranks {
		d := description{snapshot: s}
		d.rank(&r)
		key := fmt.Sprint(r.Spawn, d.String())
		if exact {
			key += fmt.Sprint(d.numbers)
		}
		e := byKey[key]
		if e == nil {
			e = &entry{text: d.String(), spawn: r.Spawn}
			byKey[key], entries = e, append(entries, e)
		}
		e.ranks, e.numbers = append(e.ranks, r.Rank), append(e.numbers, d.numbers)
	}
	return entries
}

func (e *entry) filled(size int) string {
	var text strings.Builder
	for i, part := range strings.Split(e.text, placeholder) {
		if i > 0 {
			column := make([]int, len(e.ranks))
			for k := range column {
				column[k] = e.numbers[k][i-1]
			}
			text.WriteString(formula(e.ranks, column, size))
		}
		text.WriteString(part)
	}
	return text.String()
}

// formula gives the values that go with some ranks in terms of the rank r, or else lists them.
func formula(ranks, values []int, size int) string {
	constant := func(f func(rank, value int) int) (int, bool) {
		first := f(ranks[0], values[0])
		for i := range ranks {
			if f(ranks[i], values[i]) != first {
				return 0, false
			}
		}
		return first, true
	}
	if value, ok := constant(func(_, value int) int { return value }); ok {
		return strconv.Itoa(value)
	}
	if offset, ok := constant(func(rank, value int) int { return value - rank }); ok {
		return strings.TrimSuffix(fmt.Sprintf("r%+d", offset), "+0")
	}
	if offset, ok := constant(func(rank, value int) int { return (value - rank + size) % size }); ok && slices.Max(values) < size {
		if offset > size/2 {
			offset -= size
		}
		return fmt.Sprintf("(r%+d) mod %d", offset, size)
	}
	if mask, ok := constant(func(rank, value int) int { return value ^ rank }); ok {
		return fmt.Sprintf("(r xor %d)", mask)
	}
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = strconv.Itoa(value)
	}
	return "{" + list(words) + "}"
}

func list(words []string) string {
	if len(words) > maxListed {
		words = slices.Concat(words[:maxListed-2], []string{"...", words[len(words)-1]})
	}
	return strings.Join(words, ", ")
}

// prefix is what comes before the ranks of a spawned job, as the launcher labels them.
func prefix(spawn int) string {
	if spawn == 0 {
		return ""
	}
	return fmt.Sprint(spawn, ".")
}

// rankList reads like "rank 3" or "ranks 0-2, 7". The ranks are in order.
func rankList(spawn int, ranks []int) string {
	var words []string
	for first, next := 0, 1; first < len(ranks); next++ {
		if next < len(ranks) && ranks[next] == ranks[next-1]+1 {
			continue
		}
		word := fmt.Sprint(prefix(spawn), ranks[first])
		if next-first > 1 {
			word += fmt.Sprint("-", prefix(spawn), ranks[next-1])
		}
		words, first = append(words, word), next
	}
	switch {
	case len(ranks) == 1:
		return "rank " + words[0]
	case len(words) > maxListed:
		return fmt.Sprintf("ranks %s (%d in all)", list(words), len(ranks))
	}
	return "ranks " + list(words)
}

// A description is the text of one rank's entry, and the numbers for its placeholders.
type description struct {
	strings.Builder
	numbers  []int
	snapshot *snapshot
}

func (d *description) add(texts ...string) {
	for _, text := range texts {
		d.WriteString(strings.ReplaceAll(text, placeholder, ""))
	}
}

func (d *description) number(n int) {
	d.WriteString(placeholder)
	d.numbers = append(d.numbers, n)
}

const newLine = "\n      "

func (d *description) rank(r *Status) {
	if r.State == Finalised {
		d.add(": finalised")
	}
	for i, w := range r.Waits[:min(len(r.Waits), maxWaits)] {
		if i == 0 && r.State != Finalised {
			d.add(": ")
		} else {
			d.add("\n    and ")
		}
		d.add(w.Place.String())
		for _, op := range w.Operations {
			d.add(newLine, "waits ")
			d.operation(op, op.Place != w.Place)
		}
		if w.More > 0 {
			d.add(newLine, "and for ")
			d.number(w.More)
			d.add(" more")
		}
	}
	if len(r.Waits) > maxWaits {
		d.add("\n    and ")
		d.number(len(r.Waits) - maxWaits)
		d.add(" more calls")
	}
	for _, op := range r.Pending {
		d.add(newLine, "has a request ")
		d.operation(op, true)
	}
	for _, op := range r.Unreceived {
		d.add(newLine, "has not received ")
		d.operation(op, false)
	}
}

func (d *description) operation(op Operation, placed bool) {
	switch op.Kind {
	case Other:
		d.add("for an operation that the program or the library must complete")
	case Exchange:
		d.add("for ")
		d.peer(op.Peer)
	case Collective:
		d.add("for a collective")
		d.communicator(op.Comm)
		d.missingRanks(d.snapshot.absent[op.Comm.key()])
	default:
		d.add(map[Kind]string{Receive: "for a message from ", Send: "to send to ", Message: "a message from "}[op.Kind])
		d.peer(op.Peer)
		if op.Tag == Any {
			d.add(" with any tag")
		} else {
			d.add(" with tag ")
			d.number(op.Tag)
		}
		d.communicator(op.Comm)
	}
	if op.Sender != "" {
		d.add(", sent by ", op.Sender)
	} else if placed && op.Place.Call != "" {
		d.add(", started by ", op.Place.String())
	}
}

func (d *description) peer(p Process) {
	if p.Rank == Any {
		d.add("any rank")
		return
	}
	spawn, seen := d.snapshot.jobs[p.Job]
	d.add("rank ", prefix(spawn))
	d.number(p.Rank)
	if !seen {
		d.add(" of another job")
	} else if d.snapshot.finalised(p) {
		d.add(" (finalised)")
	}
}

func (d *description) communicator(c Communicator) {
	if c.Size > 0 {
		d.add(" on ", cmp.Or(c.Name, fmt.Sprint("a communicator of size ", c.Size)))
	}
}

func (d *description) missingRanks(absent []Process) {
	bySpawn := map[int][]int{}
	for _, p := range absent {
		if r := d.snapshot.byID[p]; r != nil {
			bySpawn[r.Spawn] = append(bySpawn[r.Spawn], p.Rank)
		}
	}
	for i, spawn := range slices.Sorted(maps.Keys(bySpawn)) {
		if i == 0 {
			d.add(", which lacks ")
		} else {
			d.add(" and ")
		}
		slices.Sort(bySpawn[spawn])
		d.add(rankList(spawn, bySpawn[spawn]))
	}
}
