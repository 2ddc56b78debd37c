package dist

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"
)

// AddFields calls [Counter.Add] for each word that [strings.Fields] finds in text, but is faster.
func (c *Counter) AddFields(text string) {
	for text != "" {
		// A loop over the bytes would mispredict the end of each word, so take 16 at once.
		var window inlineString
		if len(text) >= len(window) {
			copy(window[:], text[:len(window)])
		} else {
			window[copy(window[:], text)] = ' '
		}
		low, high := binary.LittleEndian.Uint64(window[:]), binary.LittleEndian.Uint64(window[8:])
		n := printable(low)
		if n == 8 {
			n += printable(high)
		}
		if n == len(window) || !isBlank(window[n]) {
			text = c.addField(text)
			continue
		}
		if n > 0 {
			key := &c.batch[c.pending]
			binary.LittleEndian.PutUint64(key[:], firstBytes(low, n))
			binary.LittleEndian.PutUint64(key[8:], firstBytes(high, max(n-8, 0)))
			c.push(n)
		}
		text = text[min(n+1, len(text)):]
	}
}

// addField counts what comes before the first space of any kind, and returns what follows that.
func (c *Counter) addField(text string) (rest string) {
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		_, width := utf8.DecodeRuneInString(text[end:])
		text, rest = text[:end], text[end+width:]
	}
	if text != "" {
		c.Add(text)
	}
	return rest
}

func isBlank(b byte) bool { return b == ' ' || b == '\t' }

// printable counts the first bytes of word that are ASCII and above the space.
func printable(word uint64) int {
	const each = 0x0101010101010101
	return bits.TrailingZeros64((word-'!'*each|word)&(0x80*each)) / 8
}

func firstBytes(word uint64, n int) uint64 { return word & (1<<uint(8*n) - 1) }
