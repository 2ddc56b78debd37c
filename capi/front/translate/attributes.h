/* The predefined callbacks of attributes, which are functions in these ABIs. */
#ifndef COVEY_ATTRIBUTES_H
#define COVEY_ATTRIBUTES_H

#include "translate.h"

/* The handle is a word, and these leave it unread. */
#define COPY_FUNCTION(name, copies)                                                                         \
    COVEY_EXPORT int name(MPI_Comm handle, int keyval, void *state, void *value, void *copy, int *flag)     \
    {                                                                                                       \
        (void)handle, (void)keyval, (void)state;                                                            \
        if ((*flag = copies))                                                                               \
            *(void **)copy = value;                                                                         \
        return MPI_SUCCESS;                                                                                 \
    }

#endif
