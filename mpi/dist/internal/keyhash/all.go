package keyhash

import (
	"iter"
	"reflect"
)

// All yields elements with the hashes of their keys.
func All[T any, K comparable](h *Hasher[K], elements iter.Seq[T], key func(T) K) iter.Seq2[T, uint64] {
	if h, ok := any(h).(*Hasher[string]); ok && reflect.TypeFor[T]().Size() <= batchedSize {
		return allStrings(h, elements, any(key).(func(T) string))
	}
	return func(yield func(T, uint64) bool) {
		elements(func(element T) bool { return yield(element, h.Hash(key(element))) })
	}
}

// batchedSize is that of the largest element that is worth copying into a batch.
const batchedSize = 256

// allStrings touches a batch of keys before it hashes them, so that their cache misses overlap.
func allStrings[T any](h *Hasher[string], elements iter.Seq[T], key func(T) string) iter.Seq2[T, uint64] {
	return func(yield func(T, uint64) bool) {
		batch, keys := make([]T, 0, 32), make([]string, 0, 32)
		flush := func() bool {
			h.touch(keys)
			for i, key := range keys {
				if !yield(batch[i], h.Hash(key)) {
					return false
				}
			}
			batch, keys = batch[:0], keys[:0]
			return true
		}
		for element := range elements {
			batch, keys = append(batch, element), append(keys, key(element))
			if len(batch) == cap(batch) && !flush() {
				return
			}
		}
		flush()
	}
}

func (h *Hasher[K]) touch(keys []string) {
	for _, key := range keys {
		if key != "" {
			h.touched += key[0] + key[len(key)-1]
		}
	}
}
