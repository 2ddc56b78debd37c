package pmi1

// maxStored is how many bytes of values, and how many of names, one rank may store.
const maxStored = 16 << 20

const tooMuch = "rc=-1 msg=too_much_stored"

// An allowance counts what one rank has stored.
type allowance struct {
	used  int
	sizes map[string]int // by key
}

// take accounts for a value that replaces any other under its key, or reports that it does not fit.
func (a *allowance) take(key, value string) bool {
	size := len(key) + len(value)
	if a.used-a.sizes[key]+size > maxStored {
		return false
	}
	if a.free(key); a.sizes == nil {
		a.sizes = map[string]int{}
	}
	a.used, a.sizes[key] = a.used+size, size
	return true
}

func (a *allowance) free(key string) {
	a.used -= a.sizes[key]
	delete(a.sizes, key)
}
