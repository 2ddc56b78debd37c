/* The state of the library. */
#include <stdio.h>

#include "binding.h"

const int32_t *checking;

__attribute__((constructor)) static void attach(void) { checking = covey_attach_fortran(numbering); }

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory) {
        fprintf(stderr, "covey: no memory to convert an argument of %zu elements from Fortran\n", count);
        PMPI_Abort(MPI_COMM_WORLD, MPI_ERR_NO_MEM);
    }
    return memory;
}
