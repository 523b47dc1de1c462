/* From a named operator to the region that computes it. */
#include "core/dialects/arith/arith.h"
#include "core/dialects/complex/complex.h"
#include "core/dialects/graphblas/formulas.h"

typedef struct Expansion {
    Builder builder;
    RoleSignature signature;
    Value *terms[TERM_FIRST_STEP + MAX_FORMULA_STEPS];
} Expansion;

static Value *build_term_constant(Builder *builder, Term term, const Type *type) {
    const Attribute *value = term_constant(builder->context, term, type);
    return type->kind == TYPE_COMPLEX ? build_complex_constant(builder, type, value) : build_constant(builder, value);
}

static Value *term_value(Expansion *expansion, Term term) {
    if (!expansion->terms[term])
        expansion->terms[term] = build_term_constant(&expansion->builder, term, expansion->signature.element);
    return expansion->terms[term];
}

static Value *build_step(Expansion *expansion, const FormulaStep *step) {
    Builder *builder = &expansion->builder;
    const Type *element = expansion->signature.element;
    Value *values[3] = {0};
    ValueList operands = {values};
    for (; operands.count < 3 && step->operands[operands.count]; operands.count++)
        values[operands.count] = term_value(expansion, step->operands[operands.count]);
    switch (step->code) {
    case ARITH_CMPI: return build_cmpi(builder, step->predicate, values[0], values[1]);
    case ARITH_CMPF: return build_cmpf(builder, step->predicate, values[0], values[1]);
    case ARITH_EXTSI: return type_is_boolean(element) ? values[0] : build_value(builder, step->code, element, operands);
    case COMPLEX_CREATE:
        return build_value(builder, step->code, type_get(builder->context, &(Type){TYPE_COMPLEX, .element = element}),
                           operands);
    case COMPLEX_ABS: return build_value(builder, step->code, values[0]->type->element, operands);
    case COMPLEX_EQ:
    case COMPLEX_NEQ: return build_value(builder, step->code, type_boolean(builder->context), operands);
    default: return build_value(builder, step->code, list_last(&operands)->type, operands);
    }
}

static Value *build_position(Builder *builder, Value *position, const Type *type) {
    Value *number = build_value(builder, ARITH_INDEX_CAST, position_carrier(builder->context, type), VALUES(position));
    if (type->kind == TYPE_INTEGER) return number;
    if (type->kind == TYPE_FLOAT) return build_value(builder, ARITH_SITOFP, type, VALUES(number));
    Value *real = build_value(builder, ARITH_SITOFP, type->element, VALUES(number));
    return build_value(builder, COMPLEX_CREATE, type, VALUES(real, build_float_constant(builder, type->element, 0)));
}

/* Gives a truth or a position the type that the region yields. */
static Value *build_result(Builder *builder, Value *value, const Type *type) {
    if (value->type == type) return value;
    if (type_is_index(value->type)) return build_position(builder, value, type);
    Value *one = build_term_constant(builder, TERM_ONE, type);
    return build_select(builder, value, one, build_term_constant(builder, TERM_ZERO, type));
}

/* How many of row, column and inner position the block must take. */
static uint32_t positions_needed(NamedOperator named) {
    if (named == NAMED_OVERLAPI) return 3;
    return operator_rows[named].gives == GIVES_POSITION || named == NAMED_TRIL || named == NAMED_TRIU ? 2 : 0;
}

static void add_arguments(Expansion *expansion, uint32_t positions) {
    Builder *builder = &expansion->builder;
    Context *context = builder->context;
    for (uint32_t index = 0; index < expansion->signature.values; index++)
        expansion->terms[TERM_A + index] =
            block_add_argument(context, builder->block, expansion->signature.element, builder->location);
    for (uint32_t index = 0; index < positions; index++)
        expansion->terms[TERM_ROW + index] =
            block_add_argument(context, builder->block, type_index(context), builder->location);
}

static Value *build_operator(Expansion *expansion, NamedOperator named, KnownFunction function) {
    add_arguments(expansion, positions_needed(named));
    if (function.thunk) {
        expansion->terms[TERM_B] = function.thunk_is_first ? expansion->terms[TERM_A] : function.thunk;
        if (function.thunk_is_first) expansion->terms[TERM_A] = function.thunk;
    }
    const Formula *formula = operator_formula(named, expansion->signature.element);
    Term result = formula_result(formula);
    for (Term term = TERM_FIRST_STEP; term <= result; term++)
        expansion->terms[term] = build_step(expansion, &formula->steps[term - TERM_FIRST_STEP]);
    return build_result(&expansion->builder, term_value(expansion, result), expansion->signature.result);
}

Region *graphblas_expand(Context *context, const Operation *op, YieldKind kind) {
    Expansion expansion = {{.context = context, .location = op->location}, graphblas_signature(context, op, kind)};
    Region *region = region_create(context);
    builder_add_block(&expansion.builder, region, NO_TYPES);
    NamedOperator named = written_operator(op, kind);
    Value *result = expansion.signature.values == 0
                        ? term_value(&expansion, operator_rows[named].identity)
                        : build_operator(&expansion, named, graphblas_function(context, op, kind));
    BUILD(&expansion.builder, GRAPHBLAS_YIELD, .operands = VALUES(result),
          .properties = {attribute_i64(context, kind)});
    return region;
}
