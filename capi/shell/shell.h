/* libmpi_abi is a thin shell. It loads the engine, which holds the Go runtime,
 * at the first call that needs it, and keeps that runtime from disturbing the
 * program. */
#ifndef COVEY_SHELL_H
#define COVEY_SHELL_H

#include <stdbool.h>

#include "../bridge/bridge.h"

#pragma GCC visibility push(default)
#define MPI_NO_REMOVED_NAMES
#include <mpi.h>
#pragma GCC visibility pop

#define COVEY_EXPORT __attribute__((visibility("default")))
#define COVEY_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* MPI_x is a weak name for PMPI_x, so that a profiler can replace it. */
#define COVEY_ALIAS(name) extern __typeof__(P##name) name __attribute__((weak, alias("P" #name)));

extern const char *const covey_names[];
extern struct covey_shared covey_shared;

/* The innermost call that this thread is in, or null. */
extern COVEY_THREAD_LOCAL struct covey_frame *covey_current;

/* covey_call has the engine carry out a procedure, then runs the error handler. */
int covey_call(int procedure, const int64_t *arguments, void *caller);

/* covey_enter is the engine's entry point, or null before this thread's first
 * call. covey_load readies the thread and returns it, or ends the program. */
typedef void covey_entry(struct covey_frame *);
extern COVEY_THREAD_LOCAL covey_entry *covey_enter;
covey_entry *covey_load(void);

/* These bracket the start of the Go runtime, which installs signal handlers. */
void covey_save_signals(void);
void covey_restore_signals(const void *engine_code);

#endif
