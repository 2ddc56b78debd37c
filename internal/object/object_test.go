package object

import (
	"encoding/gob"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/covey-mpi/covey/internal/errclass"
)

type tree struct {
	Name  string
	Left  *tree
	Marks map[string][]float64
	When  time.Time
}

type shape interface{ area() float64 }

type square struct{ Side float64 }

func (s square) area() float64 { return s.Side * s.Side }

func roundTrip[T any](t *testing.T, values ...T) {
	t.Helper()
	for range 2 { // The second time with codecs that have been used.
		for _, want := range values {
			message, err := Encode(want)
			if err != nil {
				t.Fatal(err)
			}
			if got, err := Decode[T](message); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("got %#v, %v; want %#v", got, err, want)
			}
		}
	}
}

func TestValuesSurvive(t *testing.T) {
	gob.Register(square{})
	roundTrip(t, "", "text\xff")
	roundTrip(t, tree{Name: "a", Left: &tree{}, Marks: map[string][]float64{"x": {1}}, When: time.Unix(5, 0).UTC()}, tree{})
	roundTrip(t, nil, &tree{Name: "b"}, &tree{})
	roundTrip[any](t, 1, "two", nil, square{3}, []string{"four"})
	roundTrip(t, []shape{square{1}}, []shape{square{2}, square{3}})
	roundTrip(t, struct{}{})
	roundTrip(t, map[int]struct{}{1: {}})
}

func refusal[T any](t *testing.T, mentions string) {
	t.Helper()
	var zero T
	if _, err := Encode(zero); errclass.Of(err) != errclass.Type || !strings.Contains(err.Error(), mentions) {
		t.Errorf("got %v, want a refusal that mentions %q", err, mentions)
	}
}

func TestWhatGobWouldDropIsRefused(t *testing.T) {
	type inner struct{ Shown, hidden int }
	refusal[struct{ List []inner }](t, "List.hidden is not exported")
	refusal[struct{ Limit *int }](t, "Limit holds a *int")
	refusal[map[string]func()](t, "holds a func")
	if _, err := Encode[any](inner{1, 2}); err == nil {
		t.Error("an unregistered type was accepted")
	}
}

func TestTheWrongTypeIsAnError(t *testing.T) {
	message, _ := Encode("text")
	if _, err := Decode[tree](message); errclass.Of(err) != errclass.Type {
		t.Errorf("got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	message, _ := Encode(tree{Name: "a", Left: &tree{}})
	f.Add(message)
	f.Add([]byte{200, 1})
	f.Fuzz(func(t *testing.T, garbage []byte) {
		_, _ = Decode[tree](garbage)
		if got, err := Decode[tree](message); err != nil || got.Name != "a" {
			t.Errorf("garbage spoilt the next message: %v, %v", got, err)
		}
	})
}
