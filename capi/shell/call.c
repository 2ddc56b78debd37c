/* Crossing into the engine. */
#include "shell.h"

COVEY_THREAD_LOCAL struct covey_frame *covey_current;
COVEY_THREAD_LOCAL covey_entry *covey_enter;

int covey_call(int procedure, const int64_t *arguments, void *caller)
{
    struct covey_frame frame = {.arguments = arguments, .caller = caller, .procedure = procedure};
    struct covey_frame *outer = covey_current;

    if (__builtin_expect(!covey_enter, 0))
        covey_enter = covey_load();
    covey_current = &frame;
    covey_enter(&frame);
    covey_current = outer;

    if (__builtin_expect(!frame.handler, 1))
        return frame.code;

    /* The handler runs only now, since it may longjmp or throw. */
    int code = frame.heard;
    frame.handler(&frame.object, &code);
    return frame.heard == frame.code ? code : frame.code;
}
