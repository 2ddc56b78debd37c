/* What the libraries in front of this one use, besides its procedures. */
#include "shell.h"

COVEY_THREAD_LOCAL const struct covey_binding *covey_binding;

void covey_attach_front(const char *library, uint32_t numbering)
{
    if (numbering != covey_numbering)
        covey_die(library, "it belongs to another version of Covey than libmpi_abi does; see LD_LIBRARY_PATH");
}

const int32_t *covey_attach_fortran(uint32_t numbering)
{
    covey_attach_front("libcovey_fortran", numbering);
    __atomic_store_n(&covey_shared.has_fortran, 1, __ATOMIC_RELEASE);
    return &covey_shared.checking;
}
