/* Prints its rank, its job's size and its library's first word. It declares what it needs of
 * MPICH's ABI or, with -DOPEN_MPI or -DSTANDARD, of another. */
#include <stdio.h>
#include <string.h>

#if defined OPEN_MPI
extern char ompi_mpi_comm_world[512];
typedef void *Comm;
#define WORLD ompi_mpi_comm_world
#elif defined STANDARD
typedef void *Comm;
#define WORLD ((Comm)0x101)
#else
typedef int Comm;
#define WORLD 0x44000000
#endif

int MPI_Init(int *, char ***), MPI_Finalize(void), MPI_Barrier(Comm), MPI_Comm_rank(Comm, int *), MPI_Comm_size(Comm, int *);
int MPI_Get_library_version(char *, int *), MPIX_Vendors_own(void);

int hello(void)
{
    static char version[8192];
    int rank, size, length;
    MPI_Init(NULL, NULL);
#ifdef EXTENSION
    MPIX_Vendors_own();
#endif
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    MPI_Get_library_version(version, &length);
    MPI_Barrier(WORLD);
    printf("%d/%d %s\n", rank, size, strstr(version, "Covey") ? "Covey" : strtok(version, " "));
    fflush(stdout);
    return MPI_Finalize();
}
