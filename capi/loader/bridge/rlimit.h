/* Explaining a limit on memory that the engine does not fit in. */
#ifndef COVEY_RLIMIT_H
#define COVEY_RLIMIT_H

#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

/* covey_explain_rlimit follows a refusal of memory. It ends the process with one
 * line if a limit is in force, and otherwise returns. */
static inline void covey_explain_rlimit(void)
{
    static const struct {
        int resource, needed_mib;
        const char *name;
    } limits[] = {{RLIMIT_AS, 1900, "address space (ulimit -v)"}, {RLIMIT_DATA, 200, "data (ulimit -d)"}};
    static int explained;
    struct rlimit set[2];

    getrlimit(limits[0].resource, &set[0]);
    getrlimit(limits[1].resource, &set[1]);
    if (set[0].rlim_cur == RLIM_INFINITY && set[1].rlim_cur == RLIM_INFINITY)
        return;
    while (__atomic_exchange_n(&explained, 1, __ATOMIC_RELAXED))
        pause(); /* Another thread is about to exit. */

    /* Of two limits, the one that leaves the program less is at fault. */
    int i = (long)(set[1].rlim_cur >> 20) - limits[1].needed_mib < (long)(set[0].rlim_cur >> 20) - limits[0].needed_mib;
    fprintf(stderr, "covey: the limit on %s is %lu MiB, and the Go runtime needs %d MiB beside the program's own memory\n",
            limits[i].name, (unsigned long)(set[i].rlim_cur >> 20), limits[i].needed_mib);
    _exit(1);
}

#endif
