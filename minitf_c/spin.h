/* Tell the core that this loop only waits, so that it saves power and favours its twin. */
#ifndef MINITF_SPIN_H
#define MINITF_SPIN_H

#include "platform.h"

static inline void relax_core(void) {
#if defined(_WIN32)
    YieldProcessor();
#elif defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

#endif
