/* Counts the calls that enter the engine through cgo. The library finds that entry with
 * dlsym, which this file replaces. It needs the flags -D_GNU_SOURCE and -ldl. */
#include <dlfcn.h>
#include <string.h>

#include "../../loader/bridge/bridge.h"

/* All entries, and those for an MPI procedure, which leaves out such chores as waking a peer. */
static _Atomic int engine_entries, engine_procedures;

static void (*enter_engine)(struct covey_frame *);

static void count_and_enter(struct covey_frame *frame)
{
    engine_entries++;
    engine_procedures += frame->procedure >= 0;
    enter_engine(frame);
}

void *dlsym(void *library, const char *name)
{
#ifdef __x86_64__
    const char *oldest = "GLIBC_2.2.5";
#else
    const char *oldest = "GLIBC_2.17";
#endif
    void *(*real)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", oldest);
    if (strcmp(name, "covey_enter"))
        return real(library, name);
    enter_engine = real(library, name);
    return count_and_enter;
}
