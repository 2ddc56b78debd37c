/* The patterns benchmark with its steps in Fortran. The sizes and the timing stay those of C. */
#define PATTERNS_FORTRAN
#include "main.c"
