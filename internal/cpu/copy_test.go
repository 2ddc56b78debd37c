package cpu

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestCopyEqualsTheBuiltIn(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	got := make([]byte, 64<<10)
	for range 200 {
		_, _ = random.Read(got)
		want, pick := slices.Clone(got), rand.New(random).IntN
		to, from, n := pick(len(got)/2), pick(len(got)/2), pick(len(got)/2)
		if Copy(got[to:], got[from:][:n]) != copy(want[to:], want[from:][:n]) || !bytes.Equal(got, want) {
			t.Fatalf("%d bytes from %d to %d differ", n, from, to)
		}
	}
}

func BenchmarkCopy(b *testing.B) {
	for _, n := range []int{8 << 10, 64 << 10, 1 << 20, 8 << 20} {
		for _, offset := range []int{0, 33, 4088} {
			dst, src := make([]byte, n+32<<10)[offset:][:n], bytes.Repeat([]byte{1}, n+32<<10)[:n]
			for i, f := range []func(dst, src []byte) int{Copy, func(dst, src []byte) int { return copy(dst, src) }} {
				b.Run(fmt.Sprintf("%d+%d/%s", n, offset, []string{"Copy", "builtin"}[i]), func(b *testing.B) {
					for b.Loop() {
						f(dst, src)
					}
				})
			}
		}
	}
}

func TestCopiesWriteJustTheirBytes(t *testing.T) {
	src := make([]byte, 2200)
	_, _ = rand.NewChaCha8([32]byte{}).Read(src)
	for name, move := range map[string]func(dst, src []byte){"Bypass": Bypass, "Overwrite": Overwrite} {
		for offset := range 70 {
			for n := 0; n < len(src); n += 1 + offset {
				got, want := make([]byte, len(src)+200), make([]byte, len(src)+200)
				move(got[offset:], src[:n])
				if copy(want[offset:], src[:n]); !bytes.Equal(got, want) {
					t.Fatalf("%s: %d bytes at %d differ", name, n, offset)
				}
			}
		}
	}
}
