/* What reading and writing four doubles at a time have in common. Only for HAS_AVX2_PATH. */
#pragma once

#include <immintrin.h>

#include "core/numbers/powers_of_ten.h"
#include "core/sparse/cpu.h"

/* Here FMA only recovers rounding errors; the results are those of the exact conversions. */
#define TARGET_DECIMALS __attribute__((target("avx2,bmi,bmi2,popcnt,fma")))

enum { DECIMAL_LANES = 4 };

typedef struct Scaled {
    __m256d high, low; /* their sum */
    __m256d power;     /* to a double's precision */
} Scaled;

/* (high + low) * 10^exponent, to about 2^-102. Each 64-bit exponent is at most LARGEST_POWER_OF_TEN either way. */
TARGET_DECIMALS static ALWAYS_INLINE Scaled scale_by_ten(__m256d high, __m256d low, __m256i exponents) {
    const PowerOfTen *table = powers_of_ten.from_smallest + LARGEST_POWER_OF_TEN;
    __m256d even = _mm256_loadu2_m128d(&table[exponents[2]].high, &table[exponents[0]].high);
    __m256d odd = _mm256_loadu2_m128d(&table[exponents[3]].high, &table[exponents[1]].high);
    __m256d power = _mm256_unpacklo_pd(even, odd), product = high * power;
    __m256d rest = _mm256_fmadd_pd(high, _mm256_unpackhi_pd(even, odd), low * power);
    return (Scaled){product, _mm256_fmsub_pd(high, power, product) + rest, power};
}

/* Between doubles and integers below 2^52. */
TARGET_DECIMALS static ALWAYS_INLINE __m256d integers_to_doubles(__m256i integers) {
    return (__m256d)(integers | (__m256i)_mm256_set1_pd(0x1p52)) - 0x1p52;
}
TARGET_DECIMALS static ALWAYS_INLINE __m256i doubles_to_integers(__m256d doubles) {
    return (__m256i)(doubles + 0x1p52) ^ (__m256i)_mm256_set1_pd(0x1p52);
}
