/* What the library of Fortran's bindings uses, besides MPI's procedures. */
#include "shell.h"

COVEY_THREAD_LOCAL const struct covey_binding *covey_binding;

const int32_t *covey_attach_fortran(uint32_t numbering)
{
    if (numbering != covey_numbering)
        covey_die("libcovey_fortran", "it belongs to another version of Covey than libmpi_abi does; see LD_LIBRARY_PATH");
    __atomic_store_n(&covey_shared.has_fortran, 1, __ATOMIC_RELEASE);
    return &covey_shared.checking;
}
