/* The run-time choice between AVX2 and portable code. */
#pragma once

#include "core/support/budget.h"

#if defined(__x86_64__)
#define HAS_AVX2_PATH 1
/* No FMA: it rounds differently. */
#define TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
static inline bool cpu_use_avx2(const Budget *budget) {
    return !budget->portable && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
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
