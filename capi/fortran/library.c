/* The state of the library. */
#include "binding.h"

const int32_t *checking;

__attribute__((constructor)) static void attach(void) { checking = covey_attach_fortran(numbering); }
