/* What calls.c and calls_loop.c share. */
#include <mpi.h>

enum { RANK, IPROBE, PUT, BCAST, ALLREDUCE, BLOCKING, SENDRECV, NONBLOCKING, STATUSES, ROWS };

/* All loops use the same buffers, since where those lie matters as much as what is measured. */
extern double sent_[4], received_[4];

/* A window that is not predefined has the same number in every ABI. */
typedef void loop(int row, int repeats, int peer, MPI_Fint window);
