/* The floating-point modes of a thread: rounding, traps and flush-to-zero. Go
 * assumes the defaults, and a reduction must give the same bits on any thread. */
#ifndef COVEY_FPU_H
#define COVEY_FPU_H

#include <stdint.h>

#if defined(__x86_64__)

/* A state is the x87's control word, for long double, above the MXCSR. */
#define COVEY_FPU_DEFAULT 0x037f1f80
#define COVEY_FPU_FLAGS 0x3f

static inline uint32_t covey_fpu_get(void)
{
    uint16_t x87;
    __asm__ volatile("fnstcw %0" : "=m"(x87));
    return (uint32_t)x87 << 16 | __builtin_ia32_stmxcsr();
}

static inline void covey_fpu_set(uint32_t state)
{
    uint16_t x87 = state >> 16, status;
    __asm__ volatile("fnstsw %0" : "=m"(status));
    if (status & ~x87 & COVEY_FPU_FLAGS)
        __asm__ volatile("fnclex"); /* An exception that was masked would trap now. */
    __asm__ volatile("fldcw %0" ::"m"(x87));
    __builtin_ia32_ldmxcsr(state & 0xffff);
}

#else

#define COVEY_FPU_DEFAULT 0
#define COVEY_FPU_FLAGS 0

static inline uint32_t covey_fpu_get(void)
{
    uint64_t state;
    __asm__ volatile("mrs %0, fpcr" : "=r"(state));
    return state;
}

static inline void covey_fpu_set(uint32_t state) { __asm__ volatile("msr fpcr, %0" ::"r"((uint64_t)state)); }

#endif

static inline uint32_t covey_fpu_modes(uint32_t state) { return state & ~COVEY_FPU_FLAGS; }

#endif
