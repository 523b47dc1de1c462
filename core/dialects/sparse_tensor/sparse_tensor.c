#include "core/dialects/sparse_tensor/sparse_tensor.h"

#include "core/dialects/common/elementwise.h"
#include "core/dialects/common/shaped.h"
#include "core/dialects/sparse_tensor/encoding.h"
#include "core/ir/constraints.h"
#include "core/ir/verify/verifier.h"

static bool is_view(const Type *type) { return type->kind == TYPE_MEMREF && type->rank > 0; }
static bool is_level(const Attribute *attribute) {
    return attribute->kind == ATTRIBUTE_INTEGER && type_is_index(attribute->type);
}

static const TypeConstraint sparse_constraint = {"sparse tensor of any type values", type_is_sparse};
static const TypeConstraint view_constraint = {"non-0-ranked.memref of any type values", is_view};
static const AttributeConstraint level_property = {"level attribute", is_level};

static void verify_convert(Context *context, const Operation *op) {
    const Type *source = operand_type(op, 0), *result = result_type(op, 0);
    if (source->rank != result->rank) operation_plain_error(context, op, "unexpected conversion mismatch in rank");
    if (type_is_sparse(result) && type_encoding(result).slices)
        operation_plain_error(context, op, "cannot convert to a sparse tensor slice");
    for (uint32_t dimension = 0; dimension < source->rank; dimension++)
        if (result->shape[dimension] != DYNAMIC && result->shape[dimension] != source->shape[dimension])
            operation_plain_error(context, op, "unexpected conversion mismatch in dimension %u", dimension);
}

static void verify_values(Context *context, const Operation *op) {
    if (operand_type(op, 0)->element != result_type(op, 0)->element)
        operation_plain_error(context, op, "unexpected mismatch in element types");
}

static void verify_level_view(Context *context, const Operation *op) {
    Encoding encoding = type_encoding(operand_type(op, 0));
    const Attribute *level = op->operand_count > 1 ? value_constant(operand_of(op, 1)) : property_of(op, 0);
    if (attribute_is(level, ATTRIBUTE_INTEGER) && level->bits.word >= encoding.level_count)
        operation_plain_error(context, op, "requested level is out of bounds");
    bool is_positions = op->code == SPARSE_TENSOR_POSITIONS || op->code == SPARSE_TENSOR_POINTERS;
    int64_t width = is_positions ? encoding.position_width : encoding.coordinate_width;
    const Type *element = result_type(op, 0)->element;
    if (width ? element->kind != TYPE_INTEGER || element->width != width : !type_is_index(element))
        operation_plain_error(context, op, "unexpected type for %s", strchr(operation_name(op), '.') + 1);
}

static void verify_init(Context *context, const Operation *op) {
    const Type *type = result_type(op, 0);
    if (op->operand_count != type->rank)
        operation_plain_error(context, op, "unexpected mismatch between tensor rank and sizes: %u vs. %u", type->rank,
                              op->operand_count);
    for (uint32_t dimension = 0; dimension < type->rank; dimension++) {
        int64_t size;
        if (type->shape[dimension] != DYNAMIC &&
            (!match_int64(operand_of(op, dimension), &size) || size != type->shape[dimension]))
            operation_plain_error(context, op, "unexpected mismatch with static dimension size %lld",
                                  (long long)type->shape[dimension]);
    }
}

#define VIEW_RESULT .results = VALUE_GROUPS({"result", &view_constraint}), .traits = TRAIT_PURE
#define STORAGE_VIEW                                                                                                   \
    .operands = VALUE_GROUPS({"tensor", &sparse_constraint}), VIEW_RESULT,                                             \
    .format = "$tensor attr-dict `:` type($tensor) `to` type($result)"
#define STORAGE_VIEW_2022                                                                                              \
    .operands = VALUE_GROUPS({"tensor", &sparse_constraint}, {"dim", &index_constraint}), VIEW_RESULT,                 \
    .format = "$tensor `,` $dim attr-dict `:` type($tensor) `to` type($result)", .verify = verify_level_view

static const OperationDefinition operations[] = {
#define OP OP_AS_ROW
#include "core/dialects/sparse_tensor/sparse_tensor.def"
#undef OP
};

const Dialect sparse_tensor_dialect = {
    "sparse_tensor",
    operations,
    COUNT_OF(operations),
    .attributes = (const ExtensionDefinition *const[]){&sparse_encoding, &sparse_slice, NULL},
    .is_partial = true,
    .other_types = NAMES("iterator", "iter_space", "storage_specifier"),
    .other_attributes = NAMES("kind", "CrdTransDirection", "SparseTensorSortAlgorithm")};
