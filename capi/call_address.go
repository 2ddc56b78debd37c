package capi

import "unsafe"

// An Address is a C pointer, or a sentinel such as MPI_IN_PLACE.
type Address uintptr

// The first page is never mapped, so the ABI keeps its sentinels there.
const firstRealAddress = 4096

// real reports whether a is neither null nor a sentinel.
func (a Address) real() bool { return a >= firstRealAddress }

// pointer returns a, which must be null or real. C's memory never moves.
func (a Address) pointer() unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&a)) }

// at returns the T at a, which must be null or real.
func at[T any](a Address) *T { return (*T)(a.pointer()) }

// sliceAt returns the n values at a, which must be real unless n is 0.
func sliceAt[T any](a Address, n int) []T {
	if n == 0 {
		return nil
	}
	return unsafe.Slice(at[T](a), n)
}

// addressOf returns the address of s, which must be kept alive while C uses it.
// It must be on the heap, as everything that the engine has seen is.
func addressOf[T any](s []T) Address { return Address(unsafe.Pointer(unsafe.SliceData(s))) }

// text copies the C string at a.
func (a Address) text() string {
	n := 0
	for *at[byte](a + Address(n)) != 0 {
		n++
	}
	return string(sliceAt[byte](a, n))
}

// texts copies the null-terminated array of C strings at a, which may be null.
func (a Address) texts() []string {
	var all []string
	for ; a != 0 && *at[Address](a) != 0; a += Address(unsafe.Sizeof(a)) {
		all = append(all, at[Address](a).text())
	}
	return all
}
