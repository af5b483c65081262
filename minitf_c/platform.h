/* Everything that differs between compilers and operating systems. */
#ifndef MINITF_PLATFORM_H
#define MINITF_PLATFORM_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef void (*ForkHook)(void);

#ifdef _WIN32
#include <intrin.h>
#include <malloc.h>
/* Without these, windows.h takes ordinary words for its macros: small, min, max. */
#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>

static inline int32_t atomic_add(int32_t *at, int32_t step) {
    return _InterlockedExchangeAdd((volatile long *)at, step) + step;
}
static inline int32_t atomic_swap(int32_t *at, int32_t value) {
    return _InterlockedExchange((volatile long *)at, value);
}
static inline int32_t atomic_read(int32_t *at) { return _InterlockedOr((volatile long *)at, 0); }
static inline void atomic_write(int32_t *at, int32_t value) { atomic_swap(at, value); }
static inline void yield_core(void) { SwitchToThread(); }
static inline void *allocate_aligned(size_t bytes) { return _aligned_malloc(bytes, 64); }
static inline void free_aligned(void *block) { _aligned_free(block); }
static inline int64_t nanoseconds(void) {
    LARGE_INTEGER ticks, per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&per_second);
    return (int64_t)(1e9 * ticks.QuadPart / per_second.QuadPart);
}
static inline int64_t available_memory(void) {
    MEMORYSTATUSEX status = {sizeof status};
    GlobalMemoryStatusEx(&status);
    return status.ullAvailPageFile;
}
static inline int highest_bit(uint64_t x) {
    unsigned long at;
    if (_BitScanReverse(&at, (unsigned long)(x >> 32))) return 32 + at;
    _BitScanReverse(&at, (unsigned long)x);
    return at;
}
static inline void around_fork(ForkHook before, ForkHook in_parent, ForkHook in_child) {}

#else /* Linux and macOS */
#include <pthread.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

static inline int32_t atomic_add(int32_t *at, int32_t step) {
    return __atomic_add_fetch(at, step, __ATOMIC_ACQ_REL);
}
static inline int32_t atomic_swap(int32_t *at, int32_t value) {
    return __atomic_exchange_n(at, value, __ATOMIC_ACQUIRE);
}
static inline int32_t atomic_read(int32_t *at) { return __atomic_load_n(at, __ATOMIC_ACQUIRE); }
static inline void atomic_write(int32_t *at, int32_t value) {
    __atomic_store_n(at, value, __ATOMIC_RELEASE);
}
static inline void yield_core(void) { sched_yield(); }
static inline void *allocate_aligned(size_t bytes) {
    void *block;
    return posix_memalign(&block, 64, bytes) ? NULL : block;
}
static inline void free_aligned(void *block) { free(block); }
static inline int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}
/* The number in the first line of a file that fits `format`, or else `otherwise`. */
static inline int64_t number_in(const char *path, const char *format, int64_t otherwise) {
    FILE *file = fopen(path, "r");
    char line[256];
    long long number = otherwise;
    while (file && fgets(line, sizeof line, file) && sscanf(line, format, &number) != 1) continue;
    if (file) fclose(file);
    return number;
}
/* Linux says what is free, and what a container may have. macOS has neither file. */
static inline int64_t available_memory(void) {
    int64_t installed = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    int64_t room = 1024 * (number_in("/proc/meminfo", "MemAvailable: %lld", installed / 1024) +
                           number_in("/proc/meminfo", "SwapFree: %lld", 0));
    int64_t allowed = number_in("/sys/fs/cgroup/memory.max", "%lld", INT64_MAX) -
                      number_in("/sys/fs/cgroup/memory.stat", "anon %lld", 0);
    return room < allowed ? room : allowed;
}
static inline int highest_bit(uint64_t x) { return 63 - __builtin_clzll(x); }
static inline void around_fork(ForkHook before, ForkHook in_parent, ForkHook in_child) {
    pthread_atfork(before, in_parent, in_child);
}
#endif

/* AddressSanitizer can guard only blocks that are neither rounded up nor recycled. */
#ifdef __SANITIZE_ADDRESS__
#define SANITIZING 1
#else
#define SANITIZING 0
#endif

/* 0: baseline, 1: AVX2 with FMA, 2: AVX-512. */
static inline int widest_instruction_set(void) {
#if defined(__x86_64__) && defined(__GNUC__)
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 0;
    return 1 + (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"));
#elif defined(_M_X64)
    if (!IsProcessorFeaturePresent(PF_AVX2_INSTRUCTIONS_AVAILABLE)) return 0;
    return 1 + !!IsProcessorFeaturePresent(PF_AVX512F_INSTRUCTIONS_AVAILABLE);
#else
    return 0;
#endif
}

#endif
