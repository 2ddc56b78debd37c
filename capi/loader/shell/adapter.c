/* Callbacks of other ABIs. Operations and error handlers have no state that could lead to an
 * adapter, so its number goes in the top byte of the function's address, which is otherwise 0. */
#include "shell.h"

enum { NUMBER_SHIFT = 56, MAX_ADAPTERS = 128 };

static covey_adapter *adapters[MAX_ADAPTERS]; /* 0 stands for none */

void *covey_adapt(void *function, covey_adapter *adapter)
{
    if (!function || (uintptr_t)function >> NUMBER_SHIFT)
        return function;
    for (uintptr_t number = 1; number < MAX_ADAPTERS; number++) {
        covey_adapter *found = NULL;
        if (__atomic_compare_exchange_n(&adapters[number], &found, adapter, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE) || found == adapter)
            return (void *)((uintptr_t)function | number << NUMBER_SHIFT);
    }
    covey_die("a callback", "the process has loaded too many copies of Covey's libraries");
}

int covey_call_adapted(covey_callback *function, const uintptr_t a[6])
{
    uintptr_t number = (uintptr_t)function >> NUMBER_SHIFT;
    if (!number)
        return function(a[0], a[1], a[2], a[3], a[4], a[5]);
    covey_adapter *adapter = __atomic_load_n(&adapters[number], __ATOMIC_ACQUIRE);
    return adapter((covey_callback *)((uintptr_t)function ^ number << NUMBER_SHIFT), a);
}
