/* What the generated entry points of Fortran are made of. "go doc ./capi/gen/fortran" has the design. */
#ifndef COVEY_FORTRAN_BINDING_H
#define COVEY_FORTRAN_BINDING_H

#include <stdbool.h>
#include <stdlib.h>

#include "arguments.h"
#include "fortran.h"

#define EXPORT __attribute__((visibility("default")))
#define ALIAS(name, target) EXPORT extern __typeof__(target) name __attribute__((alias(#target)));
#define INLINE static inline __attribute__((always_inline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Any procedure of the program. */
typedef void fortran_procedure(void);

/* BINDING starts an entry point. It leaves the arrays unset, since they are large and seldom used. */
#define BINDING(initial_flags)                          \
    struct covey_binding binding;                       \
    binding.caller = __builtin_return_address(0);       \
    binding.flags = initial_flags

/* ierror is optional in mpi_f08. */
static inline void set_ierror(MPI_Fint *ierror, int code)
{
    if (ierror)
        *ierror = code;
}

static inline int index_to_fortran(int index) { return index == MPI_UNDEFINED ? index : index + 1; }

/* The capacity of a string counts the null in C only. With none, nothing is written. */
static inline int capacity_from_fortran(int capacity) { return capacity > 0 && capacity < INT32_MAX ? capacity + 1 : capacity; }
static inline int capacity_to_fortran(int capacity) { return capacity > 0 ? capacity - 1 : capacity; }

/* That of the procedures for which the entry points were generated. */
extern const uint32_t numbering;

/* MPI_CONVERSION_FN_NULL under each of its names, and then NULL. A program that is not
 * position-independent gives each name an address of its own. */
extern fortran_procedure *const null_conversions[];

/* library.c */

extern const int32_t *checking __attribute__((visibility("hidden")));

/* strings.c. Fortran's strings have a length, and are padded with blanks. Arrays of C's end with a null pointer. */

char *string_from_fortran(const char *text, size_t length, bool stripped);
char *string_room(MPI_Count capacity);
void string_to_fortran(char *text, size_t length, const char *from);

/* These strip every string. */
char **strings_from_fortran(const char *texts, size_t length, int count);
char **argv_from_fortran(const char *texts, size_t length);
char ***argvs_from_fortran(const char *texts, size_t length, int count);
void free_strings(char **strings);
void free_argvs(char ***argvs);

#endif
