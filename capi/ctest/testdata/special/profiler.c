/* A library to preload, which prints the name of each call that it intercepts. */
#include <mpi.h>
#include <stdio.h>

#define SEEN(name, arguments) { puts("seen " #name); return PMPI_##name arguments; }

int MPI_Init(int *argc, char ***argv) SEEN(Init, (argc, argv))
int MPI_Init_thread(int *argc, char ***argv, int a, int *b) SEEN(Init_thread, (argc, argv, a, b))
int MPI_Comm_rank(MPI_Comm c, int *rank) SEEN(Comm_rank, (c, rank))
int MPI_Barrier(MPI_Comm c) SEEN(Barrier, (c))
int MPI_Allreduce(const void *a, void *b, int n, MPI_Datatype t, MPI_Op op, MPI_Comm c) SEEN(Allreduce, (a, b, n, t, op, c))
#if MPI_VERSION >= 4
#if MPI_VERSION >= 4
int MPI_Allreduce_c(const void *a, void *b, MPI_Count n, MPI_Datatype t, MPI_Op op, MPI_Comm c) SEEN(Allreduce_c, (a, b, n, t, op, c))
#endif
#endif
int MPI_Finalize(void) SEEN(Finalize, ())
