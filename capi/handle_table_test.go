package capi

import (
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/errclass"
)

func newTestTable() *table[int] {
	return &table[int]{kind: pvarSessionKind, noun: "thing", class: errclass.Arg, null: abi.MPI_COMM_NULL}
}

func TestTableFollowsAMap(t *testing.T) {
	things, model := newTestTable(), map[Handle]*int{}
	var live []Handle
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		if len(live) == 0 || random.IntN(5) < 3 {
			object := new(int)
			h := things.add(object)
			if model[h] != nil || h.predefined() || h > math.MaxInt32 {
				t.Fatalf("add returned %#x", h)
			}
			model[h], live = object, append(live, h)
			continue
		}
		i := random.IntN(len(live))
		freed := live[i]
		live[i], live = live[len(live)-1], live[:len(live)-1]
		things.remove(freed)
		delete(model, freed)
		things.remove(things.add(new(int)))
		if things.find(freed) != nil {
			t.Fatalf("%#x is valid after it was freed", freed)
		}
	}
	for h, object := range model {
		if things.find(h) != object {
			t.Fatalf("%#x lost its object", h)
		}
	}
}

func TestBadHandlesAreExplained(t *testing.T) {
	things := newTestTable()
	freed := things.add(new(int))
	things.remove(freed)
	live := things.add(new(int))
	for h, want := range map[Handle]string{
		abi.MPI_COMM_NULL: "is null", freed: "has been freed", 0: "is no thing",
		live ^ Handle(commKind): "is no thing", live | 1<<40: "is no thing",
	} {
		if _, err := things.lookup(h); errclass.Of(err) != errclass.Arg || !strings.Contains(err.Error(), want) {
			t.Errorf("%#x: got %v, want %q", h, err, want)
		}
	}
}

func TestLookingUpWhileTheTableGrows(t *testing.T) {
	things := newTestTable()
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for range 2000 {
				if object := new(int); things.find(things.add(object)) != object {
					t.Error("a new handle has the wrong object")
				}
			}
		})
	}
	group.Wait()
}
