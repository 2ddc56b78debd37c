package pmi

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// MappingKey is the key under which a launcher says which ranks share a host.
const MappingKey = "PMI_process_mapping"

// A block gives each of nodes consecutive nodes, from first on, ranks consecutive ranks.
type block struct{ first, nodes, ranks int }

// ParseMapping returns the node of each of size ranks, given a mapping such as
// "(vector,(0,2,4),(2,1,3))". A mapping that covers too few ranks repeats.
func ParseMapping(mapping string, size int) ([]int, error) {
	blocks, ok := parseBlocks(strings.ReplaceAll(mapping, " ", ""))
	if !ok || size < 0 || size > MaxSize {
		return nil, fmt.Errorf("cannot read %s %.80q for %d ranks", MappingKey, mapping, size)
	}
	nodes := make([]int, 0, size)
	for i := 0; len(nodes) < size; i++ {
		b := blocks[i%len(blocks)]
		for j := range min(b.nodes*b.ranks, size-len(nodes)) {
			nodes = append(nodes, b.first+j/b.ranks)
		}
	}
	return nodes, nil
}

func parseBlocks(mapping string) (blocks []block, ok bool) {
	body, opened := strings.CutPrefix(mapping, "(vector,(")
	body, closed := strings.CutSuffix(body, "))")
	if !opened || !closed {
		return nil, false
	}
	for triple := range strings.SplitSeq(body, "),(") {
		var n [3]int
		parts := strings.SplitN(triple, ",", len(n))
		for i, part := range parts {
			var err error
			if n[i], err = strconv.Atoi(part); err != nil || n[i] < 0 || n[i] > MaxSize {
				return nil, false
			}
		}
		if n[1] == 0 || n[2] == 0 {
			return nil, false
		}
		blocks = append(blocks, block{n[0], n[1], n[2]})
	}
	return blocks, true
}

// FormatMapping is the inverse of [ParseMapping]. Block and cyclic placements
// take a few bytes at any size.
func FormatMapping(nodes []int) string {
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
	if repeated, _ := ParseMapping(cyclic, len(nodes)); slices.Equal(repeated, nodes) {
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
