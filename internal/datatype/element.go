package datatype

import (
	"fmt"
	"hash/fnv"
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/covey-mpi/covey/internal/errclass"
)

// An Element describes a Go type that can travel as its bytes.
type Element struct {
	key unsafe.Pointer // the runtime's descriptor of *T

	// Kind is the basic kind if the type holds just one with no padding, as
	// [3]float64 does, and otherwise a hash of its fields' kinds and offsets.
	Kind Kind
	// Size counts padding too. It is 0 for struct{}.
	Size int
}

const (
	cacheBits = 10
	cacheWays = 8
)

var (
	// elementCache is an open-addressed table whose slots are filled once.
	elementCache [1<<cacheBits + cacheWays]atomic.Pointer[Element]
	// elements holds every Element, for those that find the cache full.
	elements sync.Map
)

// ElementOf describes T. It refuses a type with a pointer in it, naming the field.
func ElementOf[T any]() (*Element, error) { return findElement((*T)(nil)) }

// cachedElement is the fast path of findElement. It returns nil unless the type is in its
// first slot.
func cachedElement(pointer any) *Element {
	if e := elementCache[cacheSlot(pointer)].Load(); e != nil && e.key == typeWord(pointer) {
		return e
	}
	return nil
}

// typeWord returns the first word of an interface, which identifies its type.
func typeWord(v any) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&v)) }

func cacheSlot(v any) uint64 {
	return uint64(uintptr(typeWord(v))) * 0x9e3779b97f4a7c15 >> (64 - cacheBits)
}

func findElement(pointer any) (*Element, error) {
	key, slots := typeWord(pointer), elementCache[cacheSlot(pointer):][:cacheWays]
	for i := range slots {
		if e := slots[i].Load(); e != nil && e.key == key {
			return e, nil
		}
	}
	if e, ok := elements.Load(key); ok {
		return e.(*Element), nil
	}
	t := reflect.TypeOf(pointer).Elem()
	kind, err := kindOf(t, t, "")
	if err != nil {
		return nil, err
	}
	stored, raced := elements.LoadOrStore(key, &Element{key, kind, int(t.Size())})
	e := stored.(*Element)
	for i := 0; i < cacheWays && !raced; i++ {
		if slots[i].CompareAndSwap(nil, e) {
			break
		}
	}
	return e, nil
}

// kindOf classifies t, which lies at path within root.
func kindOf(root, t reflect.Type, path string) (Kind, error) {
	switch t.Kind() {
	case reflect.Bool:
		return Bool, nil
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return [...]Kind{1: Int8, 2: Int16, 4: Int32, 8: Int64}[t.Size()], nil
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64, reflect.Uintptr:
		return [...]Kind{1: Uint8, 2: Uint16, 4: Uint32, 8: Uint64}[t.Size()], nil
	case reflect.Float32:
		return Float32, nil
	case reflect.Float64:
		return Float64, nil
	case reflect.Complex64:
		return Complex64, nil
	case reflect.Complex128:
		return Complex128, nil
	case reflect.Array:
		return kindOf(root, t.Elem(), path)
	case reflect.Struct:
		return structKind(root, t, path)
	}
	if path == "" {
		return 0, errclass.Type.Errorf("%v holds a pointer, so it cannot travel as its bytes; send it as an object", root)
	}
	return 0, errclass.Type.Errorf("field %s of %v is a %v, which holds a pointer, so it cannot travel as its bytes; send it as an object",
		path[1:], root, t)
}

func structKind(root, t reflect.Type, path string) (Kind, error) {
	hash := fnv.New32a()
	common, uniform, covered := Untyped, true, uintptr(0)
	for field := range t.Fields() {
		kind, err := kindOf(root, field.Type, path+"."+field.Name)
		if err != nil {
			return 0, err
		}
		if field.Type.Size() == 0 {
			continue
		}
		uniform = uniform && (covered == 0 || kind == common)
		common, covered = kind, covered+field.Type.Size()
		fmt.Fprintln(hash, uint16(kind), field.Offset, field.Type.Size())
	}
	if uniform && covered == t.Size() {
		return common, nil
	}
	return firstStruct + Kind(hash.Sum32()%(1<<16-uint32(firstStruct))), nil
}
