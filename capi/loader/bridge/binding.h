/* What a call from Fortran adds to its C arguments. Package marshal mirrors this. */
#ifndef COVEY_BINDING_H
#define COVEY_BINDING_H

#include <stdint.h>

enum covey_element { COVEY_OTHER, COVEY_INTEGER, COVEY_LOGICAL, COVEY_REAL, COVEY_COMPLEX, COVEY_CHARACTER };

/* The address COVEY_FIRST_ARRAY + i stands for array i of the call. */
enum { COVEY_FIRST_ARRAY = 16, COVEY_MAX_ARRAYS = 3, COVEY_MAX_RANK = 15 };

/* A buffer of mpi_f08, in no compiler's layout. */
struct covey_array {
    void *base;
    int64_t element_size;
    int32_t element;
    int32_t rank; /* 0 if the size is unknown, as that of a scalar or an assumed-size array is */
    struct {
        int64_t extent, stride; /* the latter in bytes */
    } dimensions[COVEY_MAX_RANK];
};

enum {
    COVEY_INTEGER_ATTRIBUTES = 1, /* the values of attributes are integers, not pointers */
    COVEY_OWN_QUERY = 2,          /* the binding asks for itself, so no trace or error handler sees the call */

    /* The rest make the call fail. */
    COVEY_NOT_CONTIGUOUS = 4, /* memory that has to be contiguous is not */
    COVEY_TOO_SHORT = 8,      /* that memory has fewer bytes than the call says */
    COVEY_TEMPORARY = 16,     /* an array that must outlast the call is the compiler's copy */
    COVEY_AMBIGUOUS = 32,     /* a descriptor leaves the size of its elements open */
    COVEY_REFUSALS = COVEY_NOT_CONTIGUOUS | COVEY_TOO_SHORT | COVEY_TEMPORARY | COVEY_AMBIGUOUS
};

struct covey_binding {
    void *caller; /* the return address in the program */
    int64_t flags;
    struct covey_array arrays[COVEY_MAX_ARRAYS];
};

/* Any callback. On the supported machines it ignores argument registers that it does not declare. */
typedef int covey_callback(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

/* An adapter calls a function of another ABI, given the standard one's arguments. */
typedef int covey_adapter(covey_callback *function, const uintptr_t arguments[6]);

/* The rest is in the shell. */
#pragma GCC visibility push(default)

/* That of the C procedure which this thread is about to call, or null. */
extern __thread const struct covey_binding *covey_binding __attribute__((tls_model("initial-exec")));

/* covey_attach_fortran says that the bindings are loaded. The result points at whether the job runs under --check. */
const int32_t *covey_attach_fortran(uint32_t numbering);

/* covey_attach_front ends the process unless a library was generated from the same table as the shell. */
void covey_attach_front(const char *library, uint32_t numbering);

/* covey_adapt returns an address for the engine to call, which leads through an adapter to a function.
 * A null function, and one that is adapted already, stay as they are. */
void *covey_adapt(void *function, covey_adapter *adapter);

#pragma GCC visibility pop

#endif
