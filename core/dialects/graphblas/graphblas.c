#include "core/dialects/graphblas/graphblas.h"

#include "core/dialects/graphblas/hooks.h"
#include "core/ir/attributes.h"
#include "core/ir/constraints.h"

const char *const yield_kind_names[] = {"transform_in_a",
                                        "transform_in_b",
                                        "transform_out",
                                        "select_in_a",
                                        "select_in_b",
                                        "select_out",
                                        "add_identity",
                                        "add",
                                        "mult",
                                        "agg_identity",
                                        "agg",
                                        "accumulate",
                                        NULL};

static bool is_vector(const Type *type) { return type_is_ranked_tensor(type) && type->rank == 1; }
static bool is_matrix(const Type *type) { return type_is_ranked_tensor(type) && type->rank == 2; }
static bool is_vector_or_matrix(const Type *type) { return is_vector(type) || is_matrix(type); }
static bool is_coordinates(const Type *type) { return is_matrix(type) && type_is_index(type->element); }
static bool is_integer(const Type *type) { return type->kind == TYPE_INTEGER; }

static bool is_strings(const Attribute *attribute) {
    if (!attribute_is(attribute, ATTRIBUTE_ARRAY)) return false;
    for (uint32_t index = 0; index < attribute->items.count; index++)
        if (!attribute_is(attribute->items.items[index], ATTRIBUTE_STRING)) return false;
    return true;
}

static const TypeConstraint vector = {"1D tensor of any type values", is_vector};
static const TypeConstraint matrix = {"2D tensor of any type values", is_matrix};
static const TypeConstraint vector_or_matrix = {"1D/2D tensor of any type values", is_vector_or_matrix};
static const TypeConstraint coordinates = {"2D tensor of index values", is_coordinates};
static const TypeConstraint any_integer = {"integer", is_integer};
static const AttributeConstraint strings_property = {"string array attribute", is_strings};
static const AttributeConstraint yield_kind_property = {"the role of a region", .keywords = yield_kind_names};

/* Drawing a number moves the generator on, so an unused selection must still run. */
static Traits select_effects(const Operation *op) {
    const Attribute *selector = property_of(op, 0);
    bool draws = attribute_is(selector, ATTRIBUTE_STRING) && text_is(selector->text, "probability");
    return TRAIT_READS | TRAIT_ALLOCATES | (draws ? TRAIT_WRITES : 0);
}

static const OperationDefinition operations[] = {
#define OP OP_AS_ROW
#include "core/dialects/graphblas/graphblas.def"
#undef OP
};

const Dialect graphblas_dialect = {
    .name = "graphblas", .operations = operations, .operation_count = COUNT_OF(operations)};

Block *graphblas_body(const Operation *op, YieldKind kind) {
    for (uint32_t index = 0; index < op->region_count; index++) {
        Block *body = body_of(op, index);
        if (body->last->code == GRAPHBLAS_YIELD && attribute_int64(property_of(body->last, 0)) == kind) return body;
    }
    return NULL;
}

Value *graphblas_input(const Operation *op) {
    return operand_of(op, op->code == GRAPHBLAS_APPLY && !type_is_ranked_tensor(operand_type(op, 0)));
}

Value *graphblas_thunk(const Operation *op) {
    if ((op->code != GRAPHBLAS_APPLY && op->code != GRAPHBLAS_SELECT) || op->operand_count < 2) return NULL;
    return operand_of(op, type_is_ranked_tensor(operand_type(op, 0)));
}

Value *graphblas_mask(const Operation *op) {
    const ValueDefinition *groups = op->definition->operands;
    for (uint32_t index = 0; groups && groups[index].name && index < op->operand_count; index++)
        if (strcmp(groups[index].name, "mask") == 0) return operand_of(op, index);
    return NULL;
}

bool graphblas_flag(const Operation *op, const char *name) {
    /* Only a property counts: an unknown attribute of that name is kept, but means nothing. */
    for (uint32_t index = 0; index < op->property_count; index++)
        if (strcmp(op->definition->properties[index].name, name) == 0)
            return property_of(op, index) && !integer_is_zero(property_of(op, index)->bits);
    return false;
}

int64_t graphblas_axis(const Operation *op) { return attribute_int64(operation_attribute(op, "axis")); }

bool graphblas_returns_input(const Operation *op) {
    bool changes_nothing = op->code == GRAPHBLAS_CAST || op->code == GRAPHBLAS_CONVERT_LAYOUT ||
                           (op->code == GRAPHBLAS_APPLY && text_is(property_of(op, 0)->text, "identity"));
    return (changes_nothing && graphblas_input(op)->type == result_type(op, 0)) || graphblas_flag(op, "in_place");
}

Text graphblas_operator_name(const Operation *op, YieldKind kind) {
    if (op->property_count == 0 || !attribute_is(property_of(op, 0), ATTRIBUTE_STRING)) return TEXT("");
    Text name = property_of(op, 0)->text;
    if (op->code != GRAPHBLAS_MATRIX_MULTIPLY) return name;
    Text monoid = text_split(&name, '_');
    return kind == YIELD_MULT ? name : kind == YIELD_TRANSFORM_OUT ? TEXT("") : monoid;
}

RoleSignature graphblas_signature(Context *context, const Operation *op, YieldKind kind) {
    const Type *element = graphblas_input(op)->type->element;
    switch (kind) {
    case YIELD_ADD_IDENTITY:
    case YIELD_AGG_IDENTITY: return (RoleSignature){0, element, element};
    case YIELD_SELECT_OUT: return (RoleSignature){1, element, type_boolean(context)};
    case YIELD_TRANSFORM_OUT: return (RoleSignature){1, element, type_lane(result_type(op, 0))};
    case YIELD_MULT: return (RoleSignature){2, element, type_lane(result_type(op, 0))};
    default: return (RoleSignature){2, element, element};
    }
}
