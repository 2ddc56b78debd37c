//go:build !amd64 || race

package cpu

// Overwrite is copy for a dst that does not overlap src, and whose lines are not
// in this CPU's cache. Where it can, it spares fetching their old contents.
func Overwrite(dst, src []byte) { copy(dst, src) }

// Bypass is Overwrite for a dst that is too long to stay in the cache.
func Bypass(dst, src []byte) { copy(dst, src) }
