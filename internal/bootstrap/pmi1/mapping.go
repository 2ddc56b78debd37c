package pmi1

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// mappingKey is the key under which a launcher says which ranks share a host.
const mappingKey = "PMI_process_mapping"

// A block gives each of nodes consecutive nodes, from first on, ranks consecutive ranks.
type block struct{ first, nodes, ranks int }

// parseMapping returns the node of each of size ranks, given a mapping such as
// "(vector,(0,2,4),(2,1,3))". Hydra also writes "5" for "(5,1,1)", and "[...]x3"
// for three times the same blocks. A mapping that covers too few ranks repeats.
func parseMapping(mapping string, size int) ([]int, error) {
	rest, ok := strings.CutPrefix(strings.ReplaceAll(mapping, " ", ""), "(vector")
	r := mappingReader{rest, ok && rest != ")" && size >= 0 && size <= MaxSize}
	var nodes []int
	repeat := func(from, length int) {
		for i := from; r.ok && len(nodes) < min(length, size); i++ {
			nodes = append(nodes, nodes[i])
		}
	}
	for bracket := -1; r.ok && (r.rest != ")" || bracket >= 0); {
		if r.expect(","); bracket < 0 && r.skip("[") {
			bracket = len(nodes)
		}
		b := r.block()
		for i := range min(b.nodes*b.ranks, size-len(nodes)) {
			nodes = append(nodes, b.first+i/b.ranks)
		}
		if bracket >= 0 && r.skip("]x") {
			repeat(bracket, bracket+(len(nodes)-bracket)*r.number(1))
			bracket = -1
		}
	}
	if repeat(0, size); !r.ok {
		return nil, fmt.Errorf("cannot read %s %.80q for %d ranks", mappingKey, mapping, size)
	}
	return nodes, nil
}

// A mappingReader takes a mapping apart, and remembers whether all was well.
type mappingReader struct {
	rest string
	ok   bool
}

func (r *mappingReader) skip(mark string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, mark)
	return found
}

func (r *mappingReader) expect(mark string) { r.ok = r.skip(mark) && r.ok }

func (r *mappingReader) number(least int) int {
	after := strings.TrimLeft(r.rest, "0123456789")
	n, err := strconv.Atoi(r.rest[:len(r.rest)-len(after)])
	if r.rest = after; err != nil || n < least || n > MaxSize {
		r.ok = false
		return 0
	}
	return n
}

func (r *mappingReader) block() (b block) {
	if !r.skip("(") {
		return block{r.number(0), 1, 1}
	}
	b.first = r.number(0)
	r.expect(",")
	b.nodes = r.number(1)
	r.expect(",")
	b.ranks = r.number(1)
	r.expect(")")
	return b
}

// formatMapping is the inverse of parseMapping. Block and cyclic placements
// take a few bytes at any size.
func formatMapping(nodes []int) string {
	var blocks []block
	for rest := nodes; len(rest) > 0; {
		run := 1
		for run < len(rest) && rest[run] == rest[0] {
			run++
		}
		if last := len(blocks) - 1; last >= 0 && blocks[last].ranks == run && blocks[last].first+blocks[last].nodes == rest[0] {
			blocks[last].nodes++
		} else {
			blocks = append(blocks, block{rest[0], 1, run})
		}
		rest = rest[run:]
	}
	cyclic := format(blocks[:1])
	if repeated, _ := parseMapping(cyclic, len(nodes)); slices.Equal(repeated, nodes) {
		return cyclic
	}
	return format(blocks)
}

func format(blocks []block) string {
	text := []byte("(vector")
	for _, b := range blocks {
		text = fmt.Appendf(text, ",(%d,%d,%d)", b.first, b.nodes, b.ranks)
	}
	return string(text) + ")"
}
