#include <mpi.h>
#include <stdio.h>

int main(void)
{
    static char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(library, &length);
    printf("%d.%d.%d %s %s\n", COVEY_VERSION_MAJOR, COVEY_VERSION_MINOR, COVEY_VERSION_PATCH, COVEY_VERSION, library);
}
