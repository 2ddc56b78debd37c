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

/* is_dense is a quick test that an array has no gaps. Some that fail it have none either. */
INLINE bool is_dense(const descriptor *d)
{
    if (UNLIKELY(is_flangs(d))) {
        for (int64_t i = 0, size = d->flang.element_size; i < d->flang.rank; size *= d->flang.dimensions[i++].extent)
            if (UNLIKELY(d->flang.dimensions[i].stride != size))
                return false;
        return true;
    }
    const struct gfortran_descriptor *g = &d->gfortran;
    if (g->rank == 0)
        return true;
    if (UNLIKELY(g->dimensions[0].stride != 1 || g->span != g->element_size))
        return false;
    for (int i = 1; UNLIKELY(i < g->rank); i++)
        if (g->dimensions[i].stride != g->dimensions[i - 1].stride * (g->dimensions[i - 1].upper - g->dimensions[i - 1].lower + 1))
            return false;
    return true;
}

/* descriptor.c */

/* describe returns the address for a call's buffer in a place from 0 on. If the engine must
 * know more of it than its start, that address stands for an array of the binding. */
void *describe(struct covey_binding *binding, int place, const descriptor *d);

/* memory_of returns the address of so many bytes, which must be contiguous. */
void *memory_of(struct covey_binding *binding, const descriptor *d, int64_t size);

/* is_temporary reports whether an array of gfortran is known to be the compiler's own copy. */
bool is_temporary(const descriptor *d);

/* lasting returns d, which MPI uses after the call has returned. The call fails if the array will be gone by then. */
INLINE const descriptor *lasting(struct covey_binding *binding, const descriptor *d)
{
    if (UNLIKELY(!is_flangs(d) && d->gfortran.rank > 0 && d->gfortran.dimensions[0].lower == 0) && is_temporary(d))
        binding->flags |= COVEY_TEMPORARY;
    return d;
}

/* buffer_of is describe, without a call in the usual case. */
INLINE void *buffer_of(struct covey_binding *binding, int place, const descriptor *d)
{
    return UNLIKELY(!is_dense(d) || *checking || (binding->flags & COVEY_TEMPORARY)) ? describe(binding, place, d) : buffer_from_fortran(d->base);
}

#endif
