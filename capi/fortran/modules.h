/* What gfortran makes of the handle types in the modules of MPICH and Open MPI. */
#include <string.h>

#include "binding.h"

static inline MPI_Fint handles_equal(const MPI_Fint *a, const MPI_Fint *b) { return *a == *b; }
static inline MPI_Fint handles_differ(const MPI_Fint *a, const MPI_Fint *b) { return *a != *b; }

/* A polymorphic variable points at one of these for its type. */
struct vtab {
    int32_t hash;
    int64_t size;
    struct vtab *extends;
    const void *initial;
    void (*copy)(const void *from, void *to);
    fortran_procedure *finalize, *deallocate;
};

#define DERIVED_TYPE(module, name, type, its_hash)                                                        \
    EXPORT type module##__def_init_##name;                                                                \
    EXPORT void module##__copy_##name(const void *from, void *to) { memmove(to, from, sizeof(type)); }    \
    EXPORT struct vtab module##__vtab_##name = {                                                          \
        .hash = its_hash, .size = sizeof(type), .initial = &module##__def_init_##name, .copy = module##__copy_##name};
