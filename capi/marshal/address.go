package marshal

import (
	"unsafe"

	"github.com/covey-mpi/covey/capi/loader"
)

// Call calls the C function at a, with at most six arguments. A Go pointer that
// is converted to uintptr in the argument list stays valid for the call.
//
//go:uintptrescapes
func (a Address) Call(arguments ...uintptr) int {
	var words [6]uintptr
	copy(words[:], arguments)
	return loader.Libc.Call(uintptr(a), words)
}

// An Address is a C pointer, or a sentinel such as MPI_IN_PLACE.
type Address uintptr

// The first page is never mapped, so the ABI keeps its sentinels there.
const firstRealAddress = 4096

// Real reports whether a is neither null nor a sentinel.
func (a Address) Real() bool { return a >= firstRealAddress }

// Pointer returns a, which must be null or real. C's memory never moves.
func (a Address) Pointer() unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&a)) }

// At returns the T at a, which must be null or real.
func At[T any](a Address) *T { return (*T)(a.Pointer()) }

// SliceAt returns the n values at a, which must be real unless n is 0.
func SliceAt[T any](a Address, n int) []T {
	if n == 0 {
		return nil
	}
	return unsafe.Slice(At[T](a), n)
}

// AddressOf returns the address of s, which must be kept alive while C uses it.
// It must be on the heap, as everything that the engine has seen is.
func AddressOf[T any](s []T) Address { return Address(unsafe.Pointer(unsafe.SliceData(s))) }

// Text copies the C string at a.
func (a Address) Text() string {
	n := 0
	for *At[byte](a + Address(n)) != 0 {
		n++
	}
	return string(SliceAt[byte](a, n))
}

// Texts copies the null-terminated array of C strings at a, which may be null.
func (a Address) Texts() []string {
	var all []string
	for ; a != 0 && *At[Address](a) != 0; a += Address(unsafe.Sizeof(a)) {
		all = append(all, At[Address](a).Text())
	}
	return all
}
