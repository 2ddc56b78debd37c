/* Quieting the Go runtime's monitor thread.
 *
 * Each time that it takes a processor from a thread that is in C, the monitor
 * goes back to waking every 20 microseconds, which takes up to 4% of a rank's
 * core. Nothing here waits for it, since the engine keeps processors to spare.
 * So it is born with a timer slack that makes all its sleeps long. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sys/prctl.h>
#include <sys/types.h>

#define MONITOR_SLACK_NS 20000000

/* Being hidden, this serves the runtime alone. The monitor is its second thread. */
__attribute__((visibility("hidden"))) int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                                                         void *(*run)(void *), void *argument)
{
    static int created;
    __typeof__(pthread_create) *create = dlsym(RTLD_DEFAULT, "pthread_create");
    if (__atomic_add_fetch(&created, 1, __ATOMIC_RELAXED) != 2)
        return create(thread, attributes, run, argument);

    int slack = prctl(PR_GET_TIMERSLACK);
    prctl(PR_SET_TIMERSLACK, MONITOR_SLACK_NS);
    int code = create(thread, attributes, run, argument);
    prctl(PR_SET_TIMERSLACK, slack);
    return code;
}
