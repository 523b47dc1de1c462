/* Control flow without recursion: a loop keeps its state in the slots of its own arguments and results, and a
 * terminator asks its parent what comes next. */
#include <inttypes.h>

#include "core/dialects/builtin/builtin.h"
#include "core/dialects/cf/cf.h"
#include "core/dialects/func/func.h"
#include "core/dialects/graphblas/graphblas.h"
#include "core/dialects/scf/scf.h"
#include "core/dialects/spirv/spirv.h"
#include "core/dialects/tensor/tensor.h"
#include "core/dialects/ub/ub.h"
#include "core/execute/constants.h"
#include "core/execute/ops/operations.h"
#include "core/ir/analysis/control_flow.h"

static void pass_operands(Machine *machine, const Operation *op, Range range) {
    for (uint32_t index = 0; index < range.count; index++)
        machine_pass(machine, operand_datum(machine, op, range.start + index));
}

static Range operands_from(const Operation *op, uint32_t first) { return (Range){first, op->operand_count - first}; }

static void leave_block(Machine *machine, const Operation *terminator, Range passed) {
    pass_operands(machine, terminator, passed);
    machine_finish(machine, terminator);
}

static void receive_results(Machine *machine, const Operation *op) {
    for (uint32_t index = 0; index < machine->passing.count; index++)
        machine_receive(machine, result_of(op, index), index);
    machine->passing.count = 0;
}

static Operation *give_results(Machine *machine, const Operation *op) {
    receive_results(machine, op);
    return machine_finish(machine, op);
}

static Operation *branch(Machine *machine, const Operation *op, uint32_t successor) {
    leave_block(machine, op, successor_operands(op, successor));
    return machine_enter_block(machine, successor_of(op, successor));
}

static Operation *branch_by_value(Machine *machine, const Operation *op) {
    ScalarLane flag = scalar_lane(operand_datum(machine, op, 0), operand_type(op, 0), 0);
    if (flag.poison) machine_fail_poison(machine, flag.poison);
    return branch(machine, op, switch_successor_for(machine->context, op, flag.bits));
}

/* Calls. */

enum { MAX_RUNTIME_VALUES = 5 };

static Operation *call_declaration(Machine *machine, const Operation *call, const Operation *function, Range passed) {
    if (passed.count > MAX_RUNTIME_VALUES || call->result_count > 1)
        machine_fail_unsupported(machine, "@%s has no body", function_name(function).data);
    Datum arguments[MAX_RUNTIME_VALUES], result;
    for (uint32_t index = 0; index < passed.count; index++)
        arguments[index] = operand_datum(machine, call, passed.start + index);
    call_runtime(machine, function, arguments, &result);
    if (call->result_count) set_result(machine, call, result);
    return machine_finish(machine, call);
}

static Operation *call_function(Machine *machine, Operation *call, const Operation *function, Range passed) {
    if (!function || function->code != FUNC_FUNC) refuse_operation(machine, call);
    if (!function_entry(function)) return call_declaration(machine, call, function, passed);
    pass_operands(machine, call, passed);
    machine_give_up_operands(machine, call);
    machine_push_frame(machine, function, call);
    return machine_enter_block(machine, function_entry(function));
}

static const Operation *callee_of(Machine *machine, const Operation *call) {
    Operation *function = map_get(&machine->callees, call);
    if (function) return function;
    function = symbol_resolve(&machine->symbols, call, call_callee(call));
    map_put(&machine->context->arena, &machine->callees, call, function);
    return function;
}

static Operation *call_indirectly(Machine *machine, Operation *call) {
    return call_function(machine, call, datum_function(machine, operand_datum(machine, call, 0)),
                         operands_from(call, 1));
}

static Operation *return_from_function(Machine *machine, const Operation *op) {
    pass_operands(machine, op, all_operands(op));
    Operation *call = machine_pop_frame(machine);
    return call ? give_results(machine, call) : NULL;
}

/* SPIR-V's returns are not verified against a func.func. */
static Operation *return_from_shader(Machine *machine, const Operation *op) {
    const Operation *function = operation_parent(op);
    if (function->code != FUNC_FUNC) refuse_operation(machine, op);
    TypeList results = function_type(function)->results;
    if (results.count != op->operand_count || (results.count && results.items[0] != operand_type(op, 0)))
        machine_fail(machine, "this does not match the function's result types");
    return return_from_function(machine, op);
}

static Operation *end_graphblas_region(Machine *machine, const Operation *yield) {
    if (opcode_dialect(operation_parent(yield)->code) != DIALECT_GRAPHBLAS) refuse_operation(machine, yield);
    leave_block(machine, yield, (Range){0, 1});
    return NULL;
}

/* Loops. */

/* Bounds are compared as unsigned numbers: a signed one has its sign bit flipped. */
typedef struct Bounds {
    uint64_t lower, upper, step, flip;
} Bounds;

static Bounds read_bounds(Machine *machine, const Value *lower, const Value *upper, const Value *step,
                          bool is_unsigned) {
    Bounds bounds = {.flip = is_unsigned ? 0 : ~(width_mask(step->type->width) >> 1) & width_mask(step->type->width)};
    bounds.lower = datum_bits(machine, machine_get(machine, lower));
    bounds.upper = datum_bits(machine, machine_get(machine, upper)) ^ bounds.flip;
    bounds.step = datum_bits(machine, machine_get(machine, step));
    if (bounds.step == 0 || (bounds.step & bounds.flip))
        machine_fail(machine, "a loop's step must be positive, but is %" PRId64,
                     sign_extend(bounds.step, step->type->width));
    return bounds;
}

static bool bounds_are_empty(Bounds bounds) { return (bounds.lower ^ bounds.flip) >= bounds.upper; }

/* False once the next value would reach the upper bound; it never wraps. */
static bool step_within(Bounds bounds, uint64_t *position) {
    uint64_t ordered = *position ^ bounds.flip;
    *position = (ordered + bounds.step) ^ bounds.flip;
    return bounds.upper - ordered > bounds.step;
}

static Bounds for_bounds(Machine *machine, const Operation *loop) {
    return read_bounds(machine, operand_of(loop, FOR_LOWER), operand_of(loop, FOR_UPPER), operand_of(loop, FOR_STEP),
                       for_is_unsigned(loop));
}

static Operation *start_for(Machine *machine, const Operation *loop) {
    Bounds bounds = for_bounds(machine, loop);
    if (!bounds_are_empty(bounds)) machine_pass(machine, datum_of_bits(bounds.lower));
    pass_operands(machine, loop, operands_from(loop, FOR_FIRST_INITIAL));
    machine_give_up_operands(machine, loop);
    return bounds_are_empty(bounds) ? give_results(machine, loop) : machine_enter_block(machine, body_of(loop, 0));
}

static Operation *continue_for(Machine *machine, const Operation *loop, const Operation *yield) {
    uint64_t position = machine_get(machine, for_induction_variable(loop)).bits;
    bool repeats = step_within(for_bounds(machine, loop), &position);
    if (repeats) machine_pass(machine, datum_of_bits(position));
    leave_block(machine, yield, all_operands(yield));
    return repeats ? machine_enter_block(machine, body_of(loop, 0)) : give_results(machine, loop);
}

static Operation *yield_to_parent(Machine *machine, const Operation *yield) {
    const Operation *parent = operation_parent(yield);
    if (parent->code == SCF_FOR) return continue_for(machine, parent, yield);
    leave_block(machine, yield, all_operands(yield));
    return parent->code == SCF_WHILE ? machine_enter_block(machine, body_of(parent, WHILE_BEFORE))
                                     : give_results(machine, parent);
}

static Operation *test_condition(Machine *machine, const Operation *condition) {
    const Operation *loop = operation_parent(condition);
    bool repeats = operand_bits(machine, condition, 0);
    leave_block(machine, condition, operands_from(condition, 1));
    return repeats ? machine_enter_block(machine, body_of(loop, WHILE_AFTER)) : give_results(machine, loop);
}

static Operation *enter_region(Machine *machine, const Operation *op, size_t region) {
    return body_of(op, region) ? body_of(op, region)->first : machine_finish(machine, op);
}

/* A parallel loop runs in order, last dimension fastest, and folds into its results as it goes. */

static Bounds parallel_bounds(Machine *machine, const Operation *loop, uint32_t dimension) {
    return read_bounds(machine, parallel_operand(loop, PARALLEL_LOWER, dimension),
                       parallel_operand(loop, PARALLEL_UPPER, dimension),
                       parallel_operand(loop, PARALLEL_STEP, dimension), false);
}

static Operation *start_parallel(Machine *machine, const Operation *loop) {
    pass_operands(machine, loop, operand_group(loop, PARALLEL_INITIAL));
    receive_results(machine, loop);
    for (uint32_t dimension = 0; dimension < parallel_dimensions(loop); dimension++) {
        Bounds bounds = parallel_bounds(machine, loop, dimension);
        if (bounds_are_empty(bounds)) return machine_finish(machine, loop);
        machine_set(machine, argument_of(body_of(loop, 0), dimension), datum_of_bits(bounds.lower));
    }
    return body_of(loop, 0)->first;
}

static Operation *continue_parallel(Machine *machine, const Operation *loop) {
    for (uint32_t dimension = parallel_dimensions(loop); dimension-- > 0;) {
        const Value *variable = argument_of(body_of(loop, 0), dimension);
        Bounds bounds = parallel_bounds(machine, loop, dimension);
        uint64_t position = machine_get(machine, variable).bits;
        bool repeats = step_within(bounds, &position);
        machine_set(machine, variable, datum_of_bits(repeats ? position : bounds.lower));
        if (repeats) return body_of(loop, 0)->first;
    }
    return machine_finish(machine, loop);
}

static Operation *reduce_from(Machine *machine, const Operation *reduce, uint32_t index) {
    const Operation *loop = operation_parent(reduce);
    if (index == reduce->operand_count) {
        machine_finish(machine, reduce);
        return continue_parallel(machine, loop);
    }
    machine_pass(machine, machine_get(machine, result_of(loop, index)));
    machine_pass(machine, operand_datum(machine, reduce, index));
    return machine_enter_block(machine, body_of(reduce, index));
}

static Operation *return_from_reduction(Machine *machine, const Operation *op) {
    const Operation *reduce = operation_parent(op);
    uint32_t index = (uint32_t)(op->block->region - region_of(reduce, 0));
    machine_set(machine, result_of(operation_parent(reduce), index), operand_datum(machine, op, 0));
    machine_finish(machine, op);
    return reduce_from(machine, reduce, index + 1);
}

/* tensor.generate builds in its result's slot. */

static Operation *start_generating(Machine *machine, const Operation *op) {
    Dense *dense = dense_for_result(machine, op, 0);
    set_result(machine, op, datum_of_object(dense));
    if (dense->count == 0) return machine_finish(machine, op);
    for (uint32_t mode = 0; mode < dense->rank; mode++) machine_pass(machine, datum_of_bits(0));
    return machine_enter_block(machine, body_of(op, 0));
}

static Operation *continue_generating(Machine *machine, const Operation *yield) {
    const Operation *op = operation_parent(yield);
    Dense *dense = datum_dense(machine, machine_get(machine, result_of(op, 0)));
    size_t position = 0;
    for (uint32_t mode = 0; mode < dense->rank; mode++)
        position = position * (size_t)dense->shape[mode] + machine_get(machine, argument_of(yield->block, mode)).bits;
    dense_set_element(machine, dense, position, operand_datum(machine, yield, 0));
    machine_finish(machine, yield);
    if (++position == dense->count) return machine_finish(machine, op);
    for (uint32_t mode = dense->rank; mode-- > 0; position /= (size_t)dense->shape[mode])
        machine_set(machine, argument_of(yield->block, mode), datum_of_bits(position % (size_t)dense->shape[mode]));
    return yield->block->first;
}

Operation *execute_control(Machine *machine, Operation *op) {
    switch (op->code) {
    case BUILTIN_MODULE:
    case FUNC_FUNC: return machine_finish(machine, op);
    case FUNC_CALL: return call_function(machine, op, callee_of(machine, op), all_operands(op));
    case FUNC_CALL_INDIRECT: return call_indirectly(machine, op);
    case FUNC_RETURN: return return_from_function(machine, op);
    case SPIRV_RETURN:
    case SPIRV_RETURN_VALUE: return return_from_shader(machine, op);
    case GRAPHBLAS_YIELD: return end_graphblas_region(machine, op);

    case TENSOR_GENERATE: return start_generating(machine, op);
    case TENSOR_YIELD: return continue_generating(machine, op);

    case UB_UNREACHABLE: machine_fail(machine, "the program reached 'ub.unreachable'");
    case CF_ASSERT:
        if (!operand_bits(machine, op, 0))
            machine_fail(machine, "%s%s", machine->is_generated ? "" : "assertion failed: ", assert_message(op).data);
        return machine_finish(machine, op);
    case CF_BR: return branch(machine, op, 0);
    case CF_COND_BR: return branch(machine, op, operand_bits(machine, op, 0) ? 0 : 1);
    case CF_SWITCH: return branch_by_value(machine, op);

    case SCF_IF: return enter_region(machine, op, operand_bits(machine, op, 0) ? IF_THEN : IF_ELSE);
    case SCF_INDEX_SWITCH:
        return enter_region(machine, op, index_switch_region_for(op, (int64_t)operand_bits(machine, op, 0)));
    case SCF_EXECUTE_REGION: return enter_region(machine, op, 0);
    case SCF_FOR: return start_for(machine, op);
    case SCF_WHILE:
        pass_operands(machine, op, all_operands(op));
        machine_give_up_operands(machine, op);
        return machine_enter_block(machine, body_of(op, WHILE_BEFORE));
    case SCF_CONDITION: return test_condition(machine, op);
    case SCF_YIELD: return yield_to_parent(machine, op);
    case SCF_PARALLEL: return start_parallel(machine, op);
    case SCF_REDUCE: return reduce_from(machine, op, 0);
    case SCF_REDUCE_RETURN: return return_from_reduction(machine, op);
    default: refuse_operation(machine, op);
    }
}
