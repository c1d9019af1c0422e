/* A thread's floating-point mode: its rounding, and whether it flushes denormals. Work that moves
 * to another thread takes the caller's mode with it, so that results do not depend on where it ran.
 */
#ifndef PNN_BASE_FLOAT_MODE_H
#define PNN_BASE_FLOAT_MODE_H

#include <stdint.h>

/* The bits of a mode that make zeros of denormal operands and results. */
#ifdef __x86_64__
#define PNN_FLUSHING_MODE 0x8040U
#else
#define PNN_FLUSHING_MODE 0x1000000U
#endif

static inline uint64_t pnn_float_mode(void) {
    uint64_t mode = 0;
#ifdef __x86_64__
    /* The low six bits only record exceptions. */
    mode = __builtin_ia32_stmxcsr() & ~0x3fU;
#elif defined(__aarch64__)
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
#endif
    return mode;
}

static inline void pnn_set_float_mode(uint64_t mode) {
    if (mode == pnn_float_mode()) return;
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr((unsigned)mode | (__builtin_ia32_stmxcsr() & 0x3fU));
#elif defined(__aarch64__)
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
#endif
}

#endif
