package debuginfo

import (
	"bytes"
	"debug/dwarf"
	"debug/elf"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/observe/place"
)

// A mapped file is shared by a host's ranks, where a copy of a large program's
// debug information in each could exhaust the memory.
type mapped struct {
	*bytes.Reader
	data []byte
}

func mapFile(path string) (mapped, error) {
	file, err := os.Open(path)
	if err != nil {
		return mapped{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return mapped{}, err
	}
	data, err := unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_PRIVATE)
	return mapped{bytes.NewReader(data), data}, err
}

type debugInfo struct{ *dwarf.Data }

// readDebugInfo is [elf.File.DWARF], but leaves the sections where they are.
func readDebugInfo(file *elf.File, contents []byte) *debugInfo {
	section := func(name string) []byte {
		s := file.Section(".debug_" + name)
		if s == nil {
			return nil
		}
		if size := uint64(len(contents)); s.Flags&elf.SHF_COMPRESSED == 0 && s.Offset <= size && s.FileSize <= size-s.Offset {
			return contents[s.Offset:][:s.FileSize]
		}
		data, _ := s.Data() // a damaged section is as good as none
		return data
	}
	data, err := dwarf.New(section("abbrev"), nil, nil, section("info"), section("line"), nil, section("ranges"), section("str"))
	if err != nil {
		return nil
	}
	for _, name := range []string{"addr", "line_str", "str_offsets", "rnglists"} {
		_ = data.AddSection(".debug_"+name, section(name)) // it only stores them
	}
	return &debugInfo{data}
}

// refine adds the source line of pc to p, and names the function as the source
// does, even if it was inlined or its symbol is mangled.
func (d *debugInfo) refine(p *place.Place, pc uint64) {
	entries := d.Reader()
	unit, err := entries.SeekPC(pc)
	if err != nil {
		return
	}
	if line, ok := d.lineOf(unit, pc); ok {
		p.File, p.Line = line.File.Name, line.Line
	}
	for {
		entry, err := entries.Next()
		if err != nil || entry == nil || entry.Tag == dwarf.TagCompileUnit {
			return
		}
		if entry.Tag != dwarf.TagSubprogram && entry.Tag != dwarf.TagInlinedSubroutine {
			continue
		}
		ranges, _ := d.Ranges(entry) // an entry with none does not hold pc
		if slices.ContainsFunc(ranges, func(r [2]uint64) bool { return r[0] <= pc && pc < r[1] }) {
			if name := d.nameOf(entry); name != "" {
				p.Function = name
			}
		}
	}
}

// lineOf reads the whole table, since [dwarf.LineReader.SeekPC] expects its
// sequences in the order of their addresses, and optimised code has main first.
func (d *debugInfo) lineOf(unit *dwarf.Entry, pc uint64) (dwarf.LineEntry, bool) {
	lines, _ := d.LineReader(unit) // nil if there is no table
	before, next := dwarf.LineEntry{EndSequence: true}, dwarf.LineEntry{}
	for ; lines != nil && lines.Next(&next) == nil; before = next {
		if !before.EndSequence && before.Address <= pc && pc < next.Address {
			return before, before.File != nil
		}
	}
	return before, false
}

// nameOf follows an instance of a function to its definition, and that to its declaration.
func (d *debugInfo) nameOf(entry *dwarf.Entry) string {
	const longestChain = 4
	for i := 0; i < longestChain && entry != nil; i++ {
		if name, ok := entry.Val(dwarf.AttrName).(string); ok {
			return name
		}
		origin, ok := entry.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset)
		if !ok {
			if origin, ok = entry.Val(dwarf.AttrSpecification).(dwarf.Offset); !ok {
				break
			}
		}
		entries := d.Reader()
		entries.Seek(origin)
		entry, _ = entries.Next() // nil on an error
	}
	return ""
}
