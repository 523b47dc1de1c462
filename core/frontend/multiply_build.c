/* Builds the function that a /multiply request stands for. */
#include <math.h>

#include "core/dialects/arith/arith.h"
#include "core/dialects/builtin/builtin.h"
#include "core/dialects/common/exact_integers.h"
#include "core/dialects/complex/complex.h"
#include "core/dialects/func/func.h"
#include "core/frontend/multiply_steps.h"
#include "core/ir/syntax/printer.h"

typedef struct ProgramBuilder {
    Builder builder;
    const MultiplyProgram *program;
    const Type *computed; /* the program's type */
    Value *value;         /* the result so far */
} ProgramBuilder;

static const Type *element_type(Context *context, const char *name) {
    const ValueTypeRow *row = value_type_row(text_from(name));
    if (row->kind == TYPE_INTEGER) return type_integer(context, row->width);
    const Type *real = type_float(context, row->width == 32 ? FLOAT_F32 : FLOAT_F64);
    return row->kind == TYPE_FLOAT ? real : type_get(context, &(Type){TYPE_COMPLEX, .element = real});
}

static const char *name_in_dialect(NamedOperator named, const Type *element) {
    return named_operator_name(named_operator_ieee(named, element));
}

static const Attribute *operator_attribute(const ProgramBuilder *state, NamedOperator named) {
    return attribute_string_of(state->builder.context, text_from(name_in_dialect(named, state->value->type->element)));
}

static void check_operator(const Builder *builder, NamedOperator named, const Type *element) {
    const char *requirement = named_operator_requirement(named, element);
    if (!requirement) return;
    const char *advice = element->kind == TYPE_COMPLEX ? "these are complex"
                         : type_is_float(element)      ? "use type=i64, with a.type=pattern if only presence counts"
                                                       : "use type=f64";
    context_fail(builder->context, STATUS_INVALID, builder->location, "'%s' needs %s values; %s",
                 named_operator_name(named), requirement, advice);
}

/* Constants. */

/* Of a constant that is a whole number within 64 bits. */
static bool whole_value(const ThenConstant *constant, int64_t *whole) {
    *whole = constant->integer;
    if (constant->kind == CONSTANT_INTEGER) return true;
    if (constant->real != trunc(constant->real) || fabs(constant->real) > 0x1p53) return false;
    *whole = (int64_t)constant->real;
    return true;
}

static bool constant_fits(const ThenConstant *constant, const Type *type) {
    if (constant->kind == CONSTANT_ABSENT || type->kind == TYPE_COMPLEX) return true;
    if (constant->imaginary != 0) return false;
    if (type_is_float(type)) return type->width == 64 || !isfinite(constant->real) || isfinite((float)constant->real);
    int64_t whole, largest = INT64_MAX >> (64 - type->width);
    return whole_value(constant, &whole) && whole <= largest && whole >= -largest - 1;
}

static Value *build_thunk(Builder *builder, const ThenConstant *constant, const Type *type) {
    if (!constant_fits(constant, type))
        context_fail(builder->context, STATUS_INVALID, builder->location,
                     "the constant does not fit in %s; use type=%s", type_string(builder->context, type),
                     constant->imaginary != 0 ? "c128" : "f64");
    /* From the integer where there is one, so that "-0" is the 0 that the normal form writes. */
    double real = constant->kind == CONSTANT_INTEGER ? (double)constant->integer : constant->real;
    if (type->kind == TYPE_COMPLEX)
        return build_complex_constant(builder, type,
                                      complex_attribute(builder->context, type, real, constant->imaginary));
    if (type_is_float(type)) return build_float_constant(builder, type, real);
    int64_t whole;
    whole_value(constant, &whole);
    return build_integer_constant(builder, type, whole);
}

/* Steps. */

static void append(ProgramBuilder *state, OperationState op, const Type *result) {
    op.results = TYPES(result);
    state->value = result_of(builder_create(&state->builder, &op), 0);
}

static void cast_to(ProgramBuilder *state, const Type *element) {
    if (state->value->type->element == element) return;
    append(state, (OperationState){GRAPHBLAS_CAST, .operands = VALUES(state->value)},
           type_with_element(state->builder.context, state->value->type, element));
}

static bool step_suits(const ThenStep *step, const Type *element) {
    return !named_operator_requirement(step->named, element) && constant_fits(&step->constant, element) &&
           (step->constant.kind != CONSTANT_REAL || element->kind != TYPE_INTEGER);
}

/* A comparison, a position or a complex magnitude leaves the program's type. The next step that needs more goes back.
 * Nothing is wider than complex: a cast would drop the imaginary parts. */
static void widen_for(ProgramBuilder *state, const ThenStep *step) {
    const Type *element = state->value->type->element;
    if (element->kind == TYPE_COMPLEX || step_suits(step, element)) return;
    const Type *real = state->computed->kind == TYPE_COMPLEX ? state->computed->element : state->computed;
    if (step_suits(step, real))
        cast_to(state, real);
    else if (step_suits(step, state->computed))
        cast_to(state, state->computed);
}

static void build_apply_or_select(ProgramBuilder *state, const ThenStep *step) {
    Context *context = state->builder.context;
    const Type *type = state->value->type;
    Value *operands[2] = {state->value};
    if (step->constant.kind != CONSTANT_ABSENT)
        operands[1] = build_thunk(&state->builder, &step->constant, type->element);
    OperationState op = {step->kind == THEN_APPLY ? GRAPHBLAS_APPLY : GRAPHBLAS_SELECT,
                         .operands = {operands, operands[1] ? 2 : 1},
                         .properties = {operator_attribute(state, step->named)}};
    const Type *element = type->element;
    if (step->kind == THEN_APPLY) element = named_operator_result(context, step->named, element);
    append(state, op, type_with_element(context, type, element));
    /* The dialect's truth values are i8, in which a later sum would wrap. */
    if (step->kind == THEN_APPLY && named_operator_has_use(step->named, USE_SELECT | USE_SELECT_THUNK))
        cast_to(state, type_integer(context, 64));
}

static void build_top(ProgramBuilder *state, const ThenStep *step) {
    if (state->value->type->element->kind == TYPE_COMPLEX)
        context_fail(state->builder.context, STATUS_INVALID, state->builder.location,
                     "'top' needs real values; these are complex");
    Value *count = build_index_constant(&state->builder, step->constant.integer);
    append(state, (OperationState){GRAPHBLAS_TOP_K, .operands = VALUES(state->value, count)}, state->value->type);
}

static void build_reduction(ProgramBuilder *state, const ThenStep *step) {
    Context *context = state->builder.context;
    const Type *element = named_operator_result(context, step->named, state->value->type->element);
    if (named_operator_has_use(step->named, USE_MONOID)) element = state->value->type->element;
    OperationState op = {GRAPHBLAS_REDUCE_TO_SCALAR, .operands = VALUES(state->value),
                         .properties = {operator_attribute(state, step->named)}};
    if (step->kind != THEN_REDUCE) {
        op.code = GRAPHBLAS_REDUCE_TO_VECTOR;
        op.properties[1] = attribute_i64(context, step->kind == THEN_REDUCE_ROWS);
    }
    append(state, op, step->kind == THEN_REDUCE ? element : graphblas_tensor_type(context, 1, element, false));
}

static void build_step(ProgramBuilder *state, const ThenStep *step) {
    if (step->kind == THEN_TOP) {
        build_top(state, step);
        return;
    }
    widen_for(state, step);
    check_operator(&state->builder, step->named, state->value->type->element);
    if (then_rows[step->kind].is_last)
        build_reduction(state, step);
    else
        build_apply_or_select(state, step);
}

/* The product and the function. */

static Value *build_operand(Builder *builder, Value *argument, bool transposed) {
    if (!transposed) return argument;
    const Type *type =
        graphblas_with_layout(builder->context, argument->type, !graphblas_is_by_columns(argument->type));
    return build_value(builder, GRAPHBLAS_TRANSPOSE, type, VALUES(argument));
}

static void build_product(ProgramBuilder *state, ValueList arguments) {
    Builder *builder = &state->builder;
    Context *context = builder->context;
    const MultiplyProgram *program = state->program;
    check_operator(builder, program->add, state->computed);
    check_operator(builder, program->multiply, state->computed);
    const char *semiring = arena_format(&context->arena, "%s_%s", name_in_dialect(program->add, state->computed),
                                        name_in_dialect(program->multiply, state->computed));
    Value *operands[3] = {0};
    operands[0] = build_operand(builder, arguments.items[0], program->transpose_a);
    operands[1] = build_operand(builder, arguments.items[1], program->transpose_b);
    if (program->has_mask) operands[2] = arguments.items[2];
    append(state,
           (OperationState){GRAPHBLAS_MATRIX_MULTIPLY, .operands = {operands, arguments.count},
                            .properties = {attribute_string_of(context, text_from(semiring)),
                                           program->mask_complement ? attribute_boolean(context, true) : NULL}},
           graphblas_tensor_type(context, 2, state->computed, false));
}

/* The source is the semiring and then the steps, one a line. Returns where each step starts. */
static const size_t *set_source(Context *context, const MultiplyProgram *program, const char *semiring) {
    size_t *offsets = ARENA_ARRAY(&context->arena, size_t, program->step_count);
    char *text = arena_allocate(&context->arena, (program->step_count + 1) * (THEN_STEP_ROOM + 1));
    char *end = stpcpy(stpcpy(text, "semiring="), semiring);
    for (size_t index = 0; index < program->step_count; index++) {
        *end++ = '\n';
        offsets[index] = (size_t)(end - text);
        then_step_format(&program->steps[index], end);
        end += strlen(end);
    }
    context->source = (Source){TEXT(MULTIPLY_ENTRY), text_between(text, end)};
    return offsets;
}

Operation *multiply_program_build(Context *context, const MultiplyProgram *program, const MultiplyOperands *operands) {
    const char *semiring = arena_format(&context->arena, "%s_%s", named_operator_name(program->add),
                                        named_operator_name(program->multiply));
    const size_t *offsets = set_source(context, program, semiring);
    ProgramBuilder state = {
        {context, .location = location_at_offset(0)}, program, element_type(context, program->type)};
    Builder *builder = &state.builder;
    Operation *module = BUILD(builder, BUILTIN_MODULE);
    if (!program->wraps) operation_set_attribute(context, module, EXACT_INTEGERS_ATTRIBUTE, attribute_unit(context));
    builder_add_block(builder, region_of(module, 0), NO_TYPES);

    const Type *types[3] = {graphblas_tensor_type(context, 2, state.computed, operands->a_by_columns),
                            graphblas_tensor_type(context, 2, state.computed, operands->b_by_columns)};
    if (program->has_mask)
        types[2] =
            graphblas_tensor_type(context, 2, element_type(context, operands->mask_type), operands->mask_by_columns);
    TypeList inputs = {types, operands->is_multiplied ? 1 : program->has_mask ? 3 : 2};
    Operation *function = build_function(builder, TEXT(MULTIPLY_ENTRY), inputs, NO_TYPES);

    state.value = function_entry(function)->arguments.items[0];
    if (!operands->is_multiplied) build_product(&state, function_entry(function)->arguments);
    for (size_t index = 0; index < program->step_count; index++) {
        builder->location = location_at_offset(offsets[index]);
        build_step(&state, &program->steps[index]);
    }
    BUILD(builder, FUNC_RETURN, .operands = VALUES(state.value));
    properties_of(function)[FUNCTION_TYPE] =
        attribute_type(context, type_function(context, inputs, TYPES(state.value->type)));
    return module;
}
