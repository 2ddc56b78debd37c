#ifndef COVEY_HANDLES_H
#define COVEY_HANDLES_H

/* Every handle fits an INTEGER as it is. */
#define HANDLE_FROM_FORTRAN(type, number) ((type)(intptr_t)(number))
#define HANDLE_TO_FORTRAN(type, handle) ((MPI_Fint)(intptr_t)(handle))

#endif
