package dist

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
	"strings"

	"github.com/covey-mpi/covey/internal/cpu"
)

// A Counter counts strings on one rank, for [ReduceByKey] to add up. Where most are
// under 16 bytes long, as words are, it is about twice as fast as a map. It copies
// what it keeps, so a word does not keep its line alive.
//
// The zero value is ready for use. A Counter is for one goroutine, and must not be copied once it is used.
type Counter struct {
	// Counting waits mostly for memory. So short strings lie in the table itself, and
	// are looked up in batches, whose cache misses overlap.
	table   []slot // with linear probing; its length is a power of two
	used    int
	batch   [64]inlineString
	pending int // in batch
	long    map[string]*int
}

// An inlineString is some bytes, then zeros, and last the number of those bytes.
type inlineString [lengthAt + 1]byte

const lengthAt = 15

// A slot is free if its count is 0.
type slot struct {
	key   inlineString
	count int
}

// seeds are random, so that nobody can prepare strings that collide.
var seeds = [...]uint64{rand.Uint64(), rand.Uint64(), rand.Uint64() | 1}

// Add counts s once more.
func (c *Counter) Add(s string) {
	if len(s) > lengthAt {
		c.addLong(s)
		return
	}
	key := &c.batch[c.pending]
	*key = inlineString{}
	c.push(copy(key[:], s))
}

// push completes the next key of the batch, which has its bytes.
func (c *Counter) push(length int) {
	c.batch[c.pending][lengthAt] = byte(length)
	if c.pending++; c.pending == len(c.batch) {
		c.flush()
	}
}

func (c *Counter) addLong(s string) {
	count := c.long[s]
	if count == nil {
		if c.long == nil {
			c.long = map[string]*int{}
		}
		count = new(int)
		c.long[strings.Clone(s)] = count
	}
	*count++
}

// Map returns a new map of the counts so far.
func (c *Counter) Map() map[string]int {
	c.flush()
	counts := make(map[string]int, c.used+len(c.long))
	for _, s := range c.table {
		if s.count > 0 {
			counts[string(s.key[:s.key[lengthAt]])] = s.count
		}
	}
	for s, count := range c.long {
		counts[s] = *count
	}
	return counts
}

func (c *Counter) flush() {
	if 2*(c.used+c.pending) > len(c.table) {
		c.grow()
	}
	var homes [len(c.batch)]int
	for i := range c.pending {
		homes[i] = c.home(&c.batch[i])
		cpu.PrefetchWrite(&c.table[homes[i]].key[0], 1)
	}
	for i := range c.pending {
		s := c.find(&c.batch[i], homes[i])
		if s.count++; s.count == 1 {
			s.key = c.batch[i]
			c.used++
		}
	}
	c.pending = 0
}

func (c *Counter) home(key *inlineString) int {
	high, low := bits.Mul64(binary.LittleEndian.Uint64(key[:])^seeds[0], binary.LittleEndian.Uint64(key[8:])^seeds[1])
	home, _ := bits.Mul64((high^low)*seeds[2], uint64(len(c.table)))
	return int(home)
}

// find returns the slot of key, or else the free one that it would take.
func (c *Counter) find(key *inlineString, home int) *slot {
	for i := home; ; i = (i + 1) & (len(c.table) - 1) {
		if s := &c.table[i]; s.key == *key || s.count == 0 {
			return s
		}
	}
}

func (c *Counter) grow() {
	old := c.table
	c.table = make([]slot, max(2*len(old), 4*len(c.batch)))
	for _, s := range old {
		if s.count > 0 {
			*c.find(&s.key, c.home(&s.key)) = s
		}
	}
}
