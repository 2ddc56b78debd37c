/* What the library of Fortran's bindings uses, besides MPI's procedures. */
#include "direct.h"

COVEY_THREAD_LOCAL const struct covey_binding *covey_binding;

const int32_t *covey_attach_fortran(uint32_t numbering)
{
    if (numbering != covey_numbering)
        covey_die("libcovey_fortran", "it belongs to another version of Covey than libmpi_abi does; see LD_LIBRARY_PATH");
    __atomic_store_n(&covey_shared.has_fortran, 1, __ATOMIC_RELEASE);
    return &covey_shared.checking;
}

int covey_bound_call(int procedure, int64_t *arguments, const struct covey_binding *binding)
{
    return covey_call_engine(procedure, arguments, NULL, binding);
}

int covey_bound_call_direct(int procedure, int flags, int64_t *arguments, const struct covey_binding *binding)
{
    return covey_call_direct(procedure, flags, arguments, NULL, binding);
}

int covey_bound_call_read_only(int procedure, int64_t *arguments, const struct covey_binding *binding)
{
    return covey_call_read_only(procedure, arguments, NULL, binding);
}
