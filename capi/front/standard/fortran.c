/* The common blocks that only Fortran's library needs. */
#include "fortran.h"

COMMON struct covey_buffers coveybuffers_;
COMMON struct covey_arrays coveyarrays_;
COMMON struct covey_strings coveystrings_;
