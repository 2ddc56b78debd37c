package bridge

/*
#include <stddef.h>
#include <stdint.h>

// The data is packed, at any alignment.
typedef long double extended __attribute__((aligned(1)));
#if __LDBL_MANT_DIG__ == 113
typedef long double quad __attribute__((aligned(1)));
#else
typedef __float128 quad __attribute__((aligned(1)));
#endif
struct __attribute__((packed)) located { long double value; int index; };

// As in Go, a NaN wins, and -0 is less than +0.
#define BEATS(b, a, less) (b != b ? a == a : b == a ? b == 0 && (less ? 1 / b < 1 / a : 1 / b > 1 / a) : less ? b < a : b > a)

#define ARITHMETIC(T) \
static void real_##T(int operation, T *d, const T *l, const T *r, size_t n) { \
	for (size_t i = 0; i < n / sizeof(T); i++) { \
		T a = l[i], b = r[i]; \
		d[i] = operation == 0 ? a + b : operation == 1 ? a * b : BEATS(b, a, operation == 2) ? b : a; \
	} \
} \
static void complex_##T(int operation, T *d, const T *l, const T *r, size_t n) { \
	for (size_t i = 0; i < n / sizeof(T); i += 2) { \
		T a = l[i], b = l[i + 1], x = r[i], y = r[i + 1]; \
		d[i] = operation == 0 ? a + x : a * x - b * y; \
		d[i + 1] = operation == 0 ? b + y : a * y + b * x; \
	} \
}
ARITHMETIC(extended)
ARITHMETIC(quad)

static void locate(int operation, struct located *d, const struct located *l, const struct located *r, size_t n) {
	for (size_t i = 0; i < n / sizeof *d; i++) {
		long double a = l[i].value, b = r[i].value;
		int tie = a == b || (a != a && b != b);
		d[i] = (tie ? r[i].index < l[i].index : BEATS(b, a, operation == 0)) ? r[i] : l[i];
	}
}

static void wide(int format, int operation, uintptr_t dst, uintptr_t left, uintptr_t right, size_t n) {
	void *d = (void *)dst, *l = (void *)left, *r = (void *)right;
	switch (format) {
	case 0: real_extended(operation, d, l, r, n); break;
	case 1: real_quad(operation, d, l, r, n); break;
	case 2: complex_extended(operation, d, l, r, n); break;
	case 3: complex_quad(operation, d, l, r, n); break;
	case 4: locate(operation, d, l, r, n); break;
	}
}
*/
import "C"

import (
	"runtime"
	"unsafe"
)

// Reduce sets dst to left op right, on numbers that Go lacks. The formats are long
// double, float128, the complex of each, and long double with an int. The operations
// are sum, product, minimum and maximum, or for the last format MinLoc and MaxLoc.
// The slices must not be on a goroutine's stack.
func (Libc) Reduce(format, operation int, dst, left, right []byte) {
	address := func(b []byte) C.uintptr_t {
		return C.uintptr_t(uintptr(unsafe.Pointer(unsafe.SliceData(b[:len(dst)]))))
	}
	C.wide(C.int(format), C.int(operation), address(dst), address(left), address(right), C.size_t(len(dst)))
	runtime.KeepAlive([...][]byte{dst, left, right})
}
