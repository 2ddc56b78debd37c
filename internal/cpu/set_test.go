package cpu

import (
	"slices"
	"testing"
)

func TestParseSet(t *testing.T) {
	for text, want := range map[string]Set{
		"\n": nil, "7\n": {7}, "0-1,3\n": {0, 1, 3}, "1023-1025,8191": {1023, 1024, 1025, 8191},
	} {
		if got, err := ParseSet(text); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q gave %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"-1", "1-", "3-2", "1,1", "2,0-1", "0,,1", "8192", "0-99999999999", "0-7:2", "ff"} {
		if got, err := ParseSet(text); err == nil {
			t.Errorf("%q gave %d", text, got)
		}
	}
}

func FuzzParseSet(f *testing.F) {
	f.Add("0-15,128-143\n")
	f.Add("0,2,4-5,6,8191")
	f.Fuzz(func(t *testing.T, text string) {
		s, _ := ParseSet(text)
		for i, cpu := range s {
			if cpu < 0 || cpu >= Max || i > 0 && cpu <= s[i-1] {
				t.Fatalf("%q gave %d", text, s)
			}
		}
		if again, err := ParseSet(s.String()); err != nil || !slices.Equal(again, s) {
			t.Errorf("%d is written as %q, which gives %d, %v", s, s.String(), again, err)
		}
	})
}
