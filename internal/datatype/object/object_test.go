package object

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"math/rand"
	"reflect"
	"strings"
	"testing"
	"testing/quick"
	"time"
	"unsafe"

	"github.com/covey-mpi/covey/internal/errclass"
)

type tree struct {
	Name  string
	Left  *tree
	Kids  []tree
	Marks map[string][]float64
	When  time.Time
	Extra map[any]shape
}

type shape interface{ area() float64 }

type square struct{ Side float64 }

func (s square) area() float64 { return s.Side * s.Side }

func register[T any](t testing.TB) {
	if err := Register(reflect.TypeFor[T]()); err != nil {
		t.Fatal(err)
	}
}

func trip[T any](t *testing.T, value T) T {
	t.Helper()
	message, err := Encode(nil, value)
	if err != nil {
		t.Fatal(err)
	}
	got, err := Decode[T](message)
	if err != nil {
		t.Fatal(err)
	}
	if len(message) < Borrowed {
		clear(message)
	}
	return got
}

func survive[T any](t *testing.T, values ...T) {
	t.Helper()
	for _, want := range values {
		if got := trip(t, want); !reflect.DeepEqual(got, want) {
			t.Errorf("got %#v; want %#v", got, want)
		}
	}
}

func sample() tree {
	return tree{
		Name: "a", Left: &tree{}, Kids: []tree{{}, {Name: "b"}}, Marks: map[string][]float64{"x": {1}, "y": nil, "z": {}},
		When: time.Unix(5, 0).UTC(), Extra: map[any]shape{1: square{2}, "b": &square{3}, nil: nil},
	}
}

func TestValuesSurvive(t *testing.T) {
	type stamped struct {
		time.Time
		hidden []*int
	}
	type nest []nest
	register[square](t)
	survive(t, "", "text\xff")
	survive(t, sample(), tree{})
	survive(t, nil, &tree{Name: "b"}, &tree{})
	survive[any](t, 1, "two", nil, square{3}, (*square)(nil), []string{"four"}, map[string]any{"five": []any{6.0, []byte{}}})
	register[struct{ only *int }](t)
	survive[any](t, struct{ only *int }{new(1)}, struct{ only *int }{})
	survive(t, stamped{time.Unix(5, 0).UTC(), []*int{nil, new(0), new(1)}})
	survive(t, nest{{}, nil, {{}}})
	survive(t, struct{}{})
	survive(t, make([]struct{}, 3))
	survive(t, map[struct{}]struct{}{{}: {}})
	survive(t, [2][0]string{})
	survive(t, new(big.Int).Lsh(big.NewInt(-3), 200))
	if got := trip(t, struct{ X *float64 }{new(math.Copysign(0, -1))}); !math.Signbit(*got.X) {
		t.Error("-0 lost its sign")
	}
}

func TestRandomValuesSurvive(t *testing.T) {
	type leaf struct {
		A int8
		B complex128
		C [3]uint16
	}
	type mixture struct {
		Leaves []leaf
		Names  [2]string
		Index  map[leaf]*string
		Rows   map[string]struct{ Cells [][]byte }
		Maybe  **bool
		Counts map[string]int
		Labels map[int]string
	}
	same := func(want mixture) bool { return reflect.DeepEqual(trip(t, want), want) }
	if err := quick.Check(same, &quick.Config{MaxCount: 30, Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestLongSlicesAreAlignedAndApart(t *testing.T) {
	type grid struct {
		Name        string
		Cells, More []float64
	}
	for shift := range 9 {
		want := grid{strings.Repeat("x", shift), make([]float64, 2000), make([]float64, 600)}
		want.Cells[1999], want.More[0] = 1, 2
		message, _ := Encode(nil, want)
		got, err := Decode[grid](append(make([]byte, shift/2), message...)[shift/2:])
		if _ = append(got.Cells, 3, 3); err != nil || !reflect.DeepEqual(got, want) || uintptr(unsafe.Pointer(&got.Cells[0]))%8 != 0 {
			t.Errorf("shifted by %d: %v", shift, err)
		}
	}
}

func refused[T any](t *testing.T, value T, mentions string) {
	t.Helper()
	if _, err := Encode(nil, value); errclass.Of(err) != errclass.Type || !strings.Contains(err.Error(), mentions) {
		t.Errorf("got %v, want a refusal that mentions %q", err, mentions)
	}
}

type moody struct{ _ int }

func (moody) MarshalBinary() ([]byte, error) { return nil, errors.New("not today") }
func (*moody) UnmarshalBinary([]byte) error  { return nil }

func TestWhatCannotTravelIsRefused(t *testing.T) {
	type inner struct{ done chan int }
	refused(t, struct{ List []inner }{[]inner{{done: nil}}}, "field List.done holds a chan")
	refused(t, map[string]func(){}, "it holds a func")
	refused[any](t, tree{}, "object.tree, which has not been given to mpi.RegisterObject")
	refused(t, errCycle, "send the error's text")
	refused(t, []moody{{}}, "not today")

	ring, list, table := &tree{}, []any{nil, nil}, map[string]any{}
	ring.Left, list[0], list[1], table["a"] = ring, list, list, table
	refused(t, ring, "refers to itself")
	refused(t, list, "refers to itself")
	refused(t, table, "refers to itself")
}

func TestChainsMayBeLongButNotEndless(t *testing.T) {
	type link struct{ next *link }
	var chain *link
	for n := range maxDepth {
		if chain = (&link{chain}); n == 1000 {
			survive(t, []*link{chain, chain})
		}
	}
	refused(t, chain, "nested more than")
	start, _ := Encode(nil, link{})
	if _, err := Decode[link](append(start[:8], bytes.Repeat([]byte{1}, 2*maxDepth)...)); !errors.Is(err, errTooDeep) {
		t.Errorf("got %v", err)
	}
}

func TestTypesMustAgreeButForTheirNames(t *testing.T) {
	type label string
	type point struct{ X, Y label }
	message, _ := Encode(nil, point{"a", "b"})
	if got, err := Decode[struct{ X, Y string }](message); err != nil || got.Y != "b" {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := Decode[struct{ Y, X string }](message); errclass.Of(err) != errclass.Type {
		t.Errorf("got %v", err)
	}
}

func TestNamesakesCannotBothBeRegistered(t *testing.T) {
	register[square](t)
	type square struct{ Side float64 }
	if err := Register(reflect.TypeFor[square]()); errclass.Of(err) != errclass.Type {
		t.Errorf("got %v", err)
	}
	refused[any](t, square{}, "RegisterObject")
}

func FuzzDecode(f *testing.F) {
	register[square](f)
	message, _ := Encode(nil, sample())
	for n := range message {
		if _, err := Decode[tree](message[:n]); err == nil {
			f.Errorf("the first %d bytes passed for the whole", n)
		}
	}
	f.Add(message[8:])
	f.Add([]byte{0, 0, 255, 255, 255, 255, 255, 255, 255, 127})
	f.Fuzz(func(t *testing.T, garbage []byte) {
		if _, err := Decode[tree](append(message[:8:8], garbage...)); err != nil && errclass.Of(err) != errclass.Type {
			t.Error(err)
		}
	})
}
