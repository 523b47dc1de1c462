/* The types of stored values, and conversion between them. */
#pragma once

#include "core/support/text.h"

typedef struct Complex {
    double real, imaginary;
} Complex;

typedef __int128 Int128 __attribute__((aligned(8)));

/* ROW(enumerator, name, C type, kind). u64 is for files only: it converts, but no operator takes it. */
#define VALUE_TYPES(ROW)                                                                                               \
    ROW(VALUE_I8, i8, int8_t, VALUE_KIND_INTEGER)                                                                      \
    ROW(VALUE_I32, i32, int32_t, VALUE_KIND_INTEGER)                                                                   \
    ROW(VALUE_I64, i64, int64_t, VALUE_KIND_INTEGER)                                                                   \
    ROW(VALUE_U64, u64, uint64_t, VALUE_KIND_INTEGER)                                                                  \
    ROW(VALUE_F32, f32, float, VALUE_KIND_FLOAT)                                                                       \
    ROW(VALUE_F64, f64, double, VALUE_KIND_FLOAT)                                                                      \
    ROW(VALUE_C128, c128, Complex, VALUE_KIND_COMPLEX)

typedef enum ValueKind { VALUE_KIND_INTEGER, VALUE_KIND_FLOAT, VALUE_KIND_COMPLEX } ValueKind;

#define VALUE_ENUMERATOR(enumerator, name, Native, kind) enumerator,
/* No file or program has i128. It holds the partial results of exact integer arithmetic; see exact.h. */
typedef enum ValueType { VALUE_TYPES(VALUE_ENUMERATOR) VALUE_TYPE_COUNT, VALUE_I128 = VALUE_TYPE_COUNT } ValueType;
#undef VALUE_ENUMERATOR

/* One value of any type. Its address is also an array of one value. */
#define VALUE_MEMBER(enumerator, name, Native, kind) Native name;
typedef union Element {
    VALUE_TYPES(VALUE_MEMBER)
    Int128 i128;
} Element;
#undef VALUE_MEMBER

typedef struct ValueTypeInfo {
    const char *name;
    size_t size;
    ValueKind kind;
} ValueTypeInfo;
extern const ValueTypeInfo value_type_table[VALUE_I128 + 1];

static inline const char *value_type_name(ValueType type) { return value_type_table[type].name; }
static inline size_t value_size(ValueType type) { return value_type_table[type].size; }
static inline ValueKind value_kind(ValueType type) { return value_type_table[type].kind; }
bool value_type_from_name(Text name, ValueType *type);

/* A constant-size copy for each width, so that none is a call. */
static ALWAYS_INLINE void value_copy(size_t size, void *target, size_t to, const void *source, size_t from) {
    switch (size) {
    case 1: memcpy((char *)target + to, (const char *)source + from, 1); break;
    case 4: memcpy((char *)target + 4 * to, (const char *)source + 4 * from, 4); break;
    case 8: memcpy((char *)target + 8 * to, (const char *)source + 8 * from, 8); break;
    default: memcpy((char *)target + 16 * to, (const char *)source + 16 * from, 16); break;
    }
}
static inline void *values_at(ValueType type, const void *values, size_t index) {
    return (char *)values + index * value_size(type);
}
static inline Element element_load(ValueType type, const void *values, size_t index) {
    Element element = {.c128 = {0, 0}};
    value_copy(value_size(type), &element, 0, values, index);
    return element;
}
static inline void element_store(ValueType type, void *values, size_t index, Element element) {
    value_copy(value_size(type), values, index, &element, 0);
}
/* Of a signed integer type. */
static inline Int128 value_largest(ValueType type) {
    return (Int128)(~(unsigned __int128)0 >> (129 - 8 * value_size(type)));
}
/* Wraps if it does not fit. */
Element element_from_integer(ValueType type, int64_t number);

void values_fill(ValueType type, void *values, size_t count, Element element);

typedef enum Conversion {
    /* The dialect's cast, which never fails: integers wrap; a float goes to an integer toward zero, saturating at 64
     * bits and NaN giving 0; an imaginary part is dropped. */
    CONVERSION_WRAPPING,
    /* An integer must hold the value exactly, a finite value must stay finite and an imaginary part must be kept or
     * zero. Rounding to the nearest float is allowed. */
    CONVERSION_CHECKED,
} Conversion;

/* Returns `count`, or the index of the first value that does not fit. */
size_t values_convert(Conversion conversion, ValueType from, const void *source, ValueType to, void *target,
                      size_t count);
