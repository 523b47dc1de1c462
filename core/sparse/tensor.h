/* A tensor of any order, sparse or dense, as files hold them. Coordinates are 0-based. */
#pragma once

#include "core/sparse/labels.h"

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
    bool is_borrowed; /* all its arrays are another's */
} EntryList;

/* No entries and no room yet; wide if a size needs it. */
EntryList entry_list_start(const Shape *shape, ValueType type);
Status entry_list_set_capacity(Task *task, EntryList *list, Offset capacity);
void entry_list_free(EntryList *list);
/* Gives it the smallest sizes that hold its entries. */
Status entry_list_fit_shape(Task *task, EntryList *list);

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

/* Every element, by rows: the last coordinate varies fastest. Order 0 is one element. All zeros is safe to free. */
typedef struct DenseArray {
    Shape shape;
    ValueType type;
    void *values;     /* never NULL; aligned to its elements, or to 8 for complex ones */
    bool is_borrowed; /* from another array, a mapped file or a caller; such values are never written */
} DenseArray;

/* The product of the sizes; UINT64_MAX if that does not fit. */
uint64_t shape_elements(const Shape *shape);
/* Whether it is within the limits on memory and on a result, were it alone. */
bool dense_array_fits(const Budget *budget, const Shape *shape, ValueType type);
/* The values are not set. An array too large for the budget is STATUS_TOO_LARGE, with its shape in the message. */
Status dense_array_create(Task *task, const Shape *shape, ValueType type, DenseArray *result);
void dense_array_free(DenseArray *array);
/* As matrix_convert with CONVERSION_CHECKED: the result borrows the values if the type is the same. */
Status dense_array_convert(Task *task, const DenseArray *array, ValueType type, Place place, const char *advice,
                           DenseArray *result);
static inline DenseArray dense_array_borrow(const DenseArray *array) {
    return (DenseArray){array->shape, array->type, array->values, true};
}

/* One of `matrix`, `list` and `dense` holds the entries. They are sorted by coordinates, and no two share them; every
 * element of a dense tensor is an entry. All zeros is safe to free. */
typedef struct Tensor {
    Shape shape;
    unsigned inferred_modes;  /* a bit for each size that the file left unstated: it is the largest index seen */
    Matrix matrix;            /* sparse, of order 2, and of order 1 as 1 x n */
    EntryList list;           /* sparse, of higher orders; always wide */
    DenseArray dense;         /* dense, of any order */
    Labels labels[MAX_ORDER]; /* of each mode, which then has as many as its size */
} Tensor;

static inline bool tensor_is_dense(const Tensor *tensor) { return tensor->dense.values != NULL; }
static inline bool tensor_has_matrix(const Tensor *tensor) {
    return tensor->shape.order <= 2 && !tensor_is_dense(tensor);
}
static inline ValueType tensor_type(const Tensor *tensor) {
    return tensor_is_dense(tensor)     ? tensor->dense.type
           : tensor_has_matrix(tensor) ? tensor->matrix.type
                                       : tensor->list.type;
}
static inline Offset tensor_entries(const Tensor *tensor) {
    return tensor_is_dense(tensor)     ? shape_elements(&tensor->shape)
           : tensor_has_matrix(tensor) ? matrix_entries(&tensor->matrix)
                                       : tensor->list.count;
}
static inline void *tensor_values(const Tensor *tensor) {
    return tensor_is_dense(tensor)     ? tensor->dense.values
           : tensor_has_matrix(tensor) ? tensor->matrix.values
                                       : tensor->list.values;
}
bool tensor_has_labels(const Tensor *tensor);
void tensor_free(Tensor *tensor);
/* The same arrays and labels, not owned. Whatever changes such a view copies what it changes. */
Tensor tensor_borrow(const Tensor *tensor);
/* Copies whatever is borrowed. On failure the tensor is still valid. */
Status tensor_own(Task *task, Tensor *tensor);

/* Each takes the matrix over; pass matrix_borrow(...) to keep it. A vector is 1 x n. */
Tensor tensor_from_matrix(Matrix matrix);
Tensor tensor_from_vector(Matrix vector);
static inline Tensor tensor_from_dense(DenseArray array) { return (Tensor){.shape = array.shape, .dense = array}; }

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

/* Each changes the storage in place, and does nothing to a tensor that has it already. An absent entry becomes 0. */
Status tensor_make_dense(Task *task, Tensor *tensor);
typedef enum ZeroElements { ZEROS_ARE_ABSENT, ZEROS_ARE_ENTRIES } ZeroElements;
Status tensor_make_sparse(Task *task, Tensor *tensor, ZeroElements zeros);

/* Moves a labelled mode onto `whole`, which must have all its labels, and copies that. The coordinates that it gains
 * have no entries, or zeros if it is dense. */
Status tensor_extend_labels(Task *task, Tensor *tensor, int mode, const Labels *whole);

/* For work that does not say which axes meet: if any axis has labels, all must, and each gets the labels of all.
 * `whole` starts bare, and is the caller's to free even on failure. */
Status tensors_share_labels(Task *task, Tensor *const *tensors, const Text *names, size_t count, Labels *whole);

/* For two modes that must agree, which may be those of one tensor. Labelled ones both get the union of their labels,
 * and a labelled one against a bare one is refused. Of two bare ones, the smaller grows if its size was inferred, with
 * a remark; sizes that still differ are the caller's to refuse. The names are the operands'. */
Status tensor_reconcile(Task *task, Tensor *left, int left_mode, Text left_name, Tensor *right, int right_mode,
                        Text right_name);
