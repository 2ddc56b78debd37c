package capi

import (
	"cmp"
	"iter"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/errclass"
)

// An Info is an ordered set of hints. A nil *Info reads as an empty one.
type Info struct {
	mu    sync.Mutex
	pairs []infoPair
}

type infoPair struct{ key, value string }

var infos = table[Info]{kind: infoKind, noun: "info object", class: errclass.Info, null: abi.MPI_INFO_NULL}

// AsInfo decodes an info object, or gives nil for MPI_INFO_NULL.
func (c *Call) AsInfo(p Param) *Info {
	if c.AsHandle(p) == abi.MPI_INFO_NULL {
		return nil
	}
	return c.AsRealInfo(p)
}

// A RealInfo is an info object that is not null.
type RealInfo = *Info

// AsRealInfo decodes an info object that must not be null.
func (c *Call) AsRealInfo(p Param) RealInfo {
	if c.AsHandle(p) == abi.MPI_INFO_ENV {
		return infoEnv()
	}
	return infos.decode(c, p)
}

// newInfo returns an info object of alternating keys and values.
func newInfo(keysAndValues ...string) *Info {
	info := &Info{}
	for pair := range slices.Chunk(keysAndValues, 2) {
		info.Set(pair[0], pair[1])
	}
	return info
}

func (i *Info) snapshot() []infoPair {
	if i == nil {
		return nil
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	return slices.Clone(i.pairs)
}

// Clone returns a copy, which is never nil.
func (i *Info) Clone() *Info { return &Info{pairs: i.snapshot()} }

// All yields each key with its value.
func (i *Info) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, p := range i.snapshot() {
			if !yield(p.key, p.value) {
				return
			}
		}
	}
}

func (i *Info) index(key string) int {
	return slices.IndexFunc(i.pairs, func(p infoPair) bool { return p.key == key })
}

// Get returns the value of key, if it has one.
func (i *Info) Get(key string) (string, bool) {
	if i == nil {
		return "", false
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	if n := i.index(key); n >= 0 {
		return i.pairs[n].value, true
	}
	return "", false
}

// Set gives key a value.
func (i *Info) Set(key, value string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if n := i.index(key); n >= 0 {
		i.pairs[n].value = value
	} else {
		i.pairs = append(i.pairs, infoPair{key, value})
	}
}

// An InfoKey is a string that is valid as a key.
type InfoKey = string

// AsInfoKey decodes a key.
func (c *Call) AsInfoKey(p Param) InfoKey {
	key := ""
	if a := c.AsAddress(p); a.real() {
		key = a.text()
	}
	if key == "" || len(key) >= abi.MPI_MAX_INFO_KEY {
		c.reject(p, errclass.InfoKey.Errorf("a key must have 1 to %d characters", abi.MPI_MAX_INFO_KEY-1))
	}
	return key
}

// infoEnv returns MPI_INFO_ENV.
var infoEnv = sync.OnceValue(func() *Info { return describeEnvironment(os.Args) })

func describeEnvironment(args []string) *Info {
	info := newInfo("arch", runtime.GOARCH, "mpi_memory_alloc_kinds", memoryKinds)
	if len(args) > 0 {
		info.Set("command", args[0])
	}
	if len(args) > 1 {
		list := strings.Join(args[1:], " ")
		info.Set("argv", list[:min(len(list), abi.MPI_MAX_INFO_VAL-1)])
	}
	info.Set("maxprocs", cmp.Or(os.Getenv("PMI_SIZE"), "1"))
	if host, err := os.Hostname(); err == nil {
		info.Set("host", host)
	}
	if dir, err := os.Getwd(); err == nil {
		info.Set("wdir", dir)
	}
	return info
}

// memoryKinds is the value of the key mpi_memory_alloc_kinds.
const memoryKinds = "mpi,system"

// InfoCreate is MPI_Info_create.
func InfoCreate(out OutHandle) { out.Set(infos.add(&Info{})) }

// InfoCreateEnv is MPI_Info_create_env.
func InfoCreateEnv(argc int, argv Address, out OutHandle) {
	args := os.Args
	if argc > 0 && argv != 0 {
		args = nil
		for _, a := range sliceAt[Address](argv, argc) {
			if !a.real() {
				break
			}
			args = append(args, a.text())
		}
	}
	out.Set(infos.add(describeEnvironment(args)))
}

// InfoDup is MPI_Info_dup.
func InfoDup(info RealInfo, out OutHandle) { out.Set(infos.add(info.Clone())) }

// InfoFree is MPI_Info_free.
func InfoFree(h OutHandle) error {
	if h.Get() == abi.MPI_INFO_ENV {
		return errclass.Info.Errorf("MPI_INFO_ENV cannot be freed")
	}
	if _, err := infos.lookup(h.Get()); err != nil {
		return err
	}
	infos.remove(h.Get())
	h.Set(abi.MPI_INFO_NULL)
	return nil
}

// InfoSet is MPI_Info_set.
func InfoSet(info RealInfo, key InfoKey, value string) error {
	if len(value) > abi.MPI_MAX_INFO_VAL {
		return errclass.InfoValue.Errorf("the value of %q is longer than MPI_MAX_INFO_VAL", key)
	}
	info.Set(key, value)
	return nil
}

// InfoDelete is MPI_Info_delete.
func InfoDelete(info RealInfo, key InfoKey) error {
	info.mu.Lock()
	defer info.mu.Unlock()
	n := info.index(key)
	if n < 0 {
		return errclass.InfoNokey.Errorf("there is no key %q", key)
	}
	info.pairs = slices.Delete(info.pairs, n, n+1)
	return nil
}

// InfoGet is MPI_Info_get.
func InfoGet(info RealInfo, key InfoKey, room int, out OutString, found OutInt) error {
	if room < 0 {
		return errclass.Arg.Errorf("valuelen: %d is negative", room)
	}
	value, ok := info.Get(key)
	if found.SetBool(ok); ok {
		out.Set(value, room+1)
	}
	return nil
}

// InfoGetString is MPI_Info_get_string.
func InfoGetString(info RealInfo, key InfoKey, length OutInt, out Address, found OutInt) error {
	if room := length.Get(); room < 0 || room > 0 && out == 0 {
		return errclass.Arg.Errorf("value has no room for the %d bytes of buflen", room)
	}
	value, ok := info.Get(key)
	if found.SetBool(ok); ok {
		setSized(out, length, value)
	}
	return nil
}

// InfoGetValuelen is MPI_Info_get_valuelen.
func InfoGetValuelen(info RealInfo, key InfoKey, length, found OutInt) {
	value, ok := info.Get(key)
	if found.SetBool(ok); ok {
		length.Set(len(value))
	}
}

// InfoGetNkeys is MPI_Info_get_nkeys.
func InfoGetNkeys(info RealInfo, count OutInt) { count.Set(len(info.snapshot())) }

// InfoGetNthkey is MPI_Info_get_nthkey.
func InfoGetNthkey(info RealInfo, n int, key OutString) error {
	info.mu.Lock()
	defer info.mu.Unlock()
	if n < 0 || n >= len(info.pairs) {
		return errclass.Arg.Errorf("n: there is no key %d among %d", n, len(info.pairs))
	}
	key.Set(info.pairs[n].key, abi.MPI_MAX_INFO_KEY)
	return nil
}
