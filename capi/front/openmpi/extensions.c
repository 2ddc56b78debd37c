/* What Open MPI exports beyond the standard. */
#include "attributes.h"

#define CALLBACKS(prefix)                                                                     \
    COPY_FUNCTION(prefix##_DUP_FN, true)                                                      \
    COPY_FUNCTION(prefix##_NULL_COPY_FN, false)                                               \
    COVEY_EXPORT int prefix##_NULL_DELETE_FN(void) { return MPI_SUCCESS; }

CALLBACKS(OMPI_C_MPI)
CALLBACKS(OMPI_C_MPI_COMM)
CALLBACKS(OMPI_C_MPI_TYPE)
CALLBACKS(OMPI_C_MPI_WIN)

EXTENSION(MPIX_Query_rocm_support, void) { return false; }

UNSUPPORTED(MPI_Session_set_info)
UNSUPPORTED(OMPI_Affinity_str)
