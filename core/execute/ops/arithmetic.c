/* Scalar ops, on scalars and on each element of vectors and dense tensors. */
#include "core/execute/arithmetic.h"

#include "core/dialects/arith/arith.h"
#include "core/dialects/arith/families.h"
#include "core/dialects/math/math.h"
#include "core/dialects/spirv/spirv.h"
#include "core/execute/ops/operations.h"

static bool breaks_fast_math(unsigned flags, const Type *number, Integer bits) {
    const Type *type = type_part(number);
    if (!type_is_float(type)) return false;
    return ((flags & FASTMATH_NNAN) && float_is_nan(type->float_kind, bits)) ||
           ((flags & FASTMATH_NINF) && float_is_infinite(type->float_kind, bits)) ||
           ((flags & FASTMATH_NSZ) && float_is_zero(type->float_kind, bits));
}

/* Whether the language leaves the result open, though we compute one. */
static bool is_unspecified(const Evaluation *evaluation) {
    const Operation *op = evaluation->op;
    const Attribute *fast_math = operation_attribute(op, "fastmath");
    unsigned flags = fast_math && fast_math->items.count ? (unsigned)fast_math->items.items[0]->bits.word : 0;
    if (op->code == ARITH_TRUNCF && (flags & FASTMATH_CONTRACT)) return true; /* it need not round */
    const Type *operand = type_lane(operand_type(op, 0)), *result = type_lane(result_type(op, 0));
    if (result->kind == TYPE_COMPLEX && (flags & FASTMATH_REASSOC)) return true; /* (z - w) + w may become z */
    bool reads_nan_bits = op->code == ARITH_BITCAST || op->code == SPIRV_BITCAST || op->code == MATH_COPYSIGN;
    unsigned operand_flags = (flags & ~(unsigned)FASTMATH_NSZ) | (reads_nan_bits ? FASTMATH_NNAN : 0);
    for (uint32_t parts = type_part_count(operand), lane = 0; lane < op->operand_count * parts; lane++)
        if (breaks_fast_math(operand_flags, type_lane(operand_type(op, lane / parts)), evaluation->operands[lane]))
            return true;
    return breaks_fast_math(flags, result, evaluation->results[0]) ||
           breaks_fast_math(flags, result, evaluation->results[type_part_count(result) - 1]);
}

/* Poison may become any value, so an op that the worst of them would make undefined is undefined already. The worst
 * are zero, as a divisor or the base of a power, and the least integer, as a dividend or an exponent. */
static void assume_the_worst(Machine *machine, const Operation *op, const ScalarLane *operands) {
    Arena *arena = machine_lane_arena(machine);
    for (size_t zero_side = 0; zero_side < 2; zero_side++) {
        Integer inputs[2], outputs[MAX_RESULT_LANES];
        for (size_t side = 0; side < 2; side++) {
            uint32_t width = type_lane(operand_type(op, side))->width;
            inputs[side] = !operands[side].poison ? operands[side].bits
                           : side == zero_side    ? integer_from_unsigned(arena, width, 0)
                                                  : integer_signed_minimum(arena, width);
        }
        Evaluation evaluation = {arena, op, inputs, outputs};
        if (evaluate_lanes(&evaluation, false) == EVALUATION_UNDEFINED)
            machine_fail(machine, "%s", reason_for_user(machine->task, evaluation.reason));
    }
}

/* Poison in any operand is poison in every result. The results last until the next call. */
static void compute_lanes(Machine *machine, const Operation *op, const ScalarLane *operands, size_t count,
                          ScalarLane *results) {
    Integer inputs[MAX_OPERAND_LANES], outputs[MAX_RESULT_LANES] = {0};
    const Operation *poison = NULL;
    for (size_t lane = 0; lane < count; lane++) {
        inputs[lane] = operands[lane].bits;
        if (operands[lane].poison) poison = operands[lane].poison;
    }
    if (poison && machine->is_strict && op->definition->evaluate && count == 2) assume_the_worst(machine, op, operands);
    if (!poison) {
        Evaluation evaluation = {machine_lane_arena(machine), op, inputs, outputs};
        switch (evaluate_lanes(&evaluation, machine->has_exact_integers)) {
        case EVALUATION_DEFINED: poison = machine->is_strict && is_unspecified(&evaluation) ? op : NULL; break;
        case EVALUATION_POISON: poison = op; break;
        case EVALUATION_UNDEFINED: machine_fail(machine, "%s", reason_for_user(machine->task, evaluation.reason));
        case EVALUATION_UNSUPPORTED:
            machine_fail_unsupported(machine, "'%s' cannot be executed: %s", operation_name(op), evaluation.reason);
        }
    }
    for (size_t lane = 0; lane < MAX_RESULT_LANES; lane++) results[lane] = (ScalarLane){outputs[lane], poison};
}

static void compute_scalars(Machine *machine, const Operation *op) {
    ScalarLane operands[MAX_OPERAND_LANES], results[MAX_RESULT_LANES];
    size_t count = 0;
    for (uint32_t index = 0; index < op->operand_count; index++) {
        const Type *type = operand_type(op, index);
        if (!type_is_number(type) || count + type_part_count(type) > MAX_OPERAND_LANES) refuse_operation(machine, op);
        if (type_part(type)->width > 64) context_check_budget(machine->context);
        for (uint32_t part = 0; part < type_part_count(type); part++)
            operands[count++] = scalar_lane(operand_datum(machine, op, index), type, part);
    }
    compute_lanes(machine, op, operands, count, results);
    for (uint32_t index = 0; index < op->result_count; index++)
        machine_set(machine, result_of(op, index), scalar_from_lanes(machine, result_type(op, index), results + index));
}

/* Sets each operand that is a vector or tensor, and returns one of them; they must have one shape. */
static const Dense *gather_shaped(Machine *machine, const Operation *op, const Dense **operands) {
    const Dense *model = NULL;
    for (uint32_t index = 0; index < op->operand_count; index++) {
        if (!type_is_shaped(operand_type(op, index))) continue;
        const Dense *dense = operands[index] = datum_dense(machine, operand_datum(machine, op, index));
        if (model && !dense_shapes_equal(model, dense))
            machine_fail(machine, "shapes do not match: %s and %s",
                         describe_extents(machine, model->rank, model->shape),
                         describe_extents(machine, dense->rank, dense->shape));
        model = dense;
    }
    if (!model) refuse_operation(machine, op);
    return model;
}

static void compute_elementwise(Machine *machine, const Operation *op) {
    if (op->operand_count > MAX_OPERAND_LANES) refuse_operation(machine, op);
    const Dense *shaped[MAX_OPERAND_LANES] = {0}, *model = gather_shaped(machine, op, shaped);
    Dense *outputs[MAX_RESULT_LANES];
    for (uint32_t index = 0; index < op->result_count; index++)
        outputs[index] = dense_create(machine, result_type(op, index)->element, model->rank, model->shape);
    for (size_t position = 0; position < model->count; position++) {
        context_step(machine->context);
        ScalarLane operands[MAX_OPERAND_LANES], results[MAX_RESULT_LANES];
        for (uint32_t index = 0; index < op->operand_count; index++)
            operands[index] = shaped[index]
                                  ? dense_lane(shaped[index], position)
                                  : scalar_lane(operand_datum(machine, op, index), operand_type(op, index), 0);
        compute_lanes(machine, op, operands, op->operand_count, results);
        for (uint32_t index = 0; index < op->result_count; index++)
            dense_set_lane(machine, outputs[index], position, results[index]);
    }
    for (uint32_t index = 0; index < op->result_count; index++)
        machine_set(machine, result_of(op, index), datum_of_object(outputs[index]));
}

/* A select passes on any value, and poison only from the side that it chooses. */
static Datum select_datum(Machine *machine, const Operation *op) {
    if (!type_is_shaped(operand_type(op, 0))) {
        Datum condition = operand_datum(machine, op, 0);
        return condition.kind == DATUM_POISON ? condition : operand_datum(machine, op, condition.bits ? 1 : 2);
    }
    const Dense *operands[3] = {0}, *model = gather_shaped(machine, op, operands);
    Dense *result = dense_create(machine, model->element, model->rank, model->shape);
    for (size_t lane = 0; lane < result->count * result->parts; lane++) {
        context_step(machine->context);
        ScalarLane condition = dense_lane(operands[0], lane / result->parts);
        dense_set_lane(machine, result, lane,
                       condition.poison ? condition : dense_lane(operands[condition.bits.word ? 1 : 2], lane));
    }
    return datum_of_object(result);
}

void execute_arithmetic(Machine *machine, Operation *op) {
    if (op->code == ARITH_SELECT || op->code == SPIRV_SELECT)
        set_result(machine, op, select_datum(machine, op));
    else if (!type_is_number(type_lane(result_type(op, 0))))
        refuse_operation(machine, op);
    else if (type_is_shaped(result_type(op, 0)))
        compute_elementwise(machine, op);
    else
        compute_scalars(machine, op);
}
