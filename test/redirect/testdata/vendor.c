/* A stand-in for another MPI. It makes each process a job of its own. */
#include <string.h>

#ifdef OPEN_MPI
char ompi_mpi_comm_world[512];
#endif
#ifdef INTERNAL /* a name by which a static copy is known */
void INTERNAL(void) {}
#endif

int MPI_Init(void) { return 0; }
int MPI_Finalize(void) { return 0; }
int MPI_Barrier(void) { return 0; }
int MPIX_Vendors_own(void) { return 0; }
int MPI_Comm_rank(long comm, int *rank) { return (void)comm, *rank = 0; }
int MPI_Comm_size(long comm, int *size) { return (void)comm, *size = 1, 0; }
int MPI_Get_library_version(char *version, int *length) { return *length = strlen(strcpy(version, "Vendor")), 0; }
