/* The descriptors in which gfortran and flang pass a TYPE(*), DIMENSION(..) argument.
 * The standard's procedures are not BIND(C), so each compiler uses its own layout. */
#ifndef COVEY_FORTRAN_DESCRIPTOR_H
#define COVEY_FORTRAN_DESCRIPTOR_H

#include "binding.h"

struct gfortran_descriptor {
    void *base;
    int64_t offset, element_size;
    int32_t version;
    int8_t rank, type;
    int16_t attribute;
    int64_t span; /* the bytes in a stride of 1 */
    struct {
        int64_t stride, lower, upper;
    } dimensions[COVEY_MAX_RANK];
};

struct flang_descriptor {
    void *base;
    int64_t element_size;
    int32_t version;
    int8_t rank, type, attribute, extra;
    struct {
        int64_t lower, extent, stride; /* the last in bytes */
    } dimensions[COVEY_MAX_RANK];
};

/* Only as many dimensions are there as the rank says. */
typedef union {
    void *base;
    struct gfortran_descriptor gfortran;
    struct flang_descriptor flang;
} descriptor;

/* Flang's type, which is never 0, lies where gfortran has bits 40 to 47 of the size of an element. */
static inline bool is_flangs(const descriptor *d) { return d->flang.type != 0; }

static inline int64_t element_size(const descriptor *d) { return is_flangs(d) ? d->flang.element_size : d->gfortran.element_size; }
static inline int rank_of(const descriptor *d) { return is_flangs(d) ? d->flang.rank : d->gfortran.rank; }

/* The last extent of an assumed-size array is negative. */
static inline int64_t extent_of(const descriptor *d, int i)
{
    return is_flangs(d) ? d->flang.dimensions[i].extent : d->gfortran.dimensions[i].upper - d->gfortran.dimensions[i].lower + 1;
}

static inline int64_t stride_of(const descriptor *d, int i)
{
    return is_flangs(d) ? d->flang.dimensions[i].stride : d->gfortran.dimensions[i].stride * (d->gfortran.span ?: d->gfortran.element_size);
}

/* descriptor.c */

bool has_gaps(const descriptor *d);
void *describe(struct covey_binding *binding, int place, const descriptor *d);

/* buffer_of returns the address for a call's buffer in a place from 0 on. If the engine must
 * know more of it than its start, that address stands for an array of the binding. */
INLINE void *buffer_of(struct covey_binding *binding, int place, const descriptor *d)
{
    bool simple = rank_of(d) == 0 || (rank_of(d) == 1 && stride_of(d, 0) == element_size(d));
    void *address = buffer_from_fortran(d->base);
    return address == d->base && (UNLIKELY(*checking) || (!simple && has_gaps(d))) ? describe(binding, place, d) : address;
}

/* memory_of returns the address of bytes that must be contiguous. */
static inline void *memory_of(struct covey_binding *binding, const descriptor *d)
{
    if (has_gaps(d))
        binding->flags |= COVEY_NOT_CONTIGUOUS;
    return buffer_from_fortran(d->base);
}

#endif
