/* What capi/fortran needs to know of the standard ABI. Its constants have the same values in both languages. */
#ifndef COVEY_FRONT_FORTRAN_H
#define COVEY_FRONT_FORTRAN_H

#pragma GCC visibility push(default)
#include <mpi.h>
#pragma GCC visibility pop

#include "handles.h"
#include "sentinels.h"

/* Operations and error handlers get every argument by reference, and a pointer to a
 * handle is also one to its low half. So C can call Fortran's as they are. */
#define CALLBACK_FROM_FORTRAN(type, procedure) ((type *)(procedure))

static inline int keyval_from_fortran(int keyval) { return keyval; }

/* mpi_f08 declares the first of these common blocks under a gfortran that sets the span of every
 * descriptor, and the second from version 12 on. capi/fortran/descriptor.c explains. */
extern int coveyspans_ __attribute__((weak, visibility("default"))), coveybounds_ __attribute__((weak, visibility("default")));
static inline int spans_count(void) { return &coveyspans_ != NULL; }
static inline int bounds_show_temporaries(void) { return &coveybounds_ != NULL; }

#endif
