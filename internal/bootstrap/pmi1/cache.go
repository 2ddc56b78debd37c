package pmi1

import "slices"

// maxMissing bounds the keys that a cache remembers not to exist.
const maxMissing = 1 << 12

// A cache is a host's copy of a job's values. The server's change only at the end of a fence,
// and its messages arrive in order, so the copy needs a second look only then.
//
// One request is on its way at a time. Whoever misses meanwhile waits for its answer, which may
// bring more than was asked for, and all that still miss then share the next.
type cache struct {
	fetch   func(keys []string)
	values  map[string]string
	missing map[string]bool

	unsent     []string // keys and values that this host has put, and the server has not seen
	unsentSize int

	asked   []string // the keys of the request that is on its way
	waiters []waiter
}

type waiter struct {
	key  string
	done func(value string, found bool)
}

func newCache(fetch func(keys []string)) cache {
	return cache{fetch: fetch, values: map[string]string{}, missing: map[string]bool{}}
}

func (c *cache) put(key, value string) {
	c.values[key], c.unsent = value, append(c.unsent, key, value)
	c.unsentSize += len(key) + len(value) + 2
}

func (c *cache) takeUnsent() (pairs []string) {
	pairs, c.unsent, c.unsentSize = c.unsent, nil, 0
	return pairs
}

// get calls done, now or when the server has answered.
func (c *cache) get(key string, done func(value string, found bool)) {
	if w := (waiter{key, done}); !c.answer(w) {
		c.waiters = append(c.waiters, w)
		c.ask()
	}
}

func (c *cache) answer(w waiter) bool {
	value, found := c.values[w.key]
	known := found || c.missing[w.key]
	if known {
		w.done(value, found)
	}
	return known
}

func (c *cache) ask() {
	if c.asked != nil || len(c.waiters) == 0 {
		return
	}
	for _, w := range c.waiters {
		c.asked = append(c.asked, w.key)
	}
	slices.Sort(c.asked)
	c.asked = slices.Compact(c.asked)
	c.fetch(c.asked)
}

// fill takes the server's answer.
func (c *cache) fill(pairs []string) {
	for pair := range slices.Chunk(pairs, 2) {
		if _, own := c.values[pair[0]]; !own { // What this host has put since is newer.
			c.values[pair[0]] = pair[1]
		}
	}
	if len(c.missing) > maxMissing {
		clear(c.missing)
	}
	for _, key := range c.asked {
		if _, found := c.values[key]; !found {
			c.missing[key] = true
		}
	}
	c.asked, c.waiters = nil, slices.DeleteFunc(c.waiters, c.answer)
	c.ask()
}

// endFence forgets what a fence has made untrue.
func (c *cache) endFence(changed bool) {
	if clear(c.missing); changed {
		clear(c.values)
		for pair := range slices.Chunk(c.unsent, 2) {
			c.values[pair[0]] = pair[1]
		}
	}
}
