package pmi1

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/covey-mpi/covey/internal/bootstrap"
)

// mappingKey is the key under which a launcher says which ranks share a host.
const mappingKey = "PMI_process_mapping"

// ParseMapping reads the mapping of size ranks, such as "(vector,(0,2,4),(2,1,3))". Hydra
// also writes "5" for "(5,1,1)", and "[...]x3" for three times the same blocks.
func ParseMapping(mapping string, size int) (*bootstrap.Mapping, error) {
	rest, ok := strings.CutPrefix(strings.ReplaceAll(mapping, " ", ""), "(vector")
	r := mappingReader{rest, ok && rest != ")" && size >= 0 && size <= MaxSize}
	var blocks []bootstrap.Block
	covered := 0
	add := func(b bootstrap.Block) {
		if covered < size {
			blocks, covered = append(blocks, b), covered+b.Nodes*b.Ranks
		}
	}
	for bracket := -1; r.ok && (r.rest != ")" || bracket >= 0); {
		if r.expect(","); bracket < 0 && r.skip("[") {
			bracket = len(blocks)
		}
		if add(r.block()); bracket >= 0 && r.skip("]x") {
			copies := (len(blocks) - bracket) * (r.number(1) - 1)
			for i := 0; r.ok && i < copies && covered < size; i++ {
				add(blocks[bracket+i])
			}
			bracket = -1
		}
	}
	if !r.ok {
		return nil, fmt.Errorf("cannot read %s %.80q for %d ranks", mappingKey, mapping, size)
	}
	return bootstrap.NewMapping(size, blocks...), nil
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

func (r *mappingReader) block() (b bootstrap.Block) {
	if !r.skip("(") {
		return bootstrap.Block{First: r.number(0), Nodes: 1, Ranks: 1}
	}
	b.First = r.number(0)
	r.expect(",")
	b.Nodes = r.number(1)
	r.expect(",")
	b.Ranks = r.number(1)
	r.expect(")")
	return b
}

// FormatMapping returns a mapping as PMI gives it.
func FormatMapping(m *bootstrap.Mapping) string {
	text := []byte("(vector")
	for _, b := range m.Blocks() {
		text = fmt.Appendf(text, ",(%d,%d,%d)", b.First, b.Nodes, b.Ranks)
	}
	return string(text) + ")"
}
