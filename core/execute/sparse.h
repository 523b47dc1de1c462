/* Sparse tensors as a program sees them: mutable handles on storage that never changes while it is shared.
 *
 * Writing to a handle gives it other storage, so copies, transposes and layout conversions share what they came from
 * and cost nothing. The layout in a handle's type matters only where a program can tell: in the order of its raw arrays
 * and of a serial fold.
 *
 * A vector may also have a dense form, which is its handle's alone and is changed in place. */
#pragma once

#include "core/dialects/sparse_tensor/encoding.h"
#include "core/execute/machine.h"
#include "core/sparse/assemble.h"
#include "core/sparse/vector/dense_vector.h"

typedef struct Storage {
    Object object;
    Matrix matrix;
    Matrix transpose;              /* has no arrays until it is needed */
    uint64_t wanted_in_chain;      /* the number of the chain that first wanted the transpose, or 0 */
    double time_without_transpose; /* what products with vectors would have saved, in nanoseconds */
} Storage;

typedef enum RawKind { RAW_POINTERS, RAW_INDICES, RAW_VALUES, RAW_KIND_COUNT } RawKind;
extern const char *const raw_names[RAW_KIND_COUNT];

/* Pointers and indices are 64-bit. */
typedef struct RawArray {
    void *data;
    size_t length;
    uint64_t generation; /* views of an earlier one are stale */
} RawArray;

typedef struct Sparse {
    Object object;
    SparseLayout layout;
    ValueType type;
    uint64_t rows, columns;  /* a vector has one row */
    Storage *storage;        /* NULL once the raw arrays or the dense form have been written, until it is needed */
    bool flipped;            /* the storage holds the transpose */
    DenseVector dense;       /* all zeros if it has no dense form */
    uint64_t entries_passed; /* by ops that a dense form would have spared it */
    bool has_raw;
    RawArray raw[RAW_KIND_COUNT];
} Sparse;
extern const ObjectClass sparse_class;

/* For a kernel to put its result in. */
Storage *storage_create(Machine *machine);
/* An error unless tensors of this type can be executed. */
ValueType sparse_value_type(Machine *machine, const Type *type);
/* A new handle, of a tensor type. Static extents are checked. */
Sparse *sparse_create(Machine *machine, const Type *type, Storage *storage, bool flipped);
Sparse *sparse_create_empty(Machine *machine, const Type *type, const int64_t *shape);
/* A new handle on the same entries. */
Sparse *sparse_duplicate(Machine *machine, Sparse *sparse);
/* Every alias sees it. Views go stale unless only values have changed. */
void sparse_replace_storage(Machine *machine, Sparse *sparse, Storage *storage, bool flipped, bool same_structure);
void sparse_drop_raw(Sparse *sparse);
void sparse_drop_dense_form(Sparse *sparse);
/* For an op that would otherwise pass over all a vector's entries. True if it has a dense form, which it is given once
 * such passes have cost as much. */
bool sparse_wants_dense_form(Machine *machine, Sparse *vector);
/* The dense form is being changed in place, or if there is none the storage. */
void sparse_note_change(Sparse *vector);
Offset sparse_entries(Machine *machine, Sparse *sparse);

static inline Sparse *datum_sparse(Machine *machine, Datum datum) {
    return datum_object(machine, datum, &sparse_class);
}
static inline bool sparse_is_vector(const Sparse *sparse) { return sparse->layout == SPARSE_VECTOR; }
Shape sparse_shape(const Sparse *sparse);
void sparse_require_type(Machine *machine, const Sparse *sparse, const Type *type);
/* `what` names the two, as "the operands". */
void require_same_shape(Machine *machine, const char *what, Shape left, Shape right);

/* What these return lasts until the running op ends, whatever happens to the handle. */

/* Validates raw arrays that were written. */
Storage *sparse_storage(Machine *machine, Sparse *sparse);
/* A vector of at most MAX_AXIS_COUNT positions, over a plain axis. */
const Matrix *sparse_list(Machine *machine, Sparse *vector);
/* The tensor, or its transpose, by rows. */
Matrix *sparse_matrix(Machine *machine, Sparse *sparse, bool transposed);
/* The same for a chain, which may do better than to transpose. Storage that is asked for again is transposed once. */
Operand sparse_operand(Machine *machine, Sparse *sparse, bool transposed);

/* Conversions. */

Dense *dense_from_attribute(Machine *machine, const Attribute *attribute);
/* `coordinates` are 64-bit, with one row for each value. */
Sparse *sparse_from_coordinates(Machine *machine, const Type *type, const int64_t *shape, const Dense *coordinates,
                                const Dense *values, Duplicates duplicates);
/* Stores the elements that are not zero. */
Sparse *sparse_from_dense(Machine *machine, const Dense *dense, const Type *type);
/* A sparse attribute keeps the zeros that it lists. */
Sparse *sparse_from_attribute(Machine *machine, const Attribute *attribute, const Type *type);
/* `type` gives the rank and the element. */
Dense *dense_from_matrix(Machine *machine, const Matrix *matrix, const Type *type);

/* Raw arrays, and memrefs that view them. */

typedef struct View {
    Object object;
    Sparse *sparse;
    RawKind kind;
    uint64_t generation;
} View;
extern const ObjectClass view_class;

size_t raw_element_size(const Sparse *sparse, RawKind kind);
const RawArray *sparse_raw(Machine *machine, Sparse *sparse, RawKind kind);
void sparse_resize_raw(Machine *machine, Sparse *sparse, RawKind kind, uint64_t length);
void sparse_resize_dimension(Machine *machine, Sparse *sparse, uint64_t dimension, uint64_t extent);
/* An error unless `level` is the one that has pointers and indices. */
void sparse_require_compressed_level(Machine *machine, const Sparse *sparse, uint64_t level);

View *view_create(Machine *machine, Sparse *sparse, RawKind kind, const Type *element);
/* An error if it is stale. */
size_t view_length(Machine *machine, const View *view);
/* `index` is below the length. */
Datum view_load(Machine *machine, const View *view, size_t index, const Type *element);
void view_store(Machine *machine, const View *view, size_t index, Datum value, const Type *element);
