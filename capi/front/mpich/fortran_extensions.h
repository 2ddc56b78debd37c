/* What MPICH's Fortran library has beyond the table. The generator gives the functions their names, so only its file includes this one. */
#include "binding.h"

#pragma GCC visibility push(default)

/* Profilers compare Fortran's arguments with these. MPICH sets them in mpirinitf, which has nothing to do here. */
void *MPIR_F_MPI_BOTTOM = &mpipriv1_.bottom, *MPIR_F_MPI_IN_PLACE = &mpipriv1_.in_place, *MPIR_F_MPI_BUFFER_AUTOMATIC = &common_automatic;
void *MPIR_F_MPI_UNWEIGHTED = &common_unweighted, *MPIR_F_MPI_WEIGHTS_EMPTY = &common_weights_empty;
void *MPI_F_ERRCODES_IGNORE = &mpipriv2_.errcodes, *MPI_F_ARGV_NULL = &mpiprivc_.argv, *MPI_F_ARGVS_NULL = &mpiprivc_.argvs;
int MPIR_F_NeedInit;
void mpirinitf_(void) {}

int MPIX_Query_cuda_support(void), MPIX_Query_hip_support(void), MPIX_Query_ze_support(void);
int MPIX_GPU_query_support(int kind, int *is_supported);

#pragma GCC visibility pop

/* The answer takes the place of ierror. */
static void entry_MPIX_Query_cuda_support(MPI_Fint *answer) { set_ierror(answer, MPIX_Query_cuda_support()); }
static void entry_MPIX_Query_hip_support(MPI_Fint *answer) { set_ierror(answer, MPIX_Query_hip_support()); }
static void entry_MPIX_Query_ze_support(MPI_Fint *answer) { set_ierror(answer, MPIX_Query_ze_support()); }

static void entry_MPIX_GPU_query_support(MPI_Fint *kind, MPI_Fint *is_supported, MPI_Fint *ierror)
{
    set_ierror(ierror, MPIX_GPU_query_support(*kind, is_supported));
}

/* Handles and statuses are alike in C and in mpi_f08. */
static MPI_Fint same_handle(MPI_Fint handle) { return handle; }
static void assign_status(MPI_Status *to, const MPI_Status *from) { *to = *from; }

/* The standard's has no ierror. */
static void pcontrol_f08(MPI_Fint *level, MPI_Fint *ierror) { set_ierror(ierror, MPI_Pcontrol(*level)); }
