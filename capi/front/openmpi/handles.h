/* Open MPI's handles are pointers. A predefined one is the address of an exported object, of which
 * a program may hold its own copy. Any other is odd here, and holds the engine's number.
 *
 * No handle is followed, since an argument that the call ignores may be anything. */
#ifndef COVEY_HANDLES_H
#define COVEY_HANDLES_H

#include "values.h"

enum { PREDEFINED_HANDLES = 1024, SLOT_BITS = 11 };

#pragma GCC visibility push(default)

/* The objects by their handles in the standard ABI. */
extern const void *const covey_objects[PREDEFINED_HANDLES];

/* The other way round: a hash table with linear probing. */
extern struct covey_slot {
    const void *object;
    intptr_t standard;
} covey_slots[1 << SLOT_BITS];

/* covey_find_object returns an address that is no object's as it is, for the engine to refuse. */
__attribute__((cold, pure)) intptr_t covey_find_object(const void *address);

#pragma GCC visibility pop

static inline uintptr_t first_slot(const void *object) { return (uintptr_t)object * 0x9e3779b97f4a7c15 >> (64 - SLOT_BITS); }

static inline intptr_t handle_in(const void *handle)
{
    if ((uintptr_t)handle & 1)
        return (uintptr_t)handle >> 2;
    const struct covey_slot *slot = &covey_slots[first_slot(handle)];
    return __builtin_expect(slot->object == handle, 1) ? slot->standard : covey_find_object(handle);
}

static inline void *odd_handle(uintptr_t standard) { return (void *)(standard << 2 | 1); }

static inline void *handle_out(uintptr_t standard)
{
    return standard < PREDEFINED_HANDLES && covey_objects[standard] ? (void *)covey_objects[standard] : odd_handle(standard);
}

/* Only one request is predefined, so this needs no table. */
static inline void *request_out(uintptr_t standard) { return standard == STANDARD_MPI_REQUEST_NULL ? MPI_REQUEST_NULL : odd_handle(standard); }

#define HANDLE_IN(type, handle) handle_in(handle)
#define HANDLE_OUT(type, standard) ((type)_Generic((type)0, MPI_Request: request_out, default: handle_out)(standard))

#define HANDLE_FROM_FORTRAN(type, number) HANDLE_OUT(type, type##_in(number))
#define HANDLE_TO_FORTRAN(type, handle) ((handle) ? (MPI_Fint)type##_out(handle_in(handle)) : -1)

#endif
