#include "core/dialects/graphblas/layout.h"

#include <inttypes.h>

#include "core/ir/affine.h"
#include "core/ir/verify/verifier.h"

static _Noreturn void fail(Context *context, const Operation *op, const char *prefix, const char *message) {
    operation_plain_error(context, op, "%s%s%s", prefix, *prefix ? " " : "", message);
}

static bool is_plain_level(Level level, LevelFormat format) { return level.format == format && level.properties == 0; }

static const char *matrix_fault(const Type *type, SparseLayout demand) {
    if (!type_is_sparse(type)) return "must be a sparse tensor.";
    if (type->rank != 2) return "must have rank 2.";
    Encoding encoding = type_encoding(type);
    bool has_levels = encoding.level_count == 2 && is_plain_level(encoding.levels[0], LEVEL_DENSE) &&
                      is_plain_level(encoding.levels[1], LEVEL_COMPRESSED);
    if (has_levels && !encoding.has_ordering) return "dimOrdering must be present in sparse tensor encoding";
    SparseLayout layout = encoding_layout(&encoding);
    if (layout != SPARSE_CSR && layout != SPARSE_CSC)
        return "must have CSR or CSC compression, i.e. must have dimLevelType = [ \"dense\", \"compressed\" ] in the "
               "sparse encoding.";
    if (demand == ANY_LAYOUT || demand == layout) return NULL;
    return demand == SPARSE_CSR ? "must have CSR compression." : "must have CSC compression.";
}

void layout_check_matrix(Context *context, const Operation *op, const char *prefix, const Type *type,
                         SparseLayout demand) {
    const char *fault = matrix_fault(type, demand);
    if (fault) fail(context, op, prefix, fault);
}

void layout_check_vector(Context *context, const Operation *op, const char *prefix, const Type *type) {
    if (!type_is_sparse(type)) fail(context, op, prefix, "must be a sparse tensor.");
    if (type->rank != 1) fail(context, op, prefix, "must have rank 1.");
    if (type_sparse_layout(type) != SPARSE_VECTOR)
        fail(context, op, prefix,
             "must be sparse, i.e. must have dimLevelType = [ \"compressed\" ] in the sparse encoding.");
}

void layout_check(Context *context, const Operation *op, const char *prefix, const Type *type, SparseLayout demand) {
    if (type->rank == 1)
        layout_check_vector(context, op, prefix, type);
    else
        layout_check_matrix(context, op, prefix, type, demand);
}

void layout_check_both(Context *context, const Operation *op, const char *first_prefix, const Type *first,
                       const char *second_prefix, const Type *second) {
    layout_check(context, op, first_prefix, first, ANY_LAYOUT);
    layout_check(context, op, second_prefix, second, type_sparse_layout(first));
}

static void check_width(Context *context, const Operation *op, const char *prefix, const char *array, int64_t input,
                        int64_t output) {
    if (input != output)
        operation_plain_error(context, op, "%s %s bit widths do not match: %" PRId64 "!=%" PRId64, prefix, array, input,
                              output);
}

void layout_check_widths(Context *context, const Operation *op, const char *prefix, const Type *input,
                         const Type *output) {
    Encoding from = type_encoding(input), to = type_encoding(output);
    check_width(context, op, prefix, "pointer", from.position_width, to.position_width);
    check_width(context, op, prefix, "index", from.coordinate_width, to.coordinate_width);
}

bool graphblas_is_by_columns(const Type *type) { return type_sparse_layout(type) == SPARSE_CSC; }

const Type *graphblas_with_layout(Context *context, const Type *type, bool by_columns) {
    Encoding encoding = type_encoding(type);
    encoding.map = type_encoding(graphblas_tensor_type(context, 2, type->element, by_columns)).map;
    return type_tensor(context, 2, type->shape, type->element,
                       attribute_extension(context, &sparse_encoding, encoding_parameters(context, &encoding)));
}

const Attribute *graphblas_list_encoding(Context *context, uint32_t rank) {
    Level *levels = ARENA_ARRAY(&context->arena, Level, rank);
    AffineList results = {0};
    for (uint32_t mode = 0; mode < rank; mode++) {
        levels[mode].format = LEVEL_COMPRESSED;
        list_push(&context->arena, &results, affine_leaf(context, AFFINE_DIMENSION, mode));
    }
    Encoding encoding = {levels,
                         rank,
                         attribute_affine(context, ATTRIBUTE_AFFINE_MAP, rank, 0, results),
                         .has_ordering = true,
                         .position_width = 64,
                         .coordinate_width = 64};
    return attribute_extension(context, &sparse_encoding, encoding_parameters(context, &encoding));
}

const Type *graphblas_tensor_type(Context *context, uint32_t rank, const Type *element, bool by_columns) {
    SparseLayout layout = rank == 1 ? SPARSE_VECTOR : by_columns ? SPARSE_CSC : SPARSE_CSR;
    return type_tensor(context, rank, (int64_t[]){DYNAMIC, DYNAMIC}, element,
                       attribute_standard_encoding(context, layout));
}
