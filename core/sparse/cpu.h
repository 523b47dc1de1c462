/* The run-time choice between AVX2 and portable code. */
#pragma once

#include "core/support/budget.h"

#if defined(__x86_64__)
#define HAS_AVX2_PATH 1
/* No FMA: it rounds differently. */
#define TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
static inline bool cpu_use_avx2(const Budget *budget) {
    return !budget->portable && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
           __builtin_cpu_supports("fma");
}
#else
#define HAS_AVX2_PATH 0
#define TARGET_AVX2
static inline bool cpu_use_avx2(UNUSED const Budget *budget) { return false; }
#endif

/* Compiles the ALWAYS_INLINE function `name` for both targets, and defines name_for(use_avx2) to pick one. `call` is
 * the statement that runs it. */
#define DEFINE_FOR_BOTH_TARGETS(Result, name, parameters, call)                                                        \
    static Result name##_portable parameters { call; }                                                                 \
    TARGET_AVX2 static Result name##_avx2 parameters { call; }                                                         \
    static inline Result(*name##_for(bool use_avx2)) parameters { return use_avx2 ? name##_avx2 : name##_portable; }

#define VECTORIZE _Pragma("omp simd")
#define PRAGMA(text) _Pragma(#text)
#define UNROLL(count) PRAGMA(GCC unroll count)

/* Runs `statement` for `lane` from 0 to `count`, which is a constant, with no loop left. */
#define FOR_LANES(count, statement)                                                                                    \
    UNROLL(16) for (size_t lane = 0; lane < (count); lane++) { statement; }

/* Calls step(width, at, ...) over [begin, end) with the constant widths 8, 4, 2 and 1.
 *
 * This is for loops that store to addresses which they load. Hosts that switch off speculative store bypass, as many
 * clouds do, hold every load until all earlier stores have their addresses, so such a loop pays a load's whole latency
 * on each round. A step that loads all its addresses first pays it once. */
#define IN_GROUPS(begin, end, step, ...)                                                                               \
    do {                                                                                                               \
        size_t group_at = (begin), group_end = (end);                                                                  \
        for (; group_end - group_at >= 8; group_at += 8) step(8, group_at, __VA_ARGS__);                               \
        if ((group_end - group_at) & 4) step(4, group_at, __VA_ARGS__), group_at += 4;                                 \
        if ((group_end - group_at) & 2) step(2, group_at, __VA_ARGS__), group_at += 2;                                 \
        if (group_at < group_end) step(1, group_at, __VA_ARGS__);                                                      \
    } while (0)
enum { GROUP_WIDTH = 8 };

/* Keeps the compiler from moving the loads before it down among the stores after it. */
#define LOADS_COME_FIRST() __asm__ volatile("" ::: "memory")

/* The address may lie beyond the array. */
static ALWAYS_INLINE void prefetch_past(const void *place, size_t bytes) {
    __builtin_prefetch((const void *)((uintptr_t)place + bytes)); // NOLINT(performance-no-int-to-ptr)
}
