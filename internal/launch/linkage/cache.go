package linkage

import (
	"encoding/binary"
	"os"
	"strings"
)

// readCache returns the files that ldconfig has listed for each library's name.
func readCache() map[string][]string {
	data, _ := os.ReadFile("/etc/ld.so.cache") // not every system has one
	return parseCache(string(data))
}

// parseCache reads glibc's present format, which may follow an older one in the same file.
func parseCache(data string) map[string][]string {
	const (
		magic                   = "glibc-ld.so.cache1.1"
		headerSize, entrySize   = 48, 24
		nameOffset, valueOffset = 4, 8
	)
	start := strings.Index(data, magic)
	if start < 0 || len(data)-start < headerSize {
		return nil
	}
	data = data[start:]
	number := func(at int) int { return int(binary.NativeEndian.Uint32([]byte(data[at : at+4]))) }
	text := func(at int) string {
		text, _, _ := strings.Cut(data[min(number(at), len(data)):], "\x00")
		return text
	}
	files := map[string][]string{}
	for i := range min(number(len(magic)), (len(data)-headerSize)/entrySize) {
		entry := headerSize + i*entrySize
		name := text(entry + nameOffset)
		files[name] = append(files[name], text(entry+valueOffset))
	}
	return files
}
