/* Describing a Fortran array to the engine. */
#include "descriptor.h"

/* gfortran describes the elements of a CLASS(*) array as pointers, or before version 12 as empty.
 * Only the span has their size. */
static int64_t gfortran_element_size(const struct gfortran_descriptor *g)
{
    enum { UNKNOWN_TYPE = 10 };
    return (g->type == UNKNOWN_TYPE || g->element_size == 0) && g->rank > 0 && g->span > 0 ? g->span : g->element_size;
}

static int64_t element_size(const descriptor *d) { return is_flangs(d) ? d->flang.element_size : gfortran_element_size(&d->gfortran); }
static int rank_of(const descriptor *d) { return is_flangs(d) ? d->flang.rank : d->gfortran.rank; }

static int64_t extent_of(const descriptor *d, int i)
{
    return is_flangs(d) ? d->flang.dimensions[i].extent : d->gfortran.dimensions[i].upper - d->gfortran.dimensions[i].lower + 1;
}

/* A span differs from the size of an element in a pointer to a section of one component. But most
 * gfortrans pass an unset one for an array that an assignment from RESHAPE or PACK has allocated. */
static int64_t span_of(const struct gfortran_descriptor *g)
{
    int64_t size = gfortran_element_size(g);
    return spans_count() && g->span > size ? g->span : size;
}

static int64_t stride_of(const descriptor *d, int i)
{
    return is_flangs(d) ? d->flang.dimensions[i].stride : d->gfortran.dimensions[i].stride * span_of(&d->gfortran);
}

static bool has_gaps(const descriptor *d)
{
    int64_t size = element_size(d);
    bool gaps = false;
    for (int i = 0; i < rank_of(d); i++) {
        gaps |= extent_of(d, i) > 1 && stride_of(d, i) != size;
        size *= extent_of(d, i);
    }
    return gaps && size > 0;
}

/* size_of is negative if the size is unknown. An assumed-size array ends with a negative extent,
 * or under gfortran with an upper bound of -1, whatever its lower bound. */
static int64_t size_of(const descriptor *d)
{
    int rank = rank_of(d);
    if (rank == 0 || (!is_flangs(d) && d->gfortran.dimensions[rank - 1].upper == -1 && !has_gaps(d)))
        return -1;
    int64_t size = element_size(d);
    for (int i = 0; i < rank && size >= 0; i++)
        size = extent_of(d, i) < 0 ? -1 : size * extent_of(d, i);
    return size;
}

/* From version 12 on, gfortran passes a variable with lower bounds of 1, and its own temporary copy with bounds of 0. */
bool is_temporary(const descriptor *d)
{
    for (int i = 0; i < d->gfortran.rank; i++)
        if (d->gfortran.dimensions[i].lower != 0)
            return false;
    return bounds_show_temporaries() && size_of(d) > 0;
}

/* A CLASS(t) array of an extension of t has the same descriptor as a pointer to a section of a component of type t. */
static bool is_ambiguous(const descriptor *d)
{
    enum { DERIVED_TYPE = 5 };
    return !is_flangs(d) && d->gfortran.type == DERIVED_TYPE && d->gfortran.rank > 0 && span_of(&d->gfortran) != d->gfortran.element_size;
}

static enum covey_element gfortran_element(int type)
{
    static const enum covey_element elements[] = {[1] = COVEY_INTEGER, COVEY_LOGICAL, COVEY_REAL, COVEY_COMPLEX, [6] = COVEY_CHARACTER};
    return (unsigned)type < sizeof elements / sizeof *elements ? elements[type] : COVEY_OTHER;
}

/* The numbers are those of flang's ISO_Fortran_binding.h. Its wider LOGICALs pass as int_least16_t and so on. */
static enum covey_element flang_element(int type)
{
    switch (type) {
    case 1 ... 11: return COVEY_INTEGER;
    case 12 ... 15: case 39: return COVEY_LOGICAL;
    case 25 ... 31: return COVEY_REAL;
    case 32 ... 38: return COVEY_COMPLEX;
    case 40: case 43: case 44: return COVEY_CHARACTER;
    default: return COVEY_OTHER;
    }
}

void *describe(struct covey_binding *binding, int place, const descriptor *d)
{
    struct covey_array *array = &binding->arrays[place];
    void *address = buffer_from_fortran(d->base);

    if (is_ambiguous(d))
        binding->flags |= COVEY_AMBIGUOUS;
    /* The address of an array also keeps a call that must fail off the fast paths. */
    if (address != d->base || (!*checking && !has_gaps(d) && !(binding->flags & COVEY_REFUSALS)))
        return address;
    array->base = d->base;
    array->element_size = element_size(d);
    array->element = is_flangs(d) ? flang_element(d->flang.type) : gfortran_element(d->gfortran.type);
    array->rank = size_of(d) < 0 ? 0 : rank_of(d);
    for (int i = 0; i < array->rank; i++) {
        array->dimensions[i].extent = extent_of(d, i);
        array->dimensions[i].stride = stride_of(d, i);
    }
    return (void *)(intptr_t)(COVEY_FIRST_ARRAY + place);
}

void *memory_of(struct covey_binding *binding, const descriptor *d, int64_t size)
{
    if (has_gaps(d))
        binding->flags |= COVEY_NOT_CONTIGUOUS;
    if (*checking && size_of(d) >= 0 && size_of(d) < size)
        binding->flags |= COVEY_TOO_SHORT;
    return buffer_from_fortran(d->base);
}

EXPORT void mpi_sizeof_f08ts_(const descriptor *x, MPI_Fint *size, MPI_Fint *ierror)
{
    *size = element_size(x);
    set_ierror(ierror, MPI_SUCCESS);
}
ALIAS(mpi_sizeof_f08ts__, mpi_sizeof_f08ts_)
ALIAS(pmpi_sizeof_f08ts_, mpi_sizeof_f08ts_)
ALIAS(pmpi_sizeof_f08ts__, mpi_sizeof_f08ts_)
