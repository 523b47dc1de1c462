#include "core/dialects/scf/scf.h"

#include "core/dialects/scf/patterns.h"
#include "core/dialects/scf/syntax.h"
#include "core/dialects/scf/verify.h"
#include "core/ir/constraints.h"

/* With a larger step, the counter could wrap before it reaches the bound, and the loop never end. */
static bool for_is_speculatable(const Operation *op) { return is_constant_one(operand_of(op, FOR_STEP)); }

size_t index_switch_region_for(const Operation *op, int64_t value) {
    const Attribute *cases = property_of(op, 0);
    for (size_t index = 0; index < cases->count; index++)
        if (attribute_lane_int64(cases, index) == value) return index + 1;
    return 0;
}

const Attribute *parallel_segment_sizes(Context *context, uint32_t dimensions, uint32_t results) {
    int64_t sizes[] = {dimensions, dimensions, dimensions, results};
    return attribute_dense_array(context, type_integer(context, 32), sizes, COUNT_OF(sizes));
}

Operation *build_parallel(Builder *builder, ValueList lower, ValueList upper, ValueList steps, ValueList initial) {
    Context *context = builder->context;
    ValueList groups[] = {lower, upper, steps, initial}, operands = {0};
    for (size_t group = 0; group < COUNT_OF(groups); group++) append_values(context, &operands, groups[group]);
    Operation *loop = BUILD(builder, SCF_PARALLEL, .operands = operands, .results = value_types(context, initial),
                            .properties = {parallel_segment_sizes(context, steps.count, initial.count)});
    Builder inside = *builder;
    builder_add_block(&inside, region_of(loop, 0), value_types(context, steps));
    return loop;
}

Operation *build_reduce(Builder *builder, ValueList values) {
    RegionList regions = {0};
    Builder inside = *builder;
    for (uint32_t index = 0; index < values.count; index++) {
        list_push(&builder->context->arena, &regions, region_create(builder->context));
        builder_add_block(&inside, list_last(&regions), TYPES(values.items[index]->type, values.items[index]->type));
    }
    return BUILD(builder, SCF_REDUCE, .operands = values, .regions = regions);
}

#define STRUCTURED (TRAIT_RECURSIVE_EFFECTS | TRAIT_SINGLE_BLOCK)
#define ANY_RESULTS .results = VALUE_GROUPS({"outputs", .arity = ARITY_VARIADIC})

static const OperationDefinition operations[] = {
#define OP OP_AS_ROW
#include "core/dialects/scf/scf.def"
#undef OP
};

const Dialect scf_dialect = {
    .name = "scf", .operations = operations, .operation_count = COUNT_OF(operations), .is_partial = true};
