/* What a front's generated procedures are made of. "go doc ./capi/gen/front" has the design. */
#ifndef COVEY_TRANSLATE_H
#define COVEY_TRANSLATE_H

#include <limits.h>

#include "arguments.h"
#include "direct.h"
#include "handles.h"
#include "values.h"

/* No result of the engine has this value. */
enum { UNSET = INT_MIN };

_Static_assert(MPI_UNDEFINED == STANDARD_MPI_UNDEFINED && MPI_SUCCESS == 0, "these are never converted");

/* That of the procedures for which the front was generated. */
extern const uint32_t numbering;

/* The codes that a program adds follow MPI_ERR_LASTCODE. If the front's is the greater, the two ranges change places. */
enum { ADDED_CODES = MPI_ERR_LASTCODE > STANDARD_MPI_ERR_LASTCODE ? MPI_ERR_LASTCODE - STANDARD_MPI_ERR_LASTCODE : 0 };

static inline int swap_added_codes(int code)
{
    if (code <= STANDARD_MPI_ERR_LASTCODE || code == MPI_ERR_LASTCODE || code >= MPI_ERR_LASTCODE + ADDED_CODES)
        return code;
    return code > MPI_ERR_LASTCODE ? code - ADDED_CODES : code + ADDED_CODES;
}

__attribute__((noinline, unused)) static int failure_in(int code) { return error_class_in(swap_added_codes(code)); }
__attribute__((noinline, unused)) static int failure_out(int code) { return swap_added_codes(error_class_out(code)); }
static inline int error_in(int code) { return UNLIKELY(code) ? failure_in(code) : code; }
static inline int error_out(int code) { return UNLIKELY(code) ? failure_out(code) : code; }
void errors_out(int *codes, int64_t count);

static inline int darg_in(int darg)
{
    return darg == MPI_DISTRIBUTE_DFLT_DARG ? STANDARD_MPI_DISTRIBUTE_DFLT_DARG : darg == STANDARD_MPI_DISTRIBUTE_DFLT_DARG ? STANDARD_COVEY_LITERAL_DARG : darg;
}

static inline int darg_out(int darg)
{
    return darg == STANDARD_MPI_DISTRIBUTE_DFLT_DARG ? MPI_DISTRIBUTE_DFLT_DARG : darg == STANDARD_COVEY_LITERAL_DARG ? STANDARD_MPI_DISTRIBUTE_DFLT_DARG : darg;
}

/* abi.Status has the same layout. */
struct standard_status {
    int source, tag, error, cancelled;
    uint64_t size, unused;
};

static inline bool is_status(const MPI_Status *status) { return status && status != MPI_STATUS_IGNORE; }

/* The engine sets the error by itself, and the other fields together. */
static inline void status_unset(struct standard_status *standard) { standard->source = standard->error = UNSET; }

static inline void status_in(struct standard_status *standard, const MPI_Status *status)
{
    *standard = (struct standard_status){.source = rank_in(status->MPI_SOURCE), .tag = tag_in(status->MPI_TAG), .error = error_in(status->MPI_ERROR),
                                         .cancelled = status_cancelled(status), .size = status_size(status)};
}

static inline void status_out(MPI_Status *status, const struct standard_status *standard)
{
    if (UNLIKELY(standard->error != UNSET))
        status->MPI_ERROR = error_out(standard->error);
    if (UNLIKELY(standard->source == UNSET))
        return;
    status->MPI_SOURCE = rank_out(standard->source);
    status->MPI_TAG = tag_out(standard->tag);
    status_set(status, standard->size, standard->cancelled);
}

/* results.c. These convert in place what a call has stored. */

void attribute_out(int standard_keyval, void *value);
void contents_out(MPI_Datatype datatype, int integers[]);

/* string_out cuts a string to the front's limit, which includes the null. The length may be null. */
void string_out(char *string, int limit, const char *standard, int *length);

/* EXTENSION starts the definition of a procedure that is not in the table, under both its names. */
#define EXTENSION(name, ...)                                                             \
    COVEY_EXPORT int P##name(__VA_ARGS__);                                               \
    COVEY_EXPORT int name(__VA_ARGS__) __attribute__((weak, alias("P" #name)));          \
    int P##name(__VA_ARGS__)

/* OTHER_NAME exports a procedure of the same source file under another name. */
#define OTHER_NAME(name, procedure)                                                      \
    COVEY_EXPORT __typeof__(P##procedure) P##name __attribute__((alias("P" #procedure))); \
    COVEY_EXPORT __typeof__(P##procedure) name __attribute__((weak, alias("P" #procedure)));

/* UNSUPPORTED defines a vendor's extension that raises an error, whatever its arguments. */
#define UNSUPPORTED(name) \
    EXTENSION(name, void) { return error_out(covey_call(COVEY_UNSUPPORTED, (const int64_t[]){(int64_t) #name, 0}, __builtin_return_address(0))); }

#endif
