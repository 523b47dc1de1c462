#include "core/sparse/value.h"

#include <math.h>

#define ALL_TYPES(ROW) VALUE_TYPES(ROW) ROW(VALUE_I128, i128, Int128, VALUE_KIND_INTEGER)

#define VALUE_INFO(enumerator, name, Native, kind) [enumerator] = {#name, sizeof(Native), kind},
const ValueTypeInfo value_type_table[VALUE_I128 + 1] = {ALL_TYPES(VALUE_INFO)};

bool value_type_from_name(Text name, ValueType *type) {
    for (ValueType candidate = 0; candidate < VALUE_TYPE_COUNT; candidate++) {
        if (!text_is(name, value_type_name(candidate))) continue;
        *type = candidate;
        return true;
    }
    return false;
}

Element element_from_integer(ValueType type, int64_t number) {
    Element element = {.c128 = {0, 0}};
    values_convert(CONVERSION_WRAPPING, VALUE_I64, &number, type, &element, 1);
    return element;
}

static ALWAYS_INLINE void fill_sized(size_t size, void *values, size_t count, Element element) {
#pragma omp simd
    for (size_t index = 0; index < count; index++) value_copy(size, values, index, &element, 0);
}

void values_fill(ValueType type, void *values, size_t count, Element element) {
    switch (value_size(type)) {
    case 1: fill_sized(1, values, count, element); break;
    case 4: fill_sized(4, values, count, element); break;
    case 8: fill_sized(8, values, count, element); break;
    default: fill_sized(16, values, count, element); break;
    }
}

/* Each store says whether the value fitted. */

static ALWAYS_INLINE bool store_signed(ValueType type, void *values, size_t index, int64_t number) {
    switch (type) {
    case VALUE_I8: return (((int8_t *)values)[index] = (int8_t)number) == number;
    case VALUE_I32: return (((int32_t *)values)[index] = (int32_t)number) == number;
    case VALUE_I64: ((int64_t *)values)[index] = number; return true;
    case VALUE_I128: ((Int128 *)values)[index] = number; return true;
    case VALUE_U64: ((uint64_t *)values)[index] = (uint64_t)number; return number >= 0;
    case VALUE_F32: ((float *)values)[index] = (float)number; return true;
    case VALUE_F64: ((double *)values)[index] = (double)number; return true;
    default: ((Complex *)values)[index] = (Complex){(double)number, 0}; return true;
    }
}

static ALWAYS_INLINE bool store_unsigned(ValueType type, void *values, size_t index, uint64_t number) {
    switch (type) {
    case VALUE_U64: ((uint64_t *)values)[index] = number; return true;
    case VALUE_F32: ((float *)values)[index] = (float)number; return true;
    case VALUE_F64: ((double *)values)[index] = (double)number; return true;
    case VALUE_C128: ((Complex *)values)[index] = (Complex){(double)number, 0}; return true;
    default: return store_signed(type, values, index, (int64_t)number) && number <= INT64_MAX;
    }
}

static ALWAYS_INLINE bool store_float(ValueType type, void *values, size_t index, double number) {
    switch (type) {
    case VALUE_F32: ((float *)values)[index] = (float)number; return !isinf((float)number) || isinf(number);
    case VALUE_F64: ((double *)values)[index] = number; return true;
    case VALUE_C128: ((Complex *)values)[index] = (Complex){number, 0}; return true;
    default: break;
    }
    if (type == VALUE_U64 && number >= 0x1p63 && number < 0x1p64)
        return store_unsigned(type, values, index, (uint64_t)number);
    bool in_range = number >= -0x1p63 && number < 0x1p63;
    int64_t whole = in_range ? (int64_t)number : isnan(number) ? 0 : number < 0 ? INT64_MIN : INT64_MAX;
    return store_signed(type, values, index, whole) && in_range && (double)whole == number;
}

static ALWAYS_INLINE bool convert_one(ValueType from, const void *source, ValueType to, void *target, size_t index) {
    switch (from) {
    case VALUE_I8: return store_signed(to, target, index, ((const int8_t *)source)[index]);
    case VALUE_I32: return store_signed(to, target, index, ((const int32_t *)source)[index]);
    case VALUE_I64: return store_signed(to, target, index, ((const int64_t *)source)[index]);
    case VALUE_I128: {
        Int128 number = ((const Int128 *)source)[index];
        return store_signed(to, target, index, (int64_t)number) && number == (int64_t)number;
    }
    case VALUE_U64: return store_unsigned(to, target, index, ((const uint64_t *)source)[index]);
    case VALUE_F32: return store_float(to, target, index, ((const float *)source)[index]);
    case VALUE_F64: return store_float(to, target, index, ((const double *)source)[index]);
    default: {
        Complex number = ((const Complex *)source)[index];
        return store_float(to, target, index, number.real) && number.imaginary == 0;
    }
    }
}

static ALWAYS_INLINE size_t convert_all(bool checked, ValueType from, const void *source, ValueType to, void *target,
                                        size_t count) {
    for (size_t index = 0; index < count; index++)
        if (!convert_one(from, source, to, target, index) && checked) return index;
    return count;
}

static ALWAYS_INLINE size_t convert_from(bool checked, ValueType from, const void *source, ValueType to, void *target,
                                         size_t count) {
#define CONVERT_TO(enumerator, name, Native, kind)                                                                     \
    if (to == enumerator) return convert_all(checked, from, source, enumerator, target, count);
    ALL_TYPES(CONVERT_TO)
    return 0;
}

size_t values_convert(Conversion conversion, ValueType from, const void *source, ValueType to, void *target,
                      size_t count) {
    if (from == to) {
        if (count) memmove(target, source, count * value_size(from));
        return count;
    }
#define CONVERT_FROM(enumerator, name, Native, kind)                                                                   \
    if (from == enumerator)                                                                                            \
        return convert_from(conversion == CONVERSION_CHECKED, enumerator, source, to, target, count);
    ALL_TYPES(CONVERT_FROM)
    return 0;
}
