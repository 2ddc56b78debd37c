package datatype

import (
	"bytes"
	"encoding/hex"
	"testing"
)

func TestExternal32(t *testing.T) {
	record := must(Struct([]int{1, 2, 1, 1}, []int{0, 8, 16, 24},
		[]*Type{Narrowed(Int64, 4), Basic(Int16), Basic(Complex64), Basic(Uint8)}))
	packed := bytes.Repeat(must(hex.DecodeString("feffffffffffffff"+"01000200"+"0000803f00000040"+"07")), 2)
	want := bytes.Repeat(must(hex.DecodeString("fffffffe"+"00010002"+"3f80000040000000"+"07")), 2)
	got := make([]byte, 2*record.ExternalSize())
	if GatherExternal(got, Bytes(packed), record); !bytes.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
	back := make([]byte, len(packed))
	if written := ScatterExternal(want[:len(want)-2], Bytes(back), record); written != len(packed)-9 || !bytes.Equal(back[:written], packed[:written]) {
		t.Errorf("got %x, want the start of %x", back[:written], packed)
	}
}

func TestExtendedPrecision(t *testing.T) {
	for _, c := range []struct {
		name, extended, quad string
		exact                bool
	}{
		{"-1.5", "00000000000000c0ffbf000000000000", "bfff8000000000000000000000000000", true},
		{"zero", "00000000000000000000000000000000", "00000000000000000000000000000000", true},
		{"least", "01000000000000000000000000000000", "00000000000000000002000000000000", true},
		{"infinity", "0000000000000080ff7f000000000000", "7fff0000000000000000000000000000", true},
		{"nearly 2", "00000000000000800040000000000000", "3fffffffffffffffffffffffffffffff", false},
		{"tie", "0000000000000080ff3f000000000000", "3fff0000000000000001000000000000", false},
		{"NaN", "00000000000000c0ff7f000000000000", "7fff0000000000000000000000000001", false},
	} {
		got := make([]byte, 16)
		if quadToExtended(got, must(hex.DecodeString(c.quad))); hex.EncodeToString(got) != c.extended {
			t.Errorf("%s: extended is %x", c.name, got)
		}
		if extendedToQuad(got, must(hex.DecodeString(c.extended))); c.exact && hex.EncodeToString(got) != c.quad {
			t.Errorf("%s: quad is %x", c.name, got)
		}
	}
}
