/* One NumPy array: a header that is a Python literal, and raw data. Nothing is evaluated or unpickled. */
#pragma once

#include "core/formats/common/options.h"

#define NPY_MAGIC "\x93NUMPY"

typedef struct NpyArray {
    const char *name; /* of a zip's member; NULL for a file */
    char dtype[64];   /* as written, cut short */
    char kind;        /* NumPy's letter; 0 for a dtype that is not a plain one */
    size_t item_size;
    bool is_big_endian, is_fortran;
    int dimensions;
    uint64_t shape[MAX_ORDER], count;
    void *data;       /* little-endian and in C order, once loaded */
    bool is_borrowed; /* from the file: see TensorFile.may_lend */
} NpyArray;

/* Reads the input to its end, unless the dtype is neither a string nor a number that we read: `data` then stays NULL.
 * The caller sets `name`, and frees the array even on failure. */
Status npy_load(Input *input, NpyArray *array);
void npy_free(NpyArray *array);
/* Copies the data if it is borrowed. */
Status npy_own(Task *task, NpyArray *array);

/* Sends each dimension to its target. */
Status npy_permute(Task *task, NpyArray *array, const int *targets);

/* NULL if the dtype is no number that we read. */
const ValueDomain *npy_domain(const NpyArray *array);
/* Takes the data as an array of the domain's type. Afterwards `is_borrowed` says whether that is the file's. */
Status npy_take_values(const Input *input, NpyArray *array, ValueType type, void **values);

/* All that precedes the data of an array in C order. */
typedef struct NpyHeader {
    char bytes[512];
    size_t length;
} NpyHeader;
NpyHeader npy_header(const char *dtype, const Shape *shape);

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
