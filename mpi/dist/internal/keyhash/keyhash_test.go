package keyhash

import (
	"errors"
	"fmt"
	"math"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"github.com/covey-mpi/covey/internal/errclass"
)

// check wants a and b to hash alike, and other not to.
func check[K comparable](t *testing.T, a, b, other K) {
	t.Helper()
	h := New[K]()
	if h.Hash(a) != New[K]().Hash(b) || h.Hash(a) == h.Hash(other) || h.Err() != nil {
		t.Errorf("%v, %v and %v give %x, %x and %x, and %v", a, b, other, h.Hash(a), h.Hash(b), h.Hash(other), h.Err())
	}
}

func TestEqualKeysHashAlike(t *testing.T) {
	type name string
	type padded struct {
		a int8
		_ int16
		b int64
	}
	var dirty padded
	copy((*[unsafe.Sizeof(dirty)]byte)(unsafe.Pointer(&dirty))[:], "\x01garbage")
	check(t, padded{a: 1}, dirty, padded{b: 1})

	type nested struct {
		s name
		f [2]float32
		v any
	}
	minus, text := math.Copysign(0, -1), "a text of over eight bytes"
	check(t, 0, minus, 1)
	check(t, math.NaN(), -math.NaN(), 1)
	check(t, 0, complex(minus, minus), 1i)
	check(t, true, true, false)
	check(t, text, strings.Clone(text), text+"\x00")
	check(t, [2]string{"ab", "c"}, [2]string{"ab", "c"}, [2]string{"a", "bc"})
	check(t, [9]byte{8: 1}, [9]byte{8: 1}, [9]byte{7: 1})
	check(t, nested{"x", [2]float32{}, 0.0}, nested{"x", [2]float32{1: float32(minus)}, minus}, nested{s: "x", v: 1.0})
	check[any](t, nested{v: [2]byte{1}}, nested{v: [2]byte{1}}, nil)
	check(t, netip.MustParseAddrPort("[fe80::1%a]:1"), netip.MustParseAddrPort("[fe80::1%a]:1"), netip.MustParseAddrPort("[fe80::1%b]:1"))
}

func refusal[K comparable](keys ...K) error {
	h := New[K]()
	for _, key := range keys {
		h.Hash(key)
	}
	return h.Err()
}

func TestRefusals(t *testing.T) {
	for held, err := range map[string]error{
		"*int":           refusal[*int](),
		"chan int":       refusal[[1]struct{ c chan int }](),
		"*time.Location": refusal(time.Time{}),
		"*string":        refusal[any](1, new(string), 2),
		"[]int":          refusal[any]([]int{}),
	} {
		if !errors.Is(err, errclass.Type) || !strings.Contains(err.Error(), "a "+held+" cannot") {
			t.Errorf("%s gives %v", held, err)
		}
	}
}

// spread wants the high bits of the hashes, which choose a rank, to be even.
func spread[K comparable](t *testing.T, key func(i int) K) {
	t.Helper()
	const each = 400
	h, counts := New[K](), make([]int, 64)
	for i := range each * len(counts) {
		counts[h.Hash(key(i))>>58]++
	}
	if slices.Min(counts) < each*3/4 || slices.Max(counts) > each*5/4 {
		t.Errorf("keys like %v give %v", key(9), counts)
	}
}

func TestRegularKeysSpreadEvenly(t *testing.T) {
	for shift := 0; shift <= 48; shift += 8 {
		spread(t, func(i int) int64 { return int64(i) << shift })
	}
	spread(t, func(i int) float64 { return float64(i) })
	spread(t, func(i int) [2]int { return [2]int{i / 160, i % 160} })
	spread(t, func(i int) [2]int { return [2]int{i, i} })
	spread(t, func(i int) string { return fmt.Sprint("user/", i, "/profile") })
}

func TestAnotherProcessHashesAlike(t *testing.T) {
	type key struct {
		text    string
		boxed   any
		address netip.Addr
	}
	hash := fmt.Sprintf("hash %x\n", New[key]().Hash(key{"text", 1.5, netip.MustParseAddr("fe80::1%zone")}))
	if os.Getenv("PRINT_HASH") != "" {
		fmt.Print(hash)
		return
	}
	t.Setenv("PRINT_HASH", "1")
	out, err := exec.CommandContext(t.Context(), os.Args[0], "-test.run="+t.Name()).Output()
	if errors.Is(err, syscall.ENOEXEC) {
		t.Skip("an emulator runs this test, but not its children")
	}
	if !strings.HasPrefix(string(out), hash) {
		t.Errorf("this process has %q, and the other %q, %v", hash, out, err)
	}
}

func TestSketchCountsDistinctKeys(t *testing.T) {
	for _, distinct := range []int{5000, 100_000} {
		var sketch Sketch
		h := New[int]()
		for i := range 3 * distinct {
			sketch.Add(h.Hash(i % distinct))
		}
		if got := sketch.Distinct(); got < distinct*9/10 || got > distinct*11/10 {
			t.Errorf("%d keys count as %d", distinct, got)
		}
	}
}

func TestAllIsHashInALoop(t *testing.T) {
	h, key := New[string](), func(n int) string { return strings.Repeat("x", n) }
	numbers := make([]int, 70)
	for i := range numbers {
		numbers[i] = i
	}
	for _, limit := range []int{40, len(numbers)} {
		var got []int
		for n, hash := range All(h, slices.Values(numbers), key) {
			if n == limit || hash != h.Hash(key(n)) {
				break
			}
			got = append(got, n)
		}
		if !slices.Equal(got, numbers[:limit]) {
			t.Errorf("up to %d, got %v", limit, got)
		}
	}
}
