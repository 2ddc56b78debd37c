/* For programs written for Open MPI. Covey declares its extensions in mpi.h. */
#include <mpi.h>
