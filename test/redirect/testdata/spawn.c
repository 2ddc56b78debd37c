/* Spawns two ranks of its arguments, on MPICH's ABI. Without arguments it is such a rank. */
#include <stdio.h>

enum { WORLD = 0x44000000, INFO_NULL = 0x1c000000 };

int MPI_Init(int *, char ***), MPI_Finalize(void), MPI_Comm_get_parent(int *), MPI_Comm_disconnect(int *), MPI_Comm_remote_size(int, int *);
int MPI_Comm_spawn(const char *, char **, int, int, int, int, int *, int *);

int main(int argc, char **argv)
{
    int other, size;
    MPI_Init(NULL, NULL);
    if (argc > 1)
        MPI_Comm_spawn(argv[1], argv + 2, 2, INFO_NULL, 0, WORLD, &other, NULL);
    else
        MPI_Comm_get_parent(&other);
    MPI_Comm_remote_size(other, &size);
    printf("sees %d\n", size);
    MPI_Comm_disconnect(&other);
    return MPI_Finalize();
}
