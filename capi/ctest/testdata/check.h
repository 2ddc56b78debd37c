/* What the test programs share. Their first argument is an empty directory. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                    \
    do {                                                                    \
        if (!(condition)) {                                                 \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
            exit(1);                                                        \
        }                                                                   \
    } while (0)

/* For a call whose error handler is MPI_ERRORS_RETURN. */
#define FAILS(class, call) CHECK((call) == (class))

#define WORLD MPI_COMM_WORLD

static int rank, size;

static inline void start(int level)
{
    int provided;
    MPI_Init_thread(NULL, NULL, level, &provided);
    CHECK(provided == level);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
}
