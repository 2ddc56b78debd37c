package object

import (
	"bytes"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/covey-mpi/covey/internal/errclass"
)

type row struct {
	Name   string
	Values []int64
	Next   *row
}

var rows = []row{{"a", []int64{1}, &row{Name: "b"}}, {}, {strings.Repeat("c", 300), slices.Repeat([]int64{7}, Borrowed), nil}, {Name: "d"}}

// inBatches sends values through one buffer, which it spoils after each batch.
func inBatches[T any](t *testing.T, values []T, limit, batches int) {
	t.Helper()
	var message []byte
	var got []T
	for len(got) < len(values) {
		var err error
		if message, _, err = EncodeBatch(message, values[len(got):], limit); err == nil {
			got, err = DecodeBatch(got, message)
		}
		if err != nil {
			t.Fatal(err)
		}
		clear(message)
		batches--
	}
	if !reflect.DeepEqual(got, values) || batches != 0 {
		t.Errorf("a limit of %d gives %v, with %d batches too few", limit, got, batches)
	}
}

func TestBatchesEndAtTheLimit(t *testing.T) {
	inBatches(t, []int64{1, 2, 3, 4, 5}, 16, 3)
	inBatches(t, []int64{1, 2, 3}, 1, 3)
	inBatches(t, make([]struct{}, 5), 3, 2)
	inBatches(t, rows, 1, 4)
	inBatches(t, rows, 100, 2)
}

func TestBatchesOverwriteUsedRoom(t *testing.T) {
	message, _, _ := EncodeBatch(nil, []row{{}}, 1)
	if got, err := DecodeBatch(slices.Clone(rows)[:0], message); err != nil || !reflect.DeepEqual(got, []row{{}}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestBatchesRefuse(t *testing.T) {
	message, _, _ := EncodeBatch(nil, []int{1}, 1)
	_, otherType := DecodeBatch[string](nil, message)
	_, cut := DecodeBatch[int](nil, message[:len(message)-1])
	_, _, channel := EncodeBatch(nil, []chan int{nil}, 1)
	_, _, unregistered := EncodeBatch(nil, []any{1, struct{ a, b string }{}}, 100)
	for i, err := range []error{otherType, cut, channel, unregistered} {
		if !errors.Is(err, errclass.Type) {
			t.Errorf("case %d gives %v", i, err)
		}
	}
}

func FuzzDecodeBatch(f *testing.F) {
	message, _, _ := EncodeBatch(nil, rows[:2], 100)
	f.Add(message)
	f.Fuzz(func(t *testing.T, message []byte) {
		first, err := DecodeBatch[row](nil, bytes.Clone(message))
		if err != nil {
			return
		}
		message, _, _ = EncodeBatch(nil, first, 1<<30)
		if second, err := DecodeBatch[row](nil, message); err != nil || !reflect.DeepEqual(first, second) {
			t.Errorf("%v became %v, %v", first, second, err)
		}
	})
}
