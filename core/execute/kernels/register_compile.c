#include "core/dialects/arith/arith.h"
#include "core/dialects/common/exact_integers.h"
#include "core/dialects/graphblas/graphblas.h"
#include "core/dialects/math/math.h"
#include "core/dialects/memref/memref.h"
#include "core/dialects/scf/scf.h"
#include "core/dialects/sparse_tensor/encoding.h"
#include "core/dialects/spirv/spirv.h"
#include "core/dialects/tensor/tensor.h"
#include "core/execute/kernels/register_program.h"
#include "core/execute/machine.h"

/* A complex value has two parts. */
typedef struct ValueRegisters {
    Register parts[2], poison;
} ValueRegisters;

typedef struct Compiler {
    Context *context;
    RegisterProgram *program;
    Map registers;
    Register guard;
    bool is_exact, gave_up;
} Compiler;

static Register new_register(Compiler *compiler) {
    if (compiler->program->register_count < MAX_REGISTERS) return (Register)compiler->program->register_count++;
    compiler->gave_up = true;
    return REGISTER_ZERO;
}

static Register add_uniform(Compiler *compiler, Uniform uniform) {
    uniform.target = new_register(compiler);
    list_push(&compiler->context->arena, &compiler->program->uniforms, uniform);
    return uniform.target;
}

static Register add_constant(Compiler *compiler, uint64_t bits) {
    return add_uniform(compiler, (Uniform){.bits = bits});
}

static bool fits_registers(const Type *type) { return type_fits_datum(type_part(type)); }

static void set_registers(Compiler *compiler, const Value *value, ValueRegisters held) {
    Arena *arena = &compiler->context->arena;
    map_put(arena, &compiler->registers, value, arena_copy(arena, &held, sizeof held));
}

/* A value that has no registers yet is a constant, or comes from outside. */
static ValueRegisters registers_of(Compiler *compiler, const Value *value) {
    const ValueRegisters *known = map_get(&compiler->registers, value);
    if (known) return *known;
    ValueRegisters held = {0};
    for (uint32_t part = 0; part < type_part_count(value->type); part++)
        held.parts[part] = add_uniform(compiler, (Uniform){.value = value, .part = part});
    set_registers(compiler, value, held);
    return held;
}

static Register emit(Compiler *compiler, Instruction instruction) {
    instruction.outputs[0] = new_register(compiler);
    if (instruction.output_count == 2) instruction.outputs[1] = new_register(compiler);
    instruction.guard = compiler->guard;
    list_push(&compiler->context->arena, &compiler->program->instructions, instruction);
    return instruction.outputs[0];
}

static Register emit_binary(Compiler *compiler, InstructionKind kind, Register left, Register right) {
    return emit(compiler, (Instruction){kind, .inputs = {left, right}});
}

static Register emit_select(Compiler *compiler, Register condition, Register if_true, Register if_false) {
    if (if_true == if_false || condition == REGISTER_ZERO) return if_false;
    return emit(compiler, (Instruction){INSTRUCTION_SELECT, .inputs = {condition, if_true, if_false}});
}

static Register either_poison(Compiler *compiler, Register left, Register right) {
    return right == REGISTER_ZERO ? left : left == REGISTER_ZERO ? right : emit_select(compiler, right, right, left);
}

static void require_defined(Compiler *compiler, const Operation *user, ValueRegisters held) {
    if (held.poison != REGISTER_ZERO)
        emit(compiler, (Instruction){INSTRUCTION_REQUIRE_DEFINED, .poison_input = held.poison, .op = user});
}

static ValueRegisters select_registers(Compiler *compiler, Register condition, ValueRegisters if_true,
                                       ValueRegisters if_false) {
    ValueRegisters held = {.poison = emit_select(compiler, condition, if_true.poison, if_false.poison)};
    for (size_t part = 0; part < COUNT_OF(held.parts); part++)
        held.parts[part] = emit_select(compiler, condition, if_true.parts[part], if_false.parts[part]);
    return held;
}

/* Ops that have instructions of their own. Each returns REGISTER_ZERO if this one has not. */

static Register compile_integer_comparison(Compiler *compiler, IntegerPredicate predicate, Instruction instruction) {
    static const struct {
        InstructionKind kind;
        bool swaps, inverts;
    } forms[] = {
        [CMPI_EQ] = {INSTRUCTION_EQUAL},
        [CMPI_NE] = {INSTRUCTION_EQUAL, .inverts = true},
        [CMPI_SLT] = {INSTRUCTION_LESS_SIGNED},
        [CMPI_SLE] = {INSTRUCTION_LESS_SIGNED, true, true},
        [CMPI_SGT] = {INSTRUCTION_LESS_SIGNED, .swaps = true},
        [CMPI_SGE] = {INSTRUCTION_LESS_SIGNED, .inverts = true},
        [CMPI_ULT] = {INSTRUCTION_LESS_UNSIGNED},
        [CMPI_ULE] = {INSTRUCTION_LESS_UNSIGNED, true, true},
        [CMPI_UGT] = {INSTRUCTION_LESS_UNSIGNED, .swaps = true},
        [CMPI_UGE] = {INSTRUCTION_LESS_UNSIGNED, .inverts = true},
    };
    bool swaps = forms[predicate].swaps;
    return emit(compiler, (Instruction){forms[predicate].kind, instruction.shift, .mask = forms[predicate].inverts,
                                        .inputs = {instruction.inputs[swaps], instruction.inputs[!swaps]}});
}

static Register compile_extremum(Compiler *compiler, IntegerPredicate left_wins, Instruction instruction) {
    return emit_select(compiler, compile_integer_comparison(compiler, left_wins, instruction), instruction.inputs[0],
                       instruction.inputs[1]);
}

static bool shift_is_in_range(const Operation *op) {
    const Attribute *amount = value_constant(operand_of(op, 1));
    return attribute_is(amount, ATTRIBUTE_INTEGER) && amount->bits.word < result_type(op, 0)->width;
}

static bool is_native_float(const Type *type) {
    return type_is_float(type) && (type->float_kind == FLOAT_F64 || type->float_kind == FLOAT_F32);
}

static Register emit_as(Compiler *compiler, InstructionKind kind, bool applies, Instruction instruction) {
    instruction.kind = kind;
    return applies ? emit(compiler, instruction) : REGISTER_ZERO;
}

static Register compile_integer(Compiler *compiler, const Operation *op, Instruction instruction) {
    switch (op->code) {
    case ARITH_ADDI: return emit_as(compiler, INSTRUCTION_ADD, !arith_overflow_flags(op), instruction);
    case ARITH_SUBI: return emit_as(compiler, INSTRUCTION_SUBTRACT, !arith_overflow_flags(op), instruction);
    case ARITH_MULI: return emit_as(compiler, INSTRUCTION_MULTIPLY, !arith_overflow_flags(op), instruction);
    case ARITH_ANDI: return emit_as(compiler, INSTRUCTION_AND, true, instruction);
    case ARITH_ORI: return emit_as(compiler, INSTRUCTION_OR, true, instruction);
    case ARITH_XORI: return emit_as(compiler, INSTRUCTION_XOR, true, instruction);
    case ARITH_SHLI:
        return emit_as(compiler, INSTRUCTION_SHIFT_LEFT, shift_is_in_range(op) && !arith_overflow_flags(op),
                       instruction);
    case ARITH_SHRUI:
    case ARITH_SHRSI:
        return emit_as(compiler,
                       op->code == ARITH_SHRUI ? INSTRUCTION_SHIFT_RIGHT_UNSIGNED : INSTRUCTION_SHIFT_RIGHT_SIGNED,
                       shift_is_in_range(op) && !property_of(op, 0), instruction);
    case ARITH_MINSI: return compile_extremum(compiler, CMPI_SLT, instruction);
    case ARITH_MAXSI: return compile_extremum(compiler, CMPI_SGT, instruction);
    case ARITH_MINUI: return compile_extremum(compiler, CMPI_ULT, instruction);
    case ARITH_MAXUI: return compile_extremum(compiler, CMPI_UGT, instruction);
    case ARITH_CMPI: return compile_integer_comparison(compiler, cmpi_predicate(op), instruction);
    case ARITH_TRUNCI: return emit_as(compiler, INSTRUCTION_RESIZE_SIGNED, !arith_overflow_flags(op), instruction);
    case ARITH_EXTSI:
    case ARITH_INDEX_CAST: return emit_as(compiler, INSTRUCTION_RESIZE_SIGNED, true, instruction);
    case ARITH_EXTUI:
    case ARITH_INDEX_CASTUI:
    case ARITH_BITCAST:
        return emit_binary(compiler, INSTRUCTION_AND, instruction.inputs[0], add_constant(compiler, instruction.mask));
    case ARITH_SITOFP: {
        if (!is_native_float(result_type(op, 0))) return REGISTER_ZERO;
        instruction.mask = UINT64_MAX;
        Register wide =
            instruction.shift ? emit_as(compiler, INSTRUCTION_RESIZE_SIGNED, true, instruction) : instruction.inputs[0];
        return emit(compiler, (Instruction){INSTRUCTION_FLOAT_FROM_SIGNED, (uint8_t)(64 - result_type(op, 0)->width),
                                            .inputs = {wide}});
    }
    default: return REGISTER_ZERO;
    }
}

static Register compile_float(Compiler *compiler, const Operation *op, Instruction instruction) {
    uint64_t sign = (uint64_t)1 << (63 - instruction.shift);
    switch (op->code) {
    case ARITH_ADDF: return emit_as(compiler, INSTRUCTION_FLOAT_ADD, true, instruction);
    case ARITH_SUBF: return emit_as(compiler, INSTRUCTION_FLOAT_SUBTRACT, true, instruction);
    case ARITH_MULF: return emit_as(compiler, INSTRUCTION_FLOAT_MULTIPLY, true, instruction);
    case ARITH_DIVF: return emit_as(compiler, INSTRUCTION_FLOAT_DIVIDE, true, instruction);
    case MATH_SQRT: return emit_as(compiler, INSTRUCTION_FLOAT_ROOT, true, instruction);
    case ARITH_NEGF: return emit_binary(compiler, INSTRUCTION_XOR, instruction.inputs[0], add_constant(compiler, sign));
    case MATH_ABSF:
        return emit_binary(compiler, INSTRUCTION_AND, instruction.inputs[0], add_constant(compiler, sign - 1));
    case ARITH_EXTF:
    case ARITH_TRUNCF:
        return emit_as(compiler, INSTRUCTION_FLOAT_RESIZE,
                       is_native_float(result_type(op, 0)) && !operation_attribute(op, "roundingmode"), instruction);
    case ARITH_CMPF:
        instruction.mask = 0;
        for (FloatOrder order = FLOAT_LESS; order <= FLOAT_UNORDERED; order++)
            instruction.mask |= (uint64_t)float_predicate_holds(cmpf_predicate(op), order) << order;
        return emit_as(compiler, INSTRUCTION_FLOAT_COMPARE, true, instruction);
    default: return REGISTER_ZERO;
    }
}

static void compile_evaluation(Compiler *compiler, const Operation *op, Instruction instruction) {
    uint32_t parts = type_part_count(result_type(op, 0));
    instruction.kind = INSTRUCTION_EVALUATE;
    instruction.output_count = (uint8_t)(parts * op->result_count);
    instruction.poison_output = new_register(compiler);
    Register first = emit(compiler, instruction);
    for (uint32_t index = 0; index < op->result_count; index++)
        set_registers(compiler, result_of(op, index),
                      (ValueRegisters){{(Register)(first + index), (Register)(parts == 2 ? first + 1 : 0)},
                                       instruction.poison_output});
}

static void compile_arithmetic(Compiler *compiler, const Operation *op) {
    const Type *type = operand_type(op, 0);
    Instruction instruction = {.shift = (uint8_t)(64 - type_part(type)->width),
                               .mask = width_mask(type_part(result_type(op, 0))->width),
                               .is_exact = compiler->is_exact && operation_can_wrap(op),
                               .op = op};
    for (uint32_t index = 0; index < op->operand_count; index++) {
        ValueRegisters held = registers_of(compiler, operand_of(op, index));
        instruction.poison_input = either_poison(compiler, instruction.poison_input, held.poison);
        for (uint32_t part = 0; part < type_part_count(operand_type(op, index)); part++) {
            instruction.widths[instruction.input_count] = (uint8_t)type_part(operand_type(op, index))->width;
            instruction.inputs[instruction.input_count++] = held.parts[part];
        }
    }
    Register result = is_native_float(type)                         ? compile_float(compiler, op, instruction)
                      : type_is_float(type) || instruction.is_exact ? REGISTER_ZERO
                                                                    : compile_integer(compiler, op, instruction);
    if (result == REGISTER_ZERO)
        compile_evaluation(compiler, op, instruction);
    else
        set_registers(compiler, result_of(op, 0), (ValueRegisters){{result}, instruction.poison_input});
}

static void compile_select(Compiler *compiler, const Operation *op) {
    ValueRegisters condition = registers_of(compiler, operand_of(op, 0)),
                   if_true = registers_of(compiler, operand_of(op, 1));
    ValueRegisters held =
        select_registers(compiler, condition.parts[0], if_true, registers_of(compiler, operand_of(op, 2)));
    held.poison = either_poison(compiler, held.poison, condition.poison);
    set_registers(compiler, result_of(op, 0), held);
}

static void compile_load(Compiler *compiler, const Operation *op) {
    if (op->operand_count > MAX_OPERAND_LANES ||
        type_is_sparse(operand_type(op, 0)) != (op->code == GRAPHBLAS_LOOKUP)) {
        compiler->gave_up = true;
        return;
    }
    bool is_complex = type_part_count(result_type(op, 0)) == 2;
    Instruction instruction = {op->code == GRAPHBLAS_LOOKUP ? INSTRUCTION_LOOK_UP : INSTRUCTION_LOAD,
                               .output_count = 1 + is_complex, .op = op};
    for (uint32_t index = 0; index < op->operand_count; index++) {
        ValueRegisters held = registers_of(compiler, operand_of(op, index));
        require_defined(compiler, op, held);
        instruction.inputs[instruction.input_count++] = held.parts[0];
        if (op->code == GRAPHBLAS_LOOKUP && index == 0 && op->operand_count == 2) /* a vector is one row */
            instruction.inputs[instruction.input_count++] = REGISTER_ZERO;
    }
    Register first = emit(compiler, instruction);
    set_registers(compiler, result_of(op, 0), (ValueRegisters){{first, (Register)(is_complex ? first + 1 : 0)}});
}

static void compile_block(Compiler *compiler, const Block *block);

static void compile_if(Compiler *compiler, const Operation *op) {
    ValueRegisters condition = registers_of(compiler, operand_of(op, 0));
    require_defined(compiler, op, condition);
    Register outer = compiler->guard, taken = condition.parts[0];
    compiler->guard = outer == REGISTER_ONE ? taken : emit_binary(compiler, INSTRUCTION_AND, outer, taken);
    Register not_taken = emit_binary(compiler, INSTRUCTION_XOR, outer, compiler->guard);
    compile_block(compiler, body_of(op, IF_THEN));
    compiler->guard = not_taken;
    if (body_of(op, IF_ELSE)) compile_block(compiler, body_of(op, IF_ELSE));
    compiler->guard = outer;
    for (uint32_t index = 0; index < op->result_count; index++) {
        ValueRegisters if_true = registers_of(compiler, operand_of(terminator_of(op, IF_THEN), index));
        ValueRegisters if_false = registers_of(compiler, operand_of(terminator_of(op, IF_ELSE), index));
        set_registers(compiler, result_of(op, index), select_registers(compiler, taken, if_true, if_false));
    }
}

static bool is_scalar_code(const Operation *op, uint32_t first_operand) {
    for (uint32_t index = first_operand; index < op->operand_count; index++)
        if (!fits_registers(operand_type(op, index)) || type_part(operand_type(op, index))->width == 0) return false;
    for (uint32_t index = 0; index < op->result_count; index++)
        if (!fits_registers(result_type(op, index))) return false;
    return true;
}

static void compile_block(Compiler *compiler, const Block *block) {
    for (const Operation *op = block->first; op != block->last && !compiler->gave_up; op = op->next) {
        bool is_load = op->code == TENSOR_EXTRACT || op->code == MEMREF_LOAD || op->code == GRAPHBLAS_LOOKUP;
        if (has_trait(op, TRAIT_CONSTANT) || op->code == GRAPHBLAS_COMMENT) continue;
        if (!is_scalar_code(op, is_load))
            compiler->gave_up = true;
        else if (is_load)
            compile_load(compiler, op);
        else if (op->code == ARITH_SELECT || op->code == SPIRV_SELECT)
            compile_select(compiler, op);
        else if (op->code == SCF_IF)
            compile_if(compiler, op);
        else if (operation_is_arithmetic(op))
            compile_arithmetic(compiler, op);
        else
            compiler->gave_up = true;
    }
}

static size_t size_in_batch(const Type *type) {
    return ((size_t)type_part(type)->width + 7) / 8 * type_part_count(type);
}

RegisterProgram *register_program_compile(const Machine *machine, const Block *body, const Port *ports) {
    Context *context = machine->context;
    RegisterProgram *program = ARENA_NEW(&context->arena, RegisterProgram);
    Compiler compiler = {context, program, .guard = REGISTER_ONE, .is_exact = machine->has_exact_integers};
    add_constant(&compiler, 0);
    add_constant(&compiler, 1);
    for (uint32_t index = 0; index < body->arguments.count; index++) {
        const Value *argument = argument_of(body, index);
        if (!argument->uses) continue;
        ValueRegisters held = {0};
        for (uint32_t part = 0; part < type_part_count(argument->type); part++)
            held.parts[part] = new_register(&compiler);
        list_push(&context->arena, &program->arguments,
                  (RegisterArgument){held.parts[0], ports[index], size_in_batch(argument->type)});
        set_registers(&compiler, argument, held);
    }
    compile_block(&compiler, body);
    ValueRegisters result = registers_of(&compiler, graphblas_yielded(body));
    require_defined(&compiler, body->last, result);
    memcpy(program->results, result.parts, sizeof program->results);
    program->result_size = size_in_batch(graphblas_yielded(body)->type);
    map_release(&context->arena, &compiler.registers);
    return compiler.gave_up ? NULL : program;
}
