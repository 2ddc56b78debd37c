package marshal

import (
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/errclass"
)

func newTestTable() *Table[int] {
	return &Table[int]{Kind: PvarSessionKind, Noun: "thing", Class: errclass.Arg, Null: abi.MPI_COMM_NULL}
}

func TestTableFollowsAMap(t *testing.T) {
	things, model := newTestTable(), map[Handle]*int{}
	var live []Handle
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		if len(live) == 0 || random.IntN(5) < 3 {
			object := new(int)
			h := things.Add(object)
			if model[h] != nil || h.Predefined() || h > math.MaxInt32 {
				t.Fatalf("add returned %#x", h)
			}
			model[h], live = object, append(live, h)
			continue
		}
		i := random.IntN(len(live))
		freed := live[i]
		live[i], live = live[len(live)-1], live[:len(live)-1]
		things.Remove(freed)
		delete(model, freed)
		things.Remove(things.Add(new(int)))
		if things.Find(freed) != nil {
			t.Fatalf("%#x is valid after it was freed", freed)
		}
	}
	for h, object := range model {
		if things.Find(h) != object {
			t.Fatalf("%#x lost its object", h)
		}
	}
}

func TestBadHandlesAreExplained(t *testing.T) {
	things := newTestTable()
	freed := things.Add(new(int))
	things.Remove(freed)
	live := things.Add(new(int))
	for h, want := range map[Handle]string{
		abi.MPI_COMM_NULL: "is null", freed: "has been freed", 0: "is no thing",
		live ^ Handle(CommKind): "is no thing", live | 1<<40: "is no thing",
	} {
		if _, err := things.Lookup(h); errclass.Of(err) != errclass.Arg || !strings.Contains(err.Error(), want) {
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
				if object := new(int); things.Find(things.Add(object)) != object {
					t.Error("a new handle has the wrong object")
				}
			}
		})
	}
	group.Wait()
}
