package mpi

import (
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
)

func checkOp[T any](t *testing.T, op Op[T], left, right, want T) {
	t.Helper()
	resolved, err := op.resolve()
	if err != nil {
		t.Fatal(err)
	}
	l, r := []T{left, left, left}, []T{right, right, right}
	a, _ := datatype.Slice(l)
	b, _ := datatype.Slice(r)
	resolved.Apply(a.Bytes(), a.Bytes(), b.Bytes())
	if !reflect.DeepEqual(l, []T{want, want, want}) {
		t.Errorf("%v of %v and %v gave %v, want %v", resolved.Code, left, right, l, want)
	}
	if n := testing.AllocsPerRun(10, func() { _, _ = op.resolve() }); n != 0 {
		t.Errorf("resolving %v allocates %v times", resolved.Code, n)
	}
}

func TestOperations(t *testing.T) {
	checkOp(t, Sum, byte(200), 200, 144)
	checkOp(t, Sum, time.Second, time.Minute, 61*time.Second)
	checkOp(t, Sum, [3]float64{1, 2, 3}, [3]float64{10, 20, 30}, [3]float64{11, 22, 33})
	checkOp(t, Prod, 1+2i, 3+5i, -7+11i)
	checkOp(t, Min, uint64(1<<63), 1, 1)
	checkOp(t, Max, [2]int{-1, 5}, [2]int{1, -5}, [2]int{1, 5})
	checkOp(t, LogicalAnd, true, false, false)
	checkOp(t, LogicalOr, true, false, true)
	checkOp(t, LogicalXor, true, true, false)
	checkOp(t, BitAnd, 6, 3, 2)
	checkOp(t, BitOr, 6, 3, 7)
	checkOp(t, BitXor, 6, 3, 5)
	checkOp(t, MinLoc, Loc[float32]{1, 1 << 40}, Loc[float32]{1, 3}, Loc[float32]{1, 3})
	checkOp(t, MaxLoc, Loc[int8]{-1, 0}, Loc[int8]{2, 1 << 40}, Loc[int8]{2, 1 << 40})
	checkOp(t, OpFunc(func(left, right int16) int16 { return 10*left + right }), 1, 2, 12)

	type stats struct {
		Wait  time.Duration
		Calls [2]int64
	}
	checkOp(t, Elementwise[stats](Sum[int64]), stats{1, [2]int64{2, 3}}, stats{4, [2]int64{5, 6}}, stats{5, [2]int64{7, 9}})
}

func TestBadOperations(t *testing.T) {
	type mixed struct {
		N   int
		Sum float64
	}
	for name, op := range map[string]Op[mixed]{
		"nil":          nil,
		"nil function": OpFunc[mixed](nil),
		"zero Reducer": func() Reducer[mixed] { return Reducer[mixed]{} },
		"mixed parts":  Elementwise[mixed](Sum[float64]),
	} {
		if _, err := op.resolve(); !errors.Is(err, errclass.Op) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
