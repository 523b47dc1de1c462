#include "core/dialects/arith/hooks.h"
#include "core/dialects/ub/ub.h"

Value *build_constant(Builder *builder, const Attribute *value) {
    return result_of(BUILD(builder, ARITH_CONSTANT, .results = TYPES(value->type), .properties = {value}), 0);
}

Value *build_integer_constant(Builder *builder, const Type *type, int64_t value) {
    return build_constant(builder, constant_integer(builder->context, type, value));
}

Value *build_float_constant(Builder *builder, const Type *type, double value) {
    Integer bits = float_from_double(&builder->context->arena, type_lane(type)->float_kind, value);
    return build_constant(builder, attribute_splat(builder->context, type, bits));
}

Value *build_index_constant(Builder *builder, int64_t value) {
    return build_integer_constant(builder, type_index(builder->context), value);
}

Value *build_boolean_constant(Builder *builder, bool value) {
    return build_constant(builder, attribute_boolean(builder->context, value));
}

Value *build_binary(Builder *builder, Opcode code, Value *left, Value *right) {
    return build_value(builder, code, left->type, VALUES(left, right));
}

static Value *build_comparison(Builder *builder, Opcode code, int64_t predicate, Value *left, Value *right) {
    Operation *op = BUILD(builder, code, .operands = VALUES(left, right),
                          .results = TYPES(type_boolean_like(builder->context, left->type)),
                          .properties = {attribute_i64(builder->context, predicate)});
    return result_of(op, 0);
}

Value *build_cmpi(Builder *builder, IntegerPredicate predicate, Value *left, Value *right) {
    return build_comparison(builder, ARITH_CMPI, predicate, left, right);
}

Value *build_cmpf(Builder *builder, FloatPredicate predicate, Value *left, Value *right) {
    return build_comparison(builder, ARITH_CMPF, predicate, left, right);
}

Value *build_select(Builder *builder, Value *condition, Value *if_true, Value *if_false) {
    return build_value(builder, ARITH_SELECT, if_true->type, VALUES(condition, if_true, if_false));
}

Operation *arith_materialize_constant(Builder *builder, const Attribute *value, const Type *type) {
    if (!arith_constant_can_hold(value, type)) return ub_materialize_constant(builder, value, type);
    return value_definition(build_constant(builder, value));
}
