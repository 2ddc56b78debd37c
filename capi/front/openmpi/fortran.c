/* Fortran's operations and error handlers, which the engine calls with the standard ABI's arguments. */
#include "translate.h"

#include "fortran.h"

static int run_operation(covey_callback *procedure, const uintptr_t arguments[6])
{
    MPI_Fint datatype = MPI_Datatype_out(*(intptr_t *)arguments[3]);
    ((void (*)(uintptr_t, uintptr_t, uintptr_t, MPI_Fint *))(void *)procedure)(arguments[0], arguments[1], arguments[2], &datatype);
    return 0;
}

void *adapted_MPI_User_function(void *procedure) { return covey_adapt(procedure, run_operation); }

/* A handler may change what the call returns. */
static int run_handler(covey_callback *procedure, MPI_Fint object, int *standard_code)
{
    MPI_Fint code = error_out(*standard_code);
    ((void (*)(MPI_Fint *, MPI_Fint *))(void *)procedure)(&object, &code);
    *standard_code = error_in(code);
    return 0;
}

#define HANDLER(type)                                                                              \
    static int run_##type##_handler(covey_callback *procedure, const uintptr_t arguments[6])       \
    {                                                                                              \
        return run_handler(procedure, type##_out(*(intptr_t *)arguments[0]), (int *)arguments[1]); \
    }                                                                                              \
    void *adapted_##type##_errhandler_function(void *procedure) { return covey_adapt(procedure, run_##type##_handler); }

HANDLER(MPI_Comm)
HANDLER(MPI_File)
HANDLER(MPI_Session)
HANDLER(MPI_Win)
