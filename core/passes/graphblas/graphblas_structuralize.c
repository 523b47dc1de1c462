/* Replaces each named op, where it stands, by the generic op whose regions spell its operator out. */
#include "core/dialects/arith/arith.h"
#include "core/dialects/graphblas/operators.h"
#include "core/ir/rewrite/rewriter.h"
#include "core/passes/graphblas/graphblas_passes.h"

typedef struct Generic {
    Opcode named, generic;
    uint32_t region_count;
    YieldKind kinds[3];
} Generic;

static const Generic generics[] = {
    {GRAPHBLAS_MATRIX_MULTIPLY, GRAPHBLAS_MATRIX_MULTIPLY_GENERIC, 3, {YIELD_ADD_IDENTITY, YIELD_ADD, YIELD_MULT}},
    {GRAPHBLAS_APPLY, GRAPHBLAS_APPLY_GENERIC, 1, {YIELD_TRANSFORM_OUT}},
    {GRAPHBLAS_SELECT, GRAPHBLAS_SELECT_GENERIC, 1, {YIELD_SELECT_OUT}},
    {GRAPHBLAS_UNION, GRAPHBLAS_UNION_GENERIC, 1, {YIELD_MULT}},
    {GRAPHBLAS_INTERSECT, GRAPHBLAS_INTERSECT_GENERIC, 1, {YIELD_MULT}},
    {GRAPHBLAS_UPDATE, GRAPHBLAS_UPDATE_GENERIC, 1, {YIELD_ACCUMULATE}},
    {GRAPHBLAS_REDUCE_TO_VECTOR, GRAPHBLAS_REDUCE_TO_VECTOR_GENERIC, 2, {YIELD_AGG_IDENTITY, YIELD_AGG}},
    {GRAPHBLAS_REDUCE_TO_SCALAR, GRAPHBLAS_REDUCE_TO_SCALAR_GENERIC, 2, {YIELD_AGG_IDENTITY, YIELD_AGG}},
};

static const Generic *generic_for(const Operation *op) {
    for (size_t index = 0; index < COUNT_OF(generics); index++)
        if (generics[index].named == op->code) return &generics[index];
    return NULL;
}

static bool expands(Context *context, const Operation *op, const Generic *generic) {
    for (uint32_t index = 0; index < generic->region_count; index++) {
        YieldKind kind = generic->kinds[index];
        NamedOperator named = graphblas_function(context, op, kind).named;
        if (!named_operator_expands(named, graphblas_input(op)->type->element)) return false;
        /* `first` has no identity to fold from. */
        if (kind == YIELD_AGG && !named_operator_has_use(named, USE_MONOID)) return false;
        /* These two fold from NaN but give an infinity for no entries, which regions cannot say. */
        bool is_fold = kind == YIELD_AGG || kind == YIELD_ADD;
        if (is_fold && (named == NAMED_FMIN || named == NAMED_FMAX) && type_is_float(result_type(op, 0))) return false;
    }
    return true;
}

static const Attribute *flag_attribute(Context *context, const Operation *op, const char *name) {
    return attribute_boolean(context, graphblas_flag(op, name));
}

static Value *build_masked(Builder *builder, Value *input, Value *mask, const Attribute *complement) {
    return result_of(BUILD(builder, GRAPHBLAS_SELECT_MASK, .operands = VALUES(input, mask),
                           .results = TYPES(input->type), .properties = {complement}),
                     0);
}

/* The generic ops take no thunk, and the element-wise ones no mask: that is applied to their operands first. */
static ValueList generic_operands(Builder *builder, const Operation *op) {
    Context *context = builder->context;
    ValueList operands = operand_list(context, op, all_operands(op));
    Value *mask = graphblas_mask(op);
    if (graphblas_thunk(op)) {
        operands.items[0] = graphblas_input(op);
        operands.count = 1;
    } else if (mask && (op->code == GRAPHBLAS_UNION || op->code == GRAPHBLAS_INTERSECT)) {
        operands.count = 2;
        for (uint32_t index = 0; index < 2; index++)
            operands.items[index] =
                build_masked(builder, operands.items[index], mask, flag_attribute(context, op, "mask_complement"));
    }
    return operands;
}

static void replace_by_generic(Builder *builder, Operation *op, const Generic *generic, ValueList operands) {
    Context *context = builder->context;
    Region *regions[COUNT_OF(generic->kinds)];
    for (uint32_t index = 0; index < generic->region_count; index++)
        regions[index] = graphblas_expand(context, op, generic->kinds[index]);
    Operation *replacement = BUILD(builder, generic->generic, .operands = operands,
                                   .results = result_types(context, op), .regions = {regions, generic->region_count});
    for (uint32_t index = 0; index < replacement->property_count; index++) {
        const char *name = replacement->definition->properties[index].name;
        const Attribute *written = operation_attribute(op, name);
        properties_of(replacement)[index] = written ? written : attribute_boolean(context, false);
    }
    rewriter_replace_with_operation(builder, op, replacement);
}

static void structuralize(Builder *builder, Operation *op, const Generic *generic) {
    NamedOperator named = graphblas_function(builder->context, op, generic->kinds[0]).named;
    if (named == NAMED_IDENTITY && graphblas_returns_input(op)) {
        rewriter_replace(builder, op, graphblas_input(op));
    } else if (named == NAMED_COUNT && op->code == GRAPHBLAS_REDUCE_TO_SCALAR) {
        Value *count =
            build_value(builder, GRAPHBLAS_NUM_VALS, type_index(builder->context), VALUES(operand_of(op, 0)));
        rewriter_replace(builder, op, build_value(builder, ARITH_INDEX_CAST, result_type(op, 0), VALUES(count)));
    } else if (expands(builder->context, op, generic)) {
        ValueList operands = generic_operands(builder, op);
        bool is_second = named == NAMED_SECOND;
        if (op->code == GRAPHBLAS_INTERSECT && (named == NAMED_FIRST || is_second) &&
            result_type(op, 0) == operand_type(op, 0))
            rewriter_replace(builder, op,
                             build_masked(builder, operands.items[is_second], operands.items[!is_second], NULL));
        else
            replace_by_generic(builder, op, generic, operands);
    }
}

static void run(Context *context, Operation *root, UNUSED const Pass *pass) {
    for (Operation *op = walk_next(root, root), *next; op; op = next) {
        context_step(context);
        next = walk_next(op, root);
        const Generic *generic = generic_for(op);
        if (generic && !is_in_fused_body(op))
            structuralize(&(Builder){context, op->block, op, op->location}, op, generic);
    }
    graphblas_tidy(context, root);
}

const PassDefinition graphblas_structuralize_pass = {"graphblas-structuralize",
                                                     "Replace named graphblas ops by generic ones with regions",
                                                     .run = run, .only_for = ONLY_FOR_GRAPHBLAS};
