/* Keeping the Go runtime out of the program's signals. */
#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include "shell.h"

/* Go takes these over when it starts. */
static const int taken[] = {SIGSEGV, SIGBUS, SIGFPE, SIGPIPE, SIGURG};
#define TAKEN (sizeof taken / sizeof *taken)

static struct sigaction programs[NSIG], gos[NSIG];
static uintptr_t engine_start, engine_size;

static int libc_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    static __typeof__(sigaction) *next;
    if (!next)
        next = dlsym(RTLD_NEXT, "sigaction");
    return next(number, action, old);
}

static bool in_engine(const ucontext_t *context)
{
#if defined(__x86_64__)
    uintptr_t pc = context->uc_mcontext.gregs[REG_RIP];
#else
    uintptr_t pc = context->uc_mcontext.pc;
#endif
    return pc - engine_start < engine_size;
}

static void explain_fault(const void *address)
{
    char text[256];
    int procedure = covey_current ? covey_current->procedure : -1;
    int length = snprintf(text, sizeof text,
                          "covey: %s: cannot access address %p; a buffer is freed, or smaller than its count says\n",
                          procedure >= 0 ? covey_names[procedure] : "a pending operation", address);
    if (write(STDERR_FILENO, text, length) < 0)
        return;
}

/* Stands in for the default action of a signal that the engine may cause. */
static void on_signal(int number, siginfo_t *info, void *context)
{
    if (in_engine(context)) {
        if (number == SIGPIPE && info->si_pid == getpid())
            return; /* the engine's write fails with EPIPE */
        if (info->si_code > 0 && (number == SIGFPE || (uintptr_t)info->si_addr < 4096)) {
            gos[number].sa_sigaction(number, info, context); /* a Go panic */
            return;
        }
        if (info->si_code > 0)
            explain_fault(info->si_addr);
    }
    libc_sigaction(number, &programs[number], NULL);
    raise(number);
}

void covey_save_signals(void)
{
    for (size_t i = 0; i < TAKEN; i++)
        libc_sigaction(taken[i], NULL, &programs[taken[i]]);
}

static int find_segment(struct dl_phdr_info *library, size_t size, void *address)
{
    (void)size;
    for (int i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        uintptr_t start = library->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (uintptr_t)address - start < segment->p_memsz) {
            engine_start = start;
            engine_size = segment->p_memsz;
            return 1;
        }
    }
    return 0;
}

void covey_restore_signals(const void *engine_code)
{
    dl_iterate_phdr(find_segment, (void *)engine_code);
    for (size_t i = 0; i < TAKEN; i++) {
        int number = taken[i];
        struct sigaction action = programs[number];
        if (action.sa_handler == SIG_DFL && number != SIGURG) {
            action.sa_sigaction = on_signal;
            action.sa_flags = SA_SIGINFO | SA_RESTART;
        }
        action.sa_flags |= SA_ONSTACK;
        libc_sigaction(number, &action, &gos[number]);
    }
}

/* A handler that interrupts Go code must not run on the goroutine's small
 * stack. Go sees to those that exist when it starts, and these to later ones. */

COVEY_EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    struct sigaction safe;
    if (action) {
        safe = *action;
        safe.sa_flags |= SA_ONSTACK;
        action = &safe;
    }
    return libc_sigaction(number, action, old);
}

static sighandler_t install(int number, sighandler_t handler, int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags | SA_ONSTACK}, old;
    return libc_sigaction(number, &action, &old) ? SIG_ERR : old.sa_handler;
}

COVEY_EXPORT sighandler_t signal(int number, sighandler_t handler) { return install(number, handler, SA_RESTART); }

/* What glibc makes of signal() in a strictly conforming program. */
COVEY_EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return install(number, handler, SA_RESETHAND | SA_NODEFER);
}
