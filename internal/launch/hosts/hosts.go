// Package hosts reads lists of hosts: from the command line, from hostfiles in
// Open MPI's and Hydra's forms, and from the batch system.
package hosts

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Limits on a list of hosts. Input beyond one is refused.
const (
	MaxFile  = 16 << 20 // bytes in a hostfile
	MaxHosts = 1 << 16  // different hosts
	MaxSlots = 1 << 20  // slots in all
	MaxName  = 255      // bytes in a name
)

// An Entry is a host and the room on it.
type Entry struct {
	Name  string
	Slots int  // ranks that it takes before the next host has its turn
	Max   int  // ranks that it takes at most; 0 means no limit
	Bare  bool // the host was named once, with no count
}

// Key returns what all spellings of one host's name have in common.
func Key(name string) string {
	if IsLocal(name) {
		return "localhost"
	}
	return strings.ToLower(name)
}

// Local returns this host's name. It asks no name server.
var Local = sync.OnceValue(func() string {
	name, _ := os.Hostname() // the fallback covers a failure
	return cmp.Or(name, "localhost")
})

// IsLocal reports whether name plainly means this host.
func IsLocal(name string) bool {
	short, _, _ := strings.Cut(Local(), ".")
	return slices.ContainsFunc([]string{"localhost", "127.0.0.1", "::1", Local(), short}, func(own string) bool {
		return strings.EqualFold(name, own)
	})
}

// A list gathers entries in the order of their first mention, adding up repeats.
type list struct {
	entries []Entry
	index   map[string]int
	slots   int
}

func (l *list) add(e Entry) error {
	if err := checkName(e.Name); err != nil {
		return err
	}
	if l.slots += e.Slots; l.slots > MaxSlots {
		return fmt.Errorf("more than %d slots", MaxSlots)
	}
	if i, seen := l.index[Key(e.Name)]; seen {
		old := &l.entries[i]
		if old.Max == 0 || e.Max == 0 {
			old.Max, e.Max = 0, 0
		}
		old.Slots, old.Max, old.Bare = old.Slots+e.Slots, old.Max+e.Max, false
		return nil
	}
	if len(l.entries) == MaxHosts {
		return errTooMany
	}
	if l.index == nil {
		l.index = map[string]int{}
	}
	l.index[Key(e.Name)] = len(l.entries)
	l.entries = append(l.entries, e)
	return nil
}

var errTooMany = fmt.Errorf("more than %d hosts", MaxHosts)

// checkName also keeps a name from being an option or a command to ssh.
func checkName(name string) error {
	stray := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("._-@:%", r)
	}
	if name == "" || len(name) > MaxName || name[0] == '-' || strings.Contains(name, "@-") || strings.ContainsFunc(name, stray) {
		return fmt.Errorf("%.60q is not a host name", name)
	}
	return nil
}

// ParseList reads a list such as "a,b:4,node[01-04]:2".
func ParseList(text string) ([]Entry, error) {
	var l list
	if err := l.addItems(text, Entry{}, ""); err != nil {
		return nil, err
	}
	if len(l.entries) == 0 {
		return nil, errors.New("the list names no host")
	}
	return l.entries, nil
}

// addItems adds a list's hosts, with whatever counts and user their line gives.
func (l *list) addItems(text string, given Entry, user string) error {
	for _, item := range splitItems(text) {
		pattern, count, counted := cutCount(item)
		e := given
		if counted {
			if e.Slots != 0 {
				return fmt.Errorf("%.60q has its slots given twice", item)
			}
			var err error
			if e.Slots, err = parseCount(count); err != nil {
				return err
			}
		}
		if e.Slots == 0 {
			e.Slots, e.Bare = max(e.Max, 1), e.Max == 0
		}
		if e.Max != 0 && e.Max < e.Slots {
			return fmt.Errorf("max_slots=%d is less than slots=%d", e.Max, e.Slots)
		}
		names, err := expand(pattern)
		if err != nil {
			return err
		}
		for _, name := range names {
			e.Name = user + name
			if err := l.add(e); err != nil {
				return err
			}
		}
	}
	return nil
}

// splitItems splits at the commas outside brackets.
func splitItems(text string) (items []string) {
	inside, start := false, 0
	for i := 0; i <= len(text); i++ {
		if i == len(text) || text[i] == ',' && !inside {
			if item := strings.TrimSpace(text[start:i]); item != "" {
				items = append(items, item)
			}
			start = i + 1
		} else if text[i] == '[' || text[i] == ']' {
			inside = text[i] == '['
		}
	}
	return items
}

// cutCount splits "host:count". An IPv6 address takes a count as "[address]:count".
func cutCount(item string) (pattern, count string, counted bool) {
	if isIPv6(item) {
		return item, "", false
	}
	if address, rest, closed := strings.Cut(item, "]"); closed && item[0] == '[' && isIPv6(address[1:]) {
		return address[1:], strings.TrimPrefix(rest, ":"), rest != ""
	}
	return strings.Cut(item, ":")
}

func isIPv6(text string) bool {
	address, err := netip.ParseAddr(text)
	return err == nil && address.Is6()
}

func parseCount(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > MaxSlots {
		return 0, fmt.Errorf("%.40q is not a number of slots from 1 to %d", text, MaxSlots)
	}
	return n, nil
}

// expand returns the names that a pattern such as "rack[1-2]n[01-03,07]" stands for.
func expand(pattern string) ([]string, error) {
	names := []string{""}
	for rest := pattern; ; {
		prefix, after, opened := strings.Cut(rest, "[")
		numbers := []string{""}
		if opened {
			ranges, tail, closed := strings.Cut(after, "]")
			if !closed {
				return nil, fmt.Errorf("%.60q lacks a ]", pattern)
			}
			var err error
			if numbers, err = expandRanges(ranges); err != nil {
				return nil, err
			}
			rest = tail
		}
		if len(names)*len(numbers) > MaxHosts {
			return nil, errTooMany
		}
		if len(names[0])+len(prefix) > MaxName {
			return nil, fmt.Errorf("%.60q is longer than %d bytes", pattern, MaxName)
		}
		longer := make([]string, 0, len(names)*len(numbers))
		for _, name := range names {
			for _, number := range numbers {
				longer = append(longer, name+prefix+number)
			}
		}
		if names = longer; !opened {
			return names, nil
		}
	}
}

func expandRanges(ranges string) (numbers []string, err error) {
	const maxDigits = 10
	for span := range strings.SplitSeq(ranges, ",") {
		from, to, isRange := strings.Cut(span, "-")
		if !isRange {
			to = from
		}
		low, lowErr := strconv.ParseUint(from, 10, 32)
		high, highErr := strconv.ParseUint(to, 10, 32)
		if lowErr != nil || highErr != nil || low > high || len(from) > maxDigits {
			return nil, fmt.Errorf("%.40q is not a range such as 01-04", span)
		}
		if uint64(len(numbers))+high-low >= MaxHosts {
			return nil, errTooMany
		}
		for n := low; n <= high; n++ {
			numbers = append(numbers, fmt.Sprintf("%0*d", len(from), n))
		}
	}
	return numbers, nil
}
