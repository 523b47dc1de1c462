#include "core/dialects/scf/verify.h"

#include "core/dialects/scf/scf.h"
#include "core/ir/syntax/printer.h"
#include "core/ir/verify/verifier.h"

static void require_block(Context *context, const Operation *op, uint32_t region, const char *name) {
    if (!body_of(op, region))
        operation_error(context, op, "region #%u ('%s') failed to verify constraint: region with 1 blocks", region,
                        name);
    if (!body_of(op, region)->last) operation_error(context, op, "expects a non-empty block");
}

static void require_no_arguments(Context *context, const Operation *op) {
    for (uint32_t region = 0; region < op->region_count; region++)
        if (body_of(op, region) && body_of(op, region)->arguments.count)
            operation_error(context, op, "region #%u should have no arguments", region);
}

static void require_terminator(Context *context, const Operation *op, size_t region, Opcode code, const char *message) {
    if (terminator_of(op, region)->code == code) return;
    operation_report_error(context, op, "%s", message);
    context_end_with_note(context, terminator_of(op, region)->location, "terminator here");
}

void verify_edge(Context *context, const Operation *op, const Operation *source, uint32_t first, const Block *target) {
    uint32_t skipped = op->code == SCF_FOR; /* its counter is passed by nobody */
    uint32_t count = source->operand_count - first,
             wanted = target ? target->arguments.count - skipped : op->result_count;
    const char *mismatch = NULL;
    if (count != wanted)
        mismatch =
            arena_format(&context->arena, "region branch point has %u operands, but region successor needs %u inputs",
                         count, wanted);
    for (uint32_t index = 0; index < count && !mismatch; index++) {
        const Type *given = operand_type(source, first + index);
        const Type *needed = target ? argument_of(target, skipped + index)->type : result_type(op, index);
        if (given != needed)
            mismatch = arena_format(&context->arena,
                                    "successor operand type #%u '%s' should match successor input type #%u '%s'", index,
                                    type_string(context, given), index, type_string(context, needed));
    }
    if (!mismatch) return;
    const char *from = source == op ? "parent" : arena_format(&context->arena, "Operation %s", operation_name(source));
    const char *to =
        target ? arena_format(&context->arena, "Region #%td", target->region - region_of(op, 0)) : "parent";
    operation_report_error(context, op, "along control flow edge from %s to %s: %s", from, to, mismatch);
    context_end_with_note(context, source->location, "region branch point");
}

void verify_yields(Context *context, const Operation *op) {
    for (size_t region = 0; region < op->region_count; region++)
        FOR_EACH_BLOCK (block, region_of(op, region))
            if (block->last && block->last->code == SCF_YIELD) verify_edge(context, op, block->last, 0, NULL);
}

void verify_for(Context *context, const Operation *op) {
    require_block(context, op, 0, "region");
    const Type *counter = operand_type(op, FOR_LOWER);
    if (operand_type(op, FOR_UPPER) != counter || operand_type(op, FOR_STEP) != counter)
        operation_error(context, op, "failed to verify that all of {lowerBound, upperBound, step} have same type");
    if (op->operand_count - FOR_FIRST_INITIAL != op->result_count)
        operation_error(context, op, "mismatch in number of loop-carried values and defined values");
}

static void require_carried_type(Context *context, const Operation *op, uint32_t index, const char *name,
                                 const Type *type) {
    const Type *carried = for_carried(op, index)->type;
    if (type != carried)
        operation_error(context, op, "%u-th region iter_arg and %u-th %s have different type: '%s' != '%s'", index,
                        index, name, type_string(context, carried), type_string(context, type));
}

void verify_for_regions(Context *context, const Operation *op) {
    const Block *body = body_of(op, 0);
    const Operation *yield = body->last;
    require_terminator(context, op, 0, SCF_YIELD, "expects regions to end with 'scf.yield'");
    if (body->arguments.count == 0 || for_induction_variable(op)->type != operand_type(op, FOR_LOWER))
        operation_error(context, op, "expected induction variable to be same type as bounds and step");
    uint32_t carried = body->arguments.count - 1;
    if (op->result_count != carried)
        operation_error(context, op, "different number of inits and region iter_args: %u != %u", op->result_count,
                        carried);
    if (yield->operand_count == 0) verify_edge(context, op, yield, 0, body);
    if (yield->operand_count != carried)
        operation_error(context, op, "different number of region iter_args and yielded values: %u != %u", carried,
                        yield->operand_count);
    for (uint32_t index = 0; index < carried; index++) {
        const Type *initial = for_initial(op, index)->type;
        if (initial != for_carried(op, index)->type)
            operation_error(context, op, "%u-th init and %u-th region iter_arg have different type: '%s' != '%s'",
                            index, index, type_string(context, initial),
                            type_string(context, for_carried(op, index)->type));
        require_carried_type(context, op, index, "yielded value", operand_type(yield, index));
        require_carried_type(context, op, index, "loop result", result_type(op, index));
    }
}

void verify_if(Context *context, const Operation *op) {
    require_block(context, op, IF_THEN, "thenRegion");
    require_no_arguments(context, op);
    if (op->result_count && !body_of(op, IF_ELSE))
        operation_error(context, op, "must have an else block if defining values");
}

void verify_while(Context *context, const Operation *op) {
    require_block(context, op, WHILE_BEFORE, "before");
    require_block(context, op, WHILE_AFTER, "after");
    require_terminator(context, op, WHILE_BEFORE, SCF_CONDITION,
                       "expects the 'before' region to terminate with 'scf.condition'");
    require_terminator(context, op, WHILE_AFTER, SCF_YIELD, "expects the 'after' region to terminate with 'scf.yield'");
}

void verify_while_regions(Context *context, const Operation *op) {
    verify_edge(context, op, op, 0, body_of(op, WHILE_BEFORE));
    verify_edge(context, op, terminator_of(op, WHILE_BEFORE), 1, NULL);
    verify_edge(context, op, terminator_of(op, WHILE_BEFORE), 1, body_of(op, WHILE_AFTER));
    verify_edge(context, op, terminator_of(op, WHILE_AFTER), 0, body_of(op, WHILE_BEFORE));
}

void verify_execute_region(Context *context, const Operation *op) {
    if (!body_of(op, 0)) operation_error(context, op, "region needs to have at least one block");
    if (body_of(op, 0)->arguments.count) operation_error(context, op, "region cannot have any arguments");
}

static void verify_distinct_cases(Context *context, const Operation *op, const Attribute *cases) {
    Map seen = {0};
    for (size_t index = 0; index < cases->count; index++) {
        int64_t value = attribute_lane_int64(cases, index);
        const Attribute *key = attribute_i64(context, value);
        if (map_get(&seen, key)) operation_error(context, op, "has duplicate case value: %lld", (long long)value);
        map_put(&context->arena, &seen, key, key);
    }
    map_release(&context->arena, &seen);
}

static const char *case_name(Context *context, uint32_t region) {
    return region ? arena_format(&context->arena, "case region #%u", region - 1) : "default region";
}

static void verify_case_yield(Context *context, const Operation *op, uint32_t region) {
    const Operation *yield = terminator_of(op, region);
    if (yield->code != SCF_YIELD)
        operation_error(context, op, "expected region to end with scf.yield, but got %s", operation_name(yield));
    if (yield->operand_count != op->result_count) {
        operation_report_error(context, op, "expected each region to return %u values, but %s returns %u",
                               op->result_count, case_name(context, region), yield->operand_count);
        context_end_with_note(context, yield->location, "see yield operation here");
    }
    for (uint32_t index = 0; index < op->result_count; index++) {
        if (operand_type(yield, index) == result_type(op, index)) continue;
        operation_report_error(context, op, "expected result #%u of each region to be '%s'", index,
                               type_string(context, result_type(op, index)));
        context_end_with_note(context, yield->location, "%s returns '%s' here", case_name(context, region),
                              type_string(context, operand_type(yield, index)));
    }
}

void verify_index_switch(Context *context, const Operation *op) {
    const Attribute *cases = property_of(op, 0);
    if (op->region_count == 0) operation_error(context, op, "expected 1 or more regions");
    for (uint32_t region = 0; region < op->region_count; region++)
        require_block(context, op, region, region ? "caseRegions" : "defaultRegion");
    require_no_arguments(context, op);
    if (cases->count != op->region_count - 1U)
        operation_error(context, op, "has %u case regions but %zu case values", op->region_count - 1U, cases->count);
    verify_distinct_cases(context, op, cases);
    for (uint32_t region = 0; region < op->region_count; region++) verify_case_yield(context, op, region);
}

static void verify_parallel_dimensions(Context *context, const Operation *op) {
    const Block *body = body_of(op, 0);
    uint32_t dimensions = operand_group(op, PARALLEL_STEP).count;
    if (dimensions == 0)
        operation_error(context, op, "needs at least one tuple element for lowerBound, upperBound and step");
    uint32_t lower = operand_group(op, PARALLEL_LOWER).count, upper = operand_group(op, PARALLEL_UPPER).count;
    if (lower != dimensions || upper != dimensions) {
        /* Upstream passes over spare bounds. Where one is missing, it reads past the operands. */
        if (context->stops_at_gap && MINIMUM(lower, upper) >= dimensions)
            context_note_gap(context, (Gap){GAP_OPERATION, operation_name(op)});
        operation_error(context, op, "expects as many lower and upper bounds as steps: %u", dimensions);
    }
    for (uint32_t index = 0; index < dimensions; index++) {
        const Attribute *step = value_constant(parallel_operand(op, PARALLEL_STEP, index));
        if (attribute_is(step, ATTRIBUTE_INTEGER) && attribute_int64(step) <= 0)
            operation_error(context, op, "constant step operand must be positive");
    }
    if (body->arguments.count != dimensions)
        operation_error(context, op, "expects the same number of induction variables: %u as bound and step values: %u",
                        body->arguments.count, dimensions);
    for (uint32_t index = 0; index < dimensions; index++)
        if (!type_is_index(argument_of(body, index)->type))
            operation_error(context, op, "expects arguments for the induction variable to be of index type");
}

void verify_parallel(Context *context, const Operation *op) {
    require_block(context, op, 0, "region");
    verify_parallel_dimensions(context, op);
    require_terminator(context, op, 0, SCF_REDUCE, "expects body to terminate with 'scf.reduce'");
    const Operation *reduce = terminator_of(op, 0);
    Range initial = operand_group(op, PARALLEL_INITIAL);
    if (op->result_count != reduce->region_count)
        operation_error(context, op, "expects number of results: %u to be the same as number of reductions: %u",
                        op->result_count, reduce->region_count);
    if (op->result_count != initial.count)
        operation_error(context, op, "expects number of results: %u to be the same as number of initial values: %u",
                        op->result_count, initial.count);
    if (reduce->operand_count != op->result_count) return; /* the reduction's own error */
    for (uint32_t index = 0; index < op->result_count; index++) {
        const Type *type = result_type(op, index);
        if (operand_type(reduce, index) != type)
            operation_error(
                context, reduce,
                "expects type of %u-th reduction operand: '%s' to be the same as the %u-th result type: '%s'", index,
                type_string(context, operand_type(reduce, index)), index, type_string(context, type));
        if (operand_type(op, initial.start + index) != type)
            operation_error(context, op, "expects the %u-th initial value to have the type of its result: '%s'", index,
                            type_string(context, type));
    }
}

void verify_reduce(Context *context, const Operation *op) {
    for (uint32_t region = 0; region < op->region_count; region++) require_block(context, op, region, "reductions");
}

void verify_reduce_regions(Context *context, const Operation *op) {
    if (op->region_count != op->operand_count)
        operation_error(context, op,
                        "expects number of reduction regions: %u to be the same as number of reduction operands: %u",
                        op->region_count, op->operand_count);
    for (uint32_t index = 0; index < op->operand_count; index++) {
        const Block *body = body_of(op, index);
        const Type *type = operand_type(op, index);
        if (body->arguments.count != 2 || argument_of(body, 0)->type != type || argument_of(body, 1)->type != type)
            operation_error(context, op, "expected two block arguments with type '%s' in the %u-th reduction region",
                            type_string(context, type), index);
        if (body->last->code != SCF_REDUCE_RETURN)
            operation_error(context, op, "reduction bodies must be terminated with an 'scf.reduce.return' op");
    }
}

void verify_reduce_return(Context *context, const Operation *op) {
    if (op->block->arguments.count == 0) return; /* the reduction's own error */
    const Type *type = argument_of(op->block, 0)->type;
    if (operand_type(op, 0) != type)
        operation_error(context, op, "must have type '%s' (the type of the reduction inputs)",
                        type_string(context, type));
}
