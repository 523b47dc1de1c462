/* A sparse tensor of any order, as files hold them. Coordinates are 0-based. */
#pragma once

#include "core/sparse/matrix.h"

enum { MAX_ORDER = 16 };

typedef struct Shape {
    int order;
    uint64_t sizes[MAX_ORDER];
} Shape;

bool shape_equal(const Shape *left, const Shape *right);
/* "3 x 4", for messages: shape_text(shape).text lasts to the end of the statement. */
typedef struct ShapeText {
    char text[MAX_ORDER * 24];
} ShapeText;
ShapeText shape_text(const Shape *shape);

static inline bool element_is_zero(ValueType type, Element value) {
    if (type == VALUE_C128) return value.c128.real == 0 && value.c128.imaginary == 0;
    return type == VALUE_F64   ? value.f64 == 0
           : type == VALUE_F32 ? value.f32 == 0
                               : memcmp(&value, &(uint64_t){0}, value_size(type)) == 0;
}

/* Entries as one array for each mode and one of values. All zeros is safe to free. */
typedef struct EntryList {
    Shape shape;
    ValueType type;
    Offset count, capacity;
    bool is_wide; /* coordinates are uint64_t rather than Index */
    void *coordinates[MAX_ORDER];
    void *values;
} EntryList;

/* No entries and no room yet; wide if a size needs it. */
EntryList entry_list_start(const Shape *shape, ValueType type);
Status entry_list_set_capacity(Task *task, EntryList *list, Offset capacity);
void entry_list_free(EntryList *list);

static inline size_t entry_list_coordinate_size(const EntryList *list) {
    return list->is_wide ? sizeof(uint64_t) : sizeof(Index);
}
/* An array and the size of its elements. The mode after the last stands for the values. */
static inline void **entry_list_array(EntryList *list, int mode, size_t *size) {
    *size = mode < list->shape.order ? entry_list_coordinate_size(list) : value_size(list->type);
    return mode < list->shape.order ? &list->coordinates[mode] : &list->values;
}
static inline uint64_t entry_list_coordinate(const EntryList *list, int mode, Offset entry) {
    const void *array = list->coordinates[mode];
    return list->is_wide ? ((const uint64_t *)array)[entry] : ((const Index *)array)[entry];
}
static inline void entry_list_set_coordinate(EntryList *list, int mode, Offset entry, uint64_t coordinate) {
    if (list->is_wide)
        ((uint64_t *)list->coordinates[mode])[entry] = coordinate;
    else
        ((Index *)list->coordinates[mode])[entry] = (Index)coordinate;
}

/* Entries are sorted by coordinates, and no two share them. All zeros is safe to free. */
typedef struct Tensor {
    Shape shape;
    unsigned inferred_modes; /* a bit for each size that the file left unstated: it is the largest index seen */
    Matrix matrix;           /* order 2, and order 1 as 1 x n */
    EntryList list;          /* higher orders; always wide */
} Tensor;

static inline bool tensor_has_matrix(const Tensor *tensor) { return tensor->shape.order <= 2; }
static inline ValueType tensor_type(const Tensor *tensor) {
    return tensor_has_matrix(tensor) ? tensor->matrix.type : tensor->list.type;
}
static inline Offset tensor_entries(const Tensor *tensor) {
    return tensor_has_matrix(tensor) ? matrix_entries(&tensor->matrix) : tensor->list.count;
}
static inline void *tensor_values(const Tensor *tensor) {
    return tensor_has_matrix(tensor) ? tensor->matrix.values : tensor->list.values;
}
void tensor_free(Tensor *tensor);

/* Each takes the matrix over; pass matrix_borrow(...) to keep it. A vector is 1 x n. */
Tensor tensor_from_matrix(Matrix matrix);
Tensor tensor_from_vector(Matrix vector);

/* Makes it order 2 (a vector becomes n x 1) or order 1 (from n x 1 or 1 x n), or refuses, at `place`. */
Status tensor_require_order(Task *task, Tensor *tensor, int order, Place place);

/* Walks the entries in order. */
typedef struct TensorCursor {
    const Tensor *tensor;
    Offset entry;
    Index row;
} TensorCursor;
TensorCursor tensor_cursor(const Tensor *tensor, Offset first_entry);
/* Gives the coordinates of entry number cursor->entry, which must exist, and steps past it. */
void tensor_cursor_next(TensorCursor *cursor, uint64_t *coordinates);

/* A copy of the entries, in order. */
Status tensor_list_entries(Task *task, const Tensor *tensor, EntryList *result);

/* Where two tensors must agree on a size, grows the smaller one if it was inferred, with a remark. Sizes that still
 * differ are the caller's to refuse. The names are the operands'. */
Status tensor_reconcile(Task *task, Tensor *left, int left_mode, Text left_name, Tensor *right, int right_mode,
                        Text right_name);
