package marshal

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/errclass"
)

// A keyval is a key to attributes on one kind of object.
type keyval struct {
	handle               Handle
	kind                 HandleKind
	copy, discard, state Address
	refs                 int // its attributes, and the program until it frees the key
	freed                bool
	integers             Integers // its callbacks are Fortran's
}

type attribute struct {
	key   *keyval
	value Address
	cell  *Address // holds a value that Fortran has set, since C is given a pointer to that
}

func newAttribute(k *keyval, value Address, integer Integers) attribute {
	if integer {
		return attribute{k, value, new(value)}
	}
	return attribute{key: k, value: value}
}

// seenBy returns the value in Fortran, or else in C.
func (a attribute) seenBy(fortran Integers) Address {
	if fortran || a.cell == nil {
		return a.value
	}
	return Address(unsafe.Pointer(a.cell))
}

// PredefinedAttribute returns the value of a predefined key, whose integer is at p.
func PredefinedAttribute[T int | int32 | int64](p *T, fortran Integers) Address {
	if fortran {
		return Address(*p)
	}
	return Address(unsafe.Pointer(p))
}

var (
	keyvals = Table[keyval]{Kind: KeyvalKind, Noun: "attribute key", Class: errclass.Keyval, Null: abi.MPI_KEYVAL_INVALID}

	// attributeLock guards all attributes and keys. Callbacks run without it.
	attributeLock sync.Mutex
)

// CreateKeyval makes a key for attributes on one kind of object.
func CreateKeyval(kind HandleKind, copyFn, deleteFn Address, out OutInt, state Address, integers Integers) {
	k := &keyval{kind: kind, copy: copyFn, discard: deleteFn, state: state, refs: 1, integers: integers}
	k.handle = keyvals.Add(k)
	out.Set(int(k.handle))
}

func findKeyval(kind HandleKind, key int) (*keyval, error) {
	if key >= abi.MPI_TAG_UB && key <= abi.MPI_WIN_MODEL {
		return nil, errclass.Keyval.Errorf("key %d is predefined, and cannot be used so", key)
	}
	k, err := keyvals.Lookup(Handle(key))
	if err == nil && k.kind != kind {
		return nil, errclass.Keyval.Errorf("the key was created for another kind of object")
	}
	return k, err
}

// FreeKeyval ends the program's use of a key, which lasts while attributes have it.
func FreeKeyval(kind HandleKind, key OutInt) error {
	k, err := findKeyval(kind, key.Get())
	if err != nil {
		return err
	}
	attributeLock.Lock()
	defer attributeLock.Unlock()
	if !k.freed {
		k.freed = true
		k.release()
	}
	key.Set(abi.MPI_KEYVAL_INVALID)
	return nil
}

func (k *keyval) release() {
	if k.refs--; k.refs == 0 {
		keyvals.Remove(k.handle)
	}
}

// CallbackError turns what a callback returned into an error.
func CallbackError(which string, code int) error {
	if code == abi.MPI_SUCCESS {
		return nil
	}
	return errclass.Class(code).Errorf("the %s callback returned %d", which, code)
}

func (o *Object) indexOf(k *keyval) int {
	return slices.IndexFunc(o.attributes, func(a attribute) bool { return a.key == k })
}

func (o *Object) attribute(k *keyval) (attribute, bool) {
	attributeLock.Lock()
	defer attributeLock.Unlock()
	if i := o.indexOf(k); i >= 0 {
		return o.attributes[i], true
	}
	return attribute{}, false
}

func (o *Object) attach(a attribute) {
	attributeLock.Lock()
	defer attributeLock.Unlock()
	if i := o.indexOf(a.key); i >= 0 {
		o.attributes[i] = a
		return
	}
	o.attributes = append(o.attributes, a)
	a.key.refs++
}

// forget runs the delete callback on o's value for k, if it has one.
func (o *Object) forget(k *keyval) error {
	a, ok := o.attribute(k)
	if !ok || k.discard == 0 {
		return nil
	}
	return CallbackError("delete", k.discard.Call(uintptr(o.Handle), uintptr(k.handle), uintptr(a.seenBy(k.integers)), uintptr(k.state)))
}

func (o *Object) detach(k *keyval) error {
	if err := o.forget(k); err != nil {
		return err
	}
	attributeLock.Lock()
	defer attributeLock.Unlock()
	if i := o.indexOf(k); i >= 0 {
		o.attributes = slices.Delete(o.attributes, i, i+1)
		k.release()
	}
	return nil
}

// SetAttr sets an attribute, after running the delete callback on its old value.
func (o *Object) SetAttr(key int, value Address, integer Integers) error {
	k, err := findKeyval(o.Kind, key)
	if err == nil {
		err = o.forget(k)
	}
	if err == nil {
		o.attach(newAttribute(k, value, integer))
	}
	return err
}

// GetAttr looks up an attribute.
func (o *Object) GetAttr(key int, out OutAddress, found OutInt, integer Integers) error {
	k, err := findKeyval(o.Kind, key)
	if err != nil {
		return err
	}
	a, ok := o.attribute(k)
	if found.SetBool(ok); ok {
		out.Set(a.seenBy(integer))
	}
	return nil
}

// DeleteAttr runs the delete callback on an attribute, and removes it.
func (o *Object) DeleteAttr(key int) error {
	k, err := findKeyval(o.Kind, key)
	if err != nil {
		return err
	}
	return o.detach(k)
}

func (o *Object) allAttributes() []attribute {
	attributeLock.Lock()
	defer attributeLock.Unlock()
	return slices.Clone(o.attributes)
}

// CopyAttributes runs the copy callbacks for a duplicate of o, which must have
// its handle. After an error the duplicate has no attributes.
func (o *Object) CopyAttributes(duplicate *Object) error {
	for _, a := range o.allAttributes() {
		original := a.seenBy(a.key.integers)
		value, keep := original, int32(a.key.copy) // the predefined callbacks are 0 and 1
		if a.key.copy.Real() {
			code := a.key.copy.Call(uintptr(o.Handle), uintptr(a.key.handle), uintptr(a.key.state), uintptr(original),
				uintptr(unsafe.Pointer(&value)), uintptr(unsafe.Pointer(&keep)))
			if err := CallbackError("copy", code); err != nil {
				_ = duplicate.DeleteAttributes() // the first error is the one to report
				return err
			}
		}
		if value != original { // Otherwise it stays what it was, in either language.
			a = newAttribute(a.key, value, a.key.integers)
		}
		if keep != 0 {
			duplicate.attach(a)
		}
	}
	return nil
}

// DeleteAttributes runs the delete callbacks, newest first, for an object that
// is about to be freed. Its handle must still be valid.
func (o *Object) DeleteAttributes() error {
	for all := o.allAttributes(); len(all) > 0; all = o.allAttributes() { // a callback may add more
		for _, a := range slices.Backward(all) {
			if err := o.detach(a.key); err != nil {
				return err
			}
		}
	}
	return nil
}
