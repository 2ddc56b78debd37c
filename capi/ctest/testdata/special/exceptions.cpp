// An error handler may throw.
#include <mpi.h>

static void raise(MPI_Comm *, int *code, ...) { throw *code; }

int main()
{
    MPI_Errhandler handler;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_create_errhandler(raise, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    try {
        MPI_Probe(9, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } catch (int code) {
        return MPI_Finalize() || code != MPI_ERR_RANK;
    }
    return 1;
}
