/* What the shell, libmpi_abi, and the engine that it loads know of each other.
 * capi.Frame and capi.Shared mirror these structures. */
#ifndef COVEY_BRIDGE_H
#define COVEY_BRIDGE_H

#include <stdint.h>

/* One call. The shell fills in the first fields, and the engine the rest. */
struct covey_frame {
    const int64_t *arguments;
    void *caller;
    int32_t procedure;

    int32_t code; /* what the call returns */
    void (*handler)(intptr_t *object, int *code, ...); /* to run on an error, if not null */
    intptr_t object;
    int32_t heard; /* the code that the handler is given */
};

/* Beside the table's procedures, the engine serves these for the shell. */
enum {
    COVEY_NULL_ARGUMENT = -1,  /* (procedure's name, parameter's name) raises the error */
    COVEY_NUMBER_REQUEST = -2, /* (request, int *) gives a request a negative number */
    COVEY_FIND_REQUEST = -3,   /* (number, MPI_Request *) finds it again */
    COVEY_EXITING = -4,        /* leaves the job */
    COVEY_THREADS = -5         /* (count) tells how many threads now call the engine */
};

/* What the engine publishes so that the shell can answer without it. */
struct covey_shared {
    int32_t initialized, finalized;
    int32_t world_rank, world_size; /* the size is 0 while there is no world */
    int32_t leave_at_exit;
    uint8_t type_sizes[256]; /* of the predefined datatypes, from MPI_DATATYPE_NULL on */
    struct covey_shortcuts *shortcuts; /* null until there is a window */
    void (*find_frame)(struct covey_frame **); /* of the calling thread */
};

#endif
