#include "core/dialects/builtin/builtin.h"

#include "core/ir/attributes.h"
#include "core/ir/constraints.h"
#include "core/ir/verify/verifier.h"

static void verify_module(Context *context, const Operation *op) {
    if (!body_of(op, 0))
        operation_error(context, op, "region #0 ('bodyRegion') failed to verify constraint: region with 1 blocks");
    if (body_of(op, 0)->arguments.count) operation_error(context, op, "region should have no arguments");
    for (size_t index = 0; index < dictionary_count(op->attributes); index++) {
        Text name = dictionary_name(op->attributes, index);
        if (!memchr(name.data, '.', name.length))
            operation_error(context, op, "can only contain attributes with dialect-prefixed names, found: '%.*s'",
                            TEXT_ARGUMENTS(name));
    }
}

static void verify_conversion_cast(Context *context, const Operation *op) {
    if (op->result_count == 0) operation_error(context, op, "expected at least one result for cast operation");
}

static bool takes_result_types_of(const Operation *consumer, const Operation *producer) {
    if (consumer->operand_count != producer->result_count) return false;
    for (uint32_t index = 0; index < consumer->operand_count; index++)
        if (operand_type(consumer, index) != result_type(producer, index)) return false;
    return true;
}

/* A cast to the same types, or one that undoes the cast before it, is its first inputs. */
static FoldOutcome fold_conversion_cast(Fold *fold) {
    const Operation *op = fold->op, *source = op;
    if (!takes_result_types_of(op, op)) {
        source = op->operand_count ? defined_by(operand_of(op, 0), BUILTIN_UNREALIZED_CONVERSION_CAST) : NULL;
        if (!source || source->result_count != op->operand_count || !takes_result_types_of(source, op))
            return FOLD_NOTHING;
        for (uint32_t index = 0; index < op->operand_count; index++)
            if (operand_of(op, index) != result_of(source, index)) return FOLD_NOTHING;
    }
    for (uint32_t index = 0; index < op->result_count; index++)
        fold->results[index] = (Folded){.value = operand_of(source, index)};
    return FOLD_REPLACED;
}

static const OperationDefinition operations[] = {
#define OP OP_AS_ROW
#include "core/dialects/builtin/builtin.def"
#undef OP
};

const Dialect builtin_dialect = {.name = "builtin", .operations = operations, .operation_count = COUNT_OF(operations)};
