package datatype

import (
	"errors"
	"strings"
	"testing"

	"github.com/covey-mpi/covey/internal/errclass"
)

type particle struct {
	Position [3]float64
	ID       int32
}

func TestElementKinds(t *testing.T) {
	type metres float64
	type twin struct {
		X [3]metres
		N int32
	}
	check := func(e *Element, kind Kind, size int) {
		t.Helper()
		if e.Kind != kind || e.Size != size {
			t.Errorf("got %v of %d bytes, want %v of %d", e.Kind, e.Size, kind, size)
		}
	}
	check(must(ElementOf[metres]()), Float64, 8)
	check(must(ElementOf[[3]float32]()), Float32, 12)
	check(must(ElementOf[struct{ X, Y int16 }]()), Int16, 4)
	check(must(ElementOf[struct{}]()), Untyped, 0)
	kind := must(ElementOf[particle]()).Kind
	check(must(ElementOf[[2]twin]()), kind, 64)
	other := must(ElementOf[struct {
		ID       int32
		Position [3]float64
	}]()).Kind
	if Matches(kind, other) || Matches(kind, Float64) || !Matches(kind, Uint8) || !Matches(Untyped, kind) {
		t.Errorf("%v and %v match wrongly", kind, other)
	}
}

func TestPointersAreRefusedByName(t *testing.T) {
	type outer struct{ Items [2]struct{ Name string } }
	if _, err := Slice([]outer{}); !errors.Is(err, errclass.Type) || !strings.Contains(err.Error(), "Items.Name") {
		t.Errorf("got %v", err)
	}
	if _, err := ElementOf[any](); !errors.Is(err, errclass.Type) {
		t.Errorf("got %v", err)
	}
}
