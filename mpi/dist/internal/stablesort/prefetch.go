package stablesort

import (
	"unsafe"

	"github.com/covey-mpi/covey/internal/cpu"
)

// prefetch starts to fetch the strings of s, given their keys in a T.
func prefetch[T any](s []T, strings []key) {
	for k := range strings {
		for i := range s {
			if text := strings[k].text(unsafe.Pointer(&s[i])); text != "" {
				cpu.PrefetchWrite(unsafe.StringData(text), 1)
			}
		}
	}
}
