package redirect

import (
	"slices"
	"strings"
	"testing"
)

// Package test/redirect has the tests that need the C libraries.

func FuzzUsualName(f *testing.F) {
	for _, name := range []string{"libmpi.so.12.6.2", "libmpifort_gnu_123.so.12", "libmpi-0a1b2c3d.so.40.30", "libmpi.so", "libmpi.so.", "libc.so.6"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if usual := usualName(name); usualName(usual) != usual || len(usual) > len(name) || strings.Count(usual, ".") > 2 {
			t.Errorf("%q gives %q, and that %q", name, usual, usualName(usual))
		}
	})
}

func TestPreparingTwiceAddsNothing(t *testing.T) {
	outer, err := Installation("/outer/lib").Prepare(Command{Env: []string{"LD_AUDIT=old", "LD_AUDIT=a.so:b.so", "A=1"}, Ranks: 2})
	if err != nil {
		t.Fatal(err)
	}
	for ranks, guard := range map[int][]string{1: nil, 2: singletonGuard} {
		got, err := Installation("/inner/lib").Prepare(Command{Env: outer, Ranks: ranks})
		if want := slices.Concat(guard, []string{"A=1", "LD_AUDIT=a.so:b.so:/inner/lib" + entryEnd}); err != nil || !slices.Equal(got, want) {
			t.Errorf("%d ranks get %q, %v; want %q", ranks, got, err, want)
		}
	}
}
