package front

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/covey-mpi/covey/capi/spec"
)

// A mapping converts the numbers of one kind between a front and the standard ABI. It keeps any that it does not list.
type mapping struct {
	in, out map[int64]int64
	bits    bool // it converts each bit of a number
	rare    bool // most numbers are none of those that it lists
}

// A translator writes the conversions of one front.
type translator struct {
	spec.Front
	mappings map[string]mapping // by their names in C
}

// sentinelSets names the mappings of sentinels that belong to no kind's constants.
var sentinelSets = map[string][]string{
	"rank":         {"MPI_ANY_SOURCE", "MPI_PROC_NULL", "MPI_ROOT"},
	"tag":          {"MPI_ANY_TAG"},
	"buffer":       {"MPI_IN_PLACE", "MPI_BUFFER_AUTOMATIC"},
	"displacement": {"MPI_DISPLACEMENT_CURRENT"},
	"pvar":         {"MPI_T_PVAR_ALL_HANDLES"},
}

func newTranslator(f spec.Front) *translator {
	sets := maps.Clone(sentinelSets)
	for _, g := range f.Groups {
		for _, c := range g.Constants {
			if isHandleType(g.Cast) {
				sets[g.Cast] = append(sets[g.Cast], c.Name)
			}
			for kind := range spec.Constants {
				if kind.IsInteger() && kind.Has(c.Name) {
					sets[mappingName(kind)] = append(sets[mappingName(kind)], c.Name)
				}
			}
		}
	}
	t := &translator{f, map[string]mapping{}}
	for name, constants := range sets {
		m := t.mappingOf(constants, !isHandleType(name))
		m.bits = name == "amode" || name == "assertion"
		m.rare = sentinelSets[name] != nil
		t.mappings[name] = m
	}
	return t
}

// mappingName is the kind, but for errors. translate.h converts the codes that programs add, and then their classes.
func mappingName(kind spec.Kind) string {
	if kind == "error" {
		return "error_class"
	}
	return string(kind)
}

func (t *translator) mappingOf(constants []string, permutation bool) mapping {
	m := mapping{in: map[int64]int64{}, out: map[int64]int64{}}
	for _, name := range constants {
		if v := t.Values[name]; !v.Lacking {
			m.in[v.Number], m.out[v.Standard] = v.Standard, v.Number
		}
	}
	if permutation {
		m.complete()
	}
	for _, name := range constants {
		if v := t.Values[name]; v.Like != "" {
			m.out[v.Standard] = v.Number
		}
	}
	for _, pairs := range []map[int64]int64{m.in, m.out} {
		maps.DeleteFunc(pairs, func(from, to int64) bool { return from == to })
	}
	return m
}

// complete makes m a permutation. A number that only the standard uses takes the place of one that only the front does.
func (m mapping) complete() {
	for _, standard := range sortedKeys(m.out) {
		if _, used := m.in[standard]; used {
			continue
		}
		spare := standard
		for next, ok := m.out[spare]; ok; next, ok = m.out[spare] {
			spare = next
		}
		m.in[standard], m.out[spare] = spare, standard
	}
}

func (m mapping) write(b *bytes.Buffer, name string) {
	write := m.writeLookup
	if m.bits {
		write = writeBits
	}
	write(b, name+"_in", m.in)
	write(b, name+"_out", m.out)
}

// writeLookup writes a switch, or for many numbers a table, which takes no branch.
func (m mapping) writeLookup(b *bytes.Buffer, name string, pairs map[int64]int64) {
	const longestSwitch = 8
	fmt.Fprintf(b, "\nstatic inline int64_t %s(int64_t n)\n{\n", name)
	if keys := sortedKeys(pairs); m.rare && len(keys) > 1 { // A switch would take several branches to find that out.
		fmt.Fprintf(b, "    if (__builtin_expect((uint64_t)n - (%d) > %d, 1))\n        return n;\n", keys[0], keys[len(keys)-1]-keys[0])
	}
	if len(pairs) <= longestSwitch {
		b.WriteString("    switch (n) {\n")
		for _, from := range sortedKeys(pairs) {
			fmt.Fprintf(b, "    case %d: return %d;\n", from, pairs[from])
		}
		b.WriteString("    default: return n;\n    }\n}\n")
		return
	}
	size := tableSize(pairs)
	fmt.Fprintf(b, "    static const struct { int32_t from, to; } table[%d] = {\n", size)
	for _, from := range sortedKeys(pairs) {
		fmt.Fprintf(b, "        [%d] = {%d, %d},\n", uint32(from)%size, from, pairs[from])
	}
	fmt.Fprintf(b, "    };\n    uint32_t i = (uint32_t)n %% %d;\n    return table[i].from == n ? table[i].to : n;\n}\n", size)
}

// tableSize returns the least modulus under which the numbers all differ.
func tableSize(pairs map[int64]int64) uint32 {
	for size := uint32(len(pairs)); ; size++ {
		taken := map[uint32]bool{}
		for from := range pairs {
			taken[uint32(from)%size] = true
		}
		if len(taken) == len(pairs) {
			return size
		}
	}
}

func writeBits(b *bytes.Buffer, name string, pairs map[int64]int64) {
	var moved int64
	var terms string
	for _, from := range sortedKeys(pairs) {
		moved |= from
		terms += fmt.Sprintf(" |\n           (n & %d ? %d : 0)", from, pairs[from])
	}
	fmt.Fprintf(b, "\nstatic inline int64_t %s(int64_t n)\n{\n    return (n & ~%d)%s;\n}\n", name, moved, terms)
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
