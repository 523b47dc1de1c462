/* One NumPy array: a header that is a Python literal, and raw data. Nothing is evaluated or unpickled. */
#pragma once

#include "core/formats/common/options.h"

#define NPY_MAGIC "\x93NUMPY"
enum { MAX_NPY_DIMENSIONS = 3 };

typedef struct NpyArray {
    const char *name;
    char dtype[64]; /* as written, cut short */
    char kind;      /* NumPy's letter; 0 for a dtype that is not a plain one */
    size_t item_size;
    bool is_big_endian, is_fortran;
    int dimensions;
    uint64_t shape[MAX_NPY_DIMENSIONS], count;
    void *data; /* little-endian and in C order, once loaded */
} NpyArray;

/* Reads the input to its end, unless the dtype is neither a string nor a number that we read: `data` then stays NULL.
 * The caller sets `name`, and frees `data` even on failure. */
Status npy_load(Input *input, NpyArray *array);

/* NULL if the dtype is no number that we read. */
const ValueDomain *npy_domain(const NpyArray *array);
/* Takes the data as an array of the domain's type. */
Status npy_take_values(Task *task, NpyArray *array, ValueType type, void **values);

/* An element of an integer array; one past 2^63 comes out negative. */
static inline int64_t npy_integer(const NpyArray *array, size_t index) {
    bool is_signed = array->kind == 'i';
    switch (array->item_size) {
    case 1: return is_signed ? ((const int8_t *)array->data)[index] : ((const uint8_t *)array->data)[index];
    case 2: return is_signed ? ((const int16_t *)array->data)[index] : ((const uint16_t *)array->data)[index];
    case 4: return is_signed ? (int64_t)((const int32_t *)array->data)[index] : ((const uint32_t *)array->data)[index];
    default: return ((const int64_t *)array->data)[index];
    }
}
