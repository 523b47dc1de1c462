#include "core/dialects/arith/arith.h"
#include "core/dialects/shape/hooks.h"
#include "core/ir/constraints.h"
#include "core/ir/syntax/parser.h"
#include "core/ir/syntax/printer.h"

const ExtensionDefinition shape_type = {"shape.shape"}, size_type = {"shape.size"}, witness_type = {"shape.witness"},
                          value_shape_type = {"shape.value_shape"};

static const Type *plain_type(Context *context, const ExtensionDefinition *extension) {
    return type_extension(context, extension, (AttributeList){0});
}
const Type *type_shape(Context *context) { return plain_type(context, &shape_type); }
static const Type *type_size(Context *context) { return plain_type(context, &size_type); }
static const Type *type_witness(Context *context) { return plain_type(context, &witness_type); }
static const Type *type_value_shape(Context *context) { return plain_type(context, &value_shape_type); }
const Type *type_extent_tensor(Context *context, int64_t length) {
    return type_tensor(context, 1, &length, type_index(context), NULL);
}

static bool is_witness(const Type *type) { return type->extension == &witness_type; }
static bool is_value_shape(const Type *type) { return type->extension == &value_shape_type; }
static bool is_size_or_index(const Type *type) { return type_is_size(type) || type_is_index(type); }
static bool is_shape_or_size(const Type *type) { return type_is_shape(type) || type_is_size(type); }
static bool is_shape_or_extents(const Type *type) { return type_is_shape(type) || type_is_extent_tensor(type); }
static bool is_any_shape_or_size(const Type *type) { return is_size_or_index(type) || is_shape_or_extents(type); }
static bool is_index_tensor(const Type *type) { return type->kind == TYPE_TENSOR && type_is_index(type->element); }
static bool is_shaped_or_value_shape(const Type *type) { return type_is_shaped(type) || is_value_shape(type); }
static bool is_numbers_or_value_shape(const Type *type) {
    return is_value_shape(type) || type_is_extent_tensor(type) ||
           (type_is_ranked_tensor(type) && type->rank == 1 && type->element->kind == TYPE_INTEGER);
}

static const TypeConstraint shape = {"shape", type_is_shape, type_shape}, size = {"size", type_is_size, type_size},
                            witness = {"witness", is_witness, type_witness},
                            value_shape = {"value shape", is_value_shape, type_value_shape},
                            size_or_index = {"size or index", is_size_or_index},
                            shape_or_size = {"shape or size", is_shape_or_size},
                            shape_or_extents = {"shape or extent tensor", is_shape_or_extents},
                            any_shape_or_size = {"any shape or size", is_any_shape_or_size},
                            extent_tensor = {"1D tensor of index values", type_is_extent_tensor},
                            index_tensor = {"tensor of index values", is_index_tensor},
                            shaped = {"shaped of any type values", type_is_shaped},
                            shaped_or_value_shape = {"shaped of any type values or value shape",
                                                     is_shaped_or_value_shape},
                            numbers_or_value_shape = {"1D tensor of integer or index values or value shape",
                                                      is_numbers_or_value_shape};

static bool is_extents(const Attribute *value) {
    return value->kind == ATTRIBUTE_DENSE && type_is_index(value->type->element);
}
static bool is_index(const Attribute *value) { return value->kind == ATTRIBUTE_INTEGER && type_is_index(value->type); }
static const Attribute *parse_index(Parser *parser) {
    return parse_attribute_of_type(parser, type_index(parser->context));
}

static const AttributeConstraint extents_property = {"index elements attribute", is_extents},
                                 index_property = {"index attribute", is_index, parse_index,
                                                   print_attribute_without_type};

static const OperationDefinition operations[] = {
#define OP OP_AS_ROW
#include "core/dialects/shape/shape.def"
#undef OP
};

static Operation *materialize_constant(Builder *builder, const Attribute *value, const Type *type) {
    Opcode code = 0;
    if (is_extents(value) && (type_is_shape(type) || type == value->type) && value->type->rank == 1)
        code = SHAPE_CONST_SHAPE;
    if (is_index(value) && type_is_size(type)) code = SHAPE_CONST_SIZE;
    if (boolean_property.accepts(value) && is_witness(type)) code = SHAPE_CONST_WITNESS;
    if (!code) return arith_materialize_constant(builder, value, type);
    return BUILD(builder, code, .results = TYPES(type), .properties = {value});
}

const Dialect shape_dialect = {
    "shape",
    operations,
    COUNT_OF(operations),
    .types = (const ExtensionDefinition *const[]){&shape_type, &size_type, &witness_type, &value_shape_type, NULL},
    .materialize_constant = materialize_constant,
    .verify_attribute = shape_verify_attribute,
    .is_partial = true,
};
