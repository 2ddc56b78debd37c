/* Conversions that are too long or too rare to inline. */
#include <stdio.h>
#include <string.h>

#include "translate.h"

void errors_out(int *codes, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        codes[i] = error_out(codes[i]);
}

void string_out(char *string, int limit, const char *standard, int *length)
{
    snprintf(string, limit, "%s", standard);
    if (length)
        *length = strlen(string);
}

/* C is given a pointer to the value of a predefined attribute, and may keep it. */
static int host, io, last_code, flavors[MPI_WIN_FLAVOR_SHARED + 1], models[3];

void attribute_out(int standard_keyval, void *value)
{
    bool is_integer = covey_binding && (covey_binding->flags & COVEY_INTEGER_ATTRIBUTES);
    int n, *cell;
#define STANDARD_VALUE (is_integer ? (int)*(intptr_t *)value : **(int **)value)
    switch (standard_keyval) {
    case STANDARD_MPI_HOST: n = rank_out(STANDARD_VALUE), cell = &host; break;
    case STANDARD_MPI_IO: n = rank_out(STANDARD_VALUE), cell = &io; break;
    case STANDARD_MPI_LASTUSEDCODE: n = error_out(STANDARD_VALUE), cell = &last_code; break;
    case STANDARD_MPI_WIN_CREATE_FLAVOR: n = flavor_out(STANDARD_VALUE), cell = &flavors[n]; break;
    case STANDARD_MPI_WIN_MODEL: n = model_out(STANDARD_VALUE), cell = &models[n]; break;
    default: return;
    }
    __atomic_store_n(cell, n, __ATOMIC_RELAXED);
    *(intptr_t *)value = is_integer ? n : (intptr_t)cell;
}

/* The constants among a constructor's integers come last, in the large-count form too. */
void contents_out(MPI_Datatype datatype, int integers[])
{
    MPI_Count count, others;
    int combiner;

    if (WITH(&own_query, PMPI_Type_get_envelope_c(datatype, &count, &others, &others, &others, &combiner)))
        return;
    if (combiner == MPI_COMBINER_SUBARRAY || combiner == MPI_COMBINER_DARRAY)
        integers[count - 1] = order_out(integers[count - 1]);
    if (combiner == MPI_COMBINER_DARRAY) {
        int dimensions = integers[2], *distributions = &integers[count - 1 - 3 * dimensions], *dargs = distributions + dimensions;
        for (int i = 0; i < dimensions; i++) {
            distributions[i] = distribution_out(distributions[i]);
            dargs[i] = darg_out(dargs[i]);
        }
    }
}
