/* Plus-times on one value and on a vector register of them. With a constant type each inlines to a few instructions.
 * Vectors are passed by address, since the portable target has no register for them. */
#pragma once

#include "core/sparse/arithmetic.h"
#include "core/sparse/cpu.h"

enum { VECTOR_BYTES = 32 };
#define VECTOR_OF(Native) Native __attribute__((vector_size(VECTOR_BYTES)))
typedef VECTOR_OF(double) ValueVector; /* holds any type's bits */
typedef double UnalignedVector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));

/* ROW(enumerator, name, C type) for the types that have inlined loops. */
#define PLUS_TIMES_TYPES(ROW)                                                                                          \
    ROW(VALUE_F64, f64, double)                                                                                        \
    ROW(VALUE_F32, f32, float) ROW(VALUE_I64, i64, int64_t) ROW(VALUE_I32, i32, int32_t) ROW(VALUE_C128, c128, Complex)

/* Runs `call`, with `type` a constant for `given`, which is one of those. */
// clang-format off
#define WITH_PLUS_TIMES_TYPE(given, call)                                                                              \
    switch (given) {                                                                                                   \
    case VALUE_F64: { const ValueType type = VALUE_F64; call; break; }                                                 \
    case VALUE_F32: { const ValueType type = VALUE_F32; call; break; }                                                 \
    case VALUE_I64: { const ValueType type = VALUE_I64; call; break; }                                                 \
    case VALUE_I32: { const ValueType type = VALUE_I32; call; break; }                                                 \
    default: { const ValueType type = VALUE_C128; call; break; }                                                       \
    }
// clang-format on

/* value_size, as a constant. */
static ALWAYS_INLINE size_t constant_size(ValueType type) {
    return type == VALUE_C128 ? 16 : type == VALUE_F64 || type == VALUE_I64 ? 8 : 4;
}

/* *sum += *left x *right */
static ALWAYS_INLINE void value_add_product(ValueType type, void *sum, const void *left, const void *right) {
#define ADD_PRODUCT(enumerator, name, Native)                                                                          \
    if (type == enumerator)                                                                                            \
        *(Native *)sum =                                                                                               \
            compute_##name(OPERATOR_PLUS, *(Native *)sum,                                                              \
                           compute_##name(OPERATOR_TIMES, *(const Native *)left, *(const Native *)right));
    PLUS_TIMES_TYPES(ADD_PRODUCT)
#undef ADD_PRODUCT
}

/* *sums += *factor x the vector at `values` */
static ALWAYS_INLINE void vector_add_scaled(ValueType type, ValueVector *sums, const void *factor, const void *values) {
    ValueVector loaded = *(const UnalignedVector *)values;
#define ADD_SCALED(Native)                                                                                             \
    *sums = (ValueVector)((VECTOR_OF(Native))(*sums) + *(const Native *)factor * (VECTOR_OF(Native))loaded)
    if (type == VALUE_F64) ADD_SCALED(double);
    if (type == VALUE_F32) ADD_SCALED(float);
    if (type == VALUE_I64) ADD_SCALED(uint64_t);
    if (type == VALUE_I32) ADD_SCALED(uint32_t);
#undef ADD_SCALED
    if (type == VALUE_C128) {
        double real = ((const Complex *)factor)->real, imaginary = ((const Complex *)factor)->imaginary;
        *sums += real * loaded + (ValueVector){-imaginary, imaginary, -imaginary, imaginary} *
                                     __builtin_shufflevector(loaded, loaded, 1, 0, 3, 2);
    }
}

/* The same for any number of values in memory. */
static ALWAYS_INLINE void bytes_add_scaled(ValueType type, char *restrict sums, const char *restrict factor,
                                           const char *restrict values, size_t bytes) {
    size_t done = 0;
    for (; done + VECTOR_BYTES <= bytes; done += VECTOR_BYTES) {
        ValueVector vector = *(UnalignedVector *)(sums + done);
        vector_add_scaled(type, &vector, factor, values + done);
        *(UnalignedVector *)(sums + done) = vector;
    }
    for (; done < bytes; done += constant_size(type)) value_add_product(type, sums + done, factor, values + done);
}
