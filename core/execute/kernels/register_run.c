#include <inttypes.h>
#include <math.h>

#include "core/dialects/arith/arith.h"
#include "core/dialects/math/math.h"
#include "core/execute/constants.h"
#include "core/execute/kernels/register_program.h"
#include "core/numbers/elementary.h"
#include "core/sparse/cpu.h"
#include "core/sparse/elementwise/rearrange.h"

/* A register may be a batch's own array of doubles or integers. */
typedef uint64_t __attribute__((may_alias)) Bits;

/* One execution of an op. */
typedef struct Binding {
    Machine *machine;
    const RegisterProgram *program;
    bool uses_avx2;
    uint64_t uniforms[];
} Binding;

/* One thread's. The registers themselves follow, each on a cache line of its own so that no vector straddles two. */
typedef struct Workspace {
    size_t work; /* lanes times instructions, since the budget was last polled */
    /* Copies of the program's, since a short batch waits for each pointer that it follows. */
    const Instruction *instructions;
    size_t instruction_count;
    Register pair[2];       /* the arguments' if they are just a left and a right value of 8 bytes; otherwise zeros */
    Register direct_result; /* the result's if the last instruction can write it straight to the batch; otherwise 0 */
    Bits *registers[];
} Workspace;

/* A kernel polls by the number of values, which is too seldom for a long program. */
enum { WORK_BETWEEN_POLLS = 1 << 18 };
/* The fault of a task that was cancelled or ran out of time. */
static const Instruction out_of_time;

enum { CACHE_LINE = 64, REGISTER_BYTES = BATCH_SIZE * sizeof(Bits) };

static size_t scratch_size(const RegisterProgram *program) {
    return sizeof(Workspace) + program->register_count * (sizeof(Bits *) + REGISTER_BYTES) + CACHE_LINE;
}

static void prepare(const void *binding_pointer, void *scratch) {
    const Binding *binding = binding_pointer;
    const RegisterProgram *program = binding->program;
    Workspace *workspace = scratch;
    workspace->instructions = program->instructions.items;
    workspace->instruction_count = program->instructions.count;
    const RegisterArgument *arguments = program->arguments.items;
    if (program->arguments.count == 2 && arguments[0].port == PORT_LEFT && arguments[1].port == PORT_RIGHT &&
        arguments[0].size == sizeof(Bits))
        FOR_LANES(2, workspace->pair[lane] = arguments[lane].first)
    const Instruction *last = program->instructions.count ? &list_last(&program->instructions) : NULL;
    if (last && last->kind < INSTRUCTION_EVALUATE && last->outputs[0] == program->results[0] &&
        program->result_size == sizeof(Bits))
        workspace->direct_result = program->results[0];
    Bits **registers = workspace->registers;
    char *lanes = (char *)(registers + program->register_count);
    lanes += -(uintptr_t)lanes % CACHE_LINE;
    for (size_t number = 0; number < program->register_count; number++)
        registers[number] = (Bits *)(lanes + number * REGISTER_BYTES);
    for (uint32_t index = 0; index < program->uniforms.count; index++)
        for (size_t lane = 0; lane < BATCH_SIZE; lane++)
            registers[program->uniforms.items[index].target][lane] = binding->uniforms[index];
}

#define REINTERPRET(name, From, To)                                                                                    \
    static ALWAYS_INLINE To name(From value) {                                                                         \
        return (union {                                                                                                \
                   From from;                                                                                          \
                   To to;                                                                                              \
               }){value}                                                                                               \
            .to;                                                                                                       \
    }
REINTERPRET(as_double, uint64_t, double)
REINTERPRET(as_float, uint32_t, float)
REINTERPRET(double_bits, double, uint64_t)
REINTERPRET(float_bits, float, uint32_t)

/* Four vectors a round, since counting each would cost as much as most ops. */
enum { VECTOR_LANES = 4, ROUND_LANES = 4 * VECTOR_LANES };
#define IN_ROUNDS(...)                                                                                                 \
    do {                                                                                                               \
        size_t from = 0;                                                                                               \
        for (; from + ROUND_LANES <= count; from += ROUND_LANES) UNROLL(4)                                             \
        for (size_t part = 0; part < ROUND_LANES; part += VECTOR_LANES)                                                \
            VECTORIZE for (size_t step = 0; step < VECTOR_LANES; step++) {                                             \
                const size_t lane = from + part + step;                                                                \
                __VA_ARGS__;                                                                                           \
            }                                                                                                          \
        VECTORIZE for (size_t lane = from; lane < count; lane++) { __VA_ARGS__; }                                      \
    } while (0)

/* For a loop that changes the width of its lanes, and so wants more of them in a vector. */
#define EACH_RESIZED(expression) VECTORIZE for (size_t lane = 0; lane < count; lane++) result[lane] = (expression)
#define EACH(expression) IN_ROUNDS(result[lane] = (expression))
#define SIGNED(lanes) ((int64_t)((lanes)[lane] << shift) >> shift)
/* `expression` is over the floats x and y. */
#define EACH_FLOAT(expression, single_result, double_result)                                                           \
    if (shift) {                                                                                                       \
        VECTORIZE for (size_t lane = 0; lane < count; lane++) {                                                        \
            UNUSED float x = as_float((uint32_t)left[lane]), y = as_float((uint32_t)right[lane]);                      \
            result[lane] = single_result(expression);                                                                  \
        }                                                                                                              \
    } else {                                                                                                           \
        IN_ROUNDS(UNUSED double x = as_double(left[lane]), y = as_double(right[lane]);                                 \
                  result[lane] = double_result(expression));                                                           \
    }
#define EACH_FLOAT_RESULT(expression) EACH_FLOAT(expression, float_bits, double_bits)
#define EACH_FLOAT_TEST(expression) EACH_FLOAT(expression, (uint64_t), (uint64_t))
#define ORDER(name) (1U << FLOAT_##name)

static ALWAYS_INLINE void compare_floats(uint64_t orders, unsigned shift, const Bits *left, const Bits *right,
                                         Bits *result, size_t count) {
    /* An unordered predicate is the inverse of an ordered one. */
    uint64_t inverts = (orders & ORDER(UNORDERED)) != 0;
    switch ((inverts ? ~orders : orders) & (ORDER(LESS) | ORDER(EQUAL) | ORDER(GREATER))) {
    case 0: EACH(inverts); break;
    case ORDER(LESS): EACH_FLOAT_TEST((x < y) ^ inverts) break;
    case ORDER(GREATER): EACH_FLOAT_TEST((x > y) ^ inverts) break;
    case ORDER(EQUAL): EACH_FLOAT_TEST((x == y) ^ inverts) break;
    case ORDER(LESS) | ORDER(EQUAL): EACH_FLOAT_TEST((x <= y) ^ inverts) break;
    case ORDER(GREATER) | ORDER(EQUAL): EACH_FLOAT_TEST((x >= y) ^ inverts) break;
    case ORDER(LESS) | ORDER(GREATER): EACH_FLOAT_TEST(((x < y) | (x > y)) ^ inverts) break;
    default: EACH_FLOAT_TEST(((x < y) | (x >= y)) ^ inverts) break;
    }
}

static ALWAYS_INLINE void run_plain(const Instruction *instruction, Bits *const *registers, size_t count) {
    const Bits *left = registers[instruction->inputs[0]], *right = registers[instruction->inputs[1]];
    const Bits *third = registers[instruction->inputs[2]];
    Bits *result = registers[instruction->outputs[0]];
    uint64_t mask = instruction->mask;
    unsigned shift = instruction->shift;
    switch (instruction->kind) {
    case INSTRUCTION_ADD: EACH((left[lane] + right[lane]) & mask); break;
    case INSTRUCTION_SUBTRACT: EACH((left[lane] - right[lane]) & mask); break;
    case INSTRUCTION_MULTIPLY: EACH((left[lane] * right[lane]) & mask); break;
    case INSTRUCTION_AND: EACH(left[lane] & right[lane]); break;
    case INSTRUCTION_OR: EACH(left[lane] | right[lane]); break;
    case INSTRUCTION_XOR: EACH(left[lane] ^ right[lane]); break;
    case INSTRUCTION_SHIFT_LEFT: EACH((left[lane] << right[lane]) & mask); break;
    case INSTRUCTION_SHIFT_RIGHT_UNSIGNED: EACH(left[lane] >> right[lane]); break;
    case INSTRUCTION_SHIFT_RIGHT_SIGNED: EACH((uint64_t)(SIGNED(left) >> right[lane]) & mask); break;
    case INSTRUCTION_RESIZE_SIGNED: EACH((uint64_t)SIGNED(left) & mask); break;
    case INSTRUCTION_EQUAL: EACH((left[lane] == right[lane]) ^ mask); break;
    case INSTRUCTION_LESS_UNSIGNED: EACH((left[lane] < right[lane]) ^ mask); break;
    case INSTRUCTION_LESS_SIGNED:
        EACH(((int64_t)(left[lane] << shift) < (int64_t)(right[lane] << shift)) ^ mask);
        break;
    case INSTRUCTION_SELECT: EACH(third[lane] ^ ((right[lane] ^ third[lane]) & -(uint64_t)(left[lane] != 0))); break;
    case INSTRUCTION_FLOAT_ADD: EACH_FLOAT_RESULT(x + y) break;
    case INSTRUCTION_FLOAT_SUBTRACT: EACH_FLOAT_RESULT(x - y) break;
    case INSTRUCTION_FLOAT_MULTIPLY: EACH_FLOAT_RESULT(x * y) break;
    case INSTRUCTION_FLOAT_DIVIDE: EACH_FLOAT_RESULT(x / y) break;
    case INSTRUCTION_FLOAT_ROOT: EACH_FLOAT_RESULT(_Generic(x, float : sqrtf, default : sqrt)(x)) break;
    case INSTRUCTION_FLOAT_COMPARE: compare_floats(mask, shift, left, right, result, count); break;
    case INSTRUCTION_FLOAT_RESIZE: EACH_FLOAT(x, double_bits, float_bits) break;
    default: EACH(shift ? float_bits((float)(int64_t)left[lane]) : double_bits((double)(int64_t)left[lane])); break;
    }
}

/* False if the power is negative, or it overflows. */
static bool raise_integer(int64_t base, int64_t exponent, Bits *result) {
    int64_t power = 1;
    bool is_unusual = exponent < 0;
    for (; exponent && !is_unusual; exponent >>= 1) {
        if (exponent & 1) is_unusual |= __builtin_mul_overflow(power, base, &power);
        if (exponent > 1) is_unusual |= __builtin_mul_overflow(base, base, &base);
    }
    *result = (uint64_t)power;
    return !is_unusual;
}

/* These are exact, so every C library agrees, and an f32 may be worked on as a double. False if one gives a NaN. */
static bool round_floats(Opcode code, bool is_single, const Bits *left, const Bits *right, Bits *result, size_t count) {
    bool has_nan = false;
    for (size_t lane = 0; lane < count; lane++) {
        double x = is_single ? as_float((uint32_t)left[lane]) : as_double(left[lane]);
        double exact = code == MATH_FLOOR  ? floor(x)
                       : code == MATH_CEIL ? ceil(x)
                       : code == MATH_ROUND
                           ? round(x)
                           : fmod(x, is_single ? as_float((uint32_t)right[lane]) : as_double(right[lane]));
        has_nan |= isnan(exact);
        result[lane] = is_single ? float_bits((float)exact) : double_bits(exact);
    }
    return !has_nan;
}

/* False if one gives a NaN, whose bits are the row's to choose. */
static bool call_each(double (*on_double)(double), float (*on_float)(float), unsigned shift, const Bits *left,
                      Bits *result, size_t count) {
    if (shift != 0 && shift != 32) return false;
    for (size_t lane = 0; lane < count; lane++)
        result[lane] = shift ? float_bits(on_float(as_float((uint32_t)left[lane])))
                             : double_bits(on_double(as_double(left[lane])));
    bool has_nan = false;
    for (size_t lane = 0; lane < count; lane++)
        has_nan |= shift ? isnan(as_float((uint32_t)result[lane])) : isnan(as_double(result[lane]));
    return !has_nan;
}

/* False if one is a NaN. Equal operands differ at most in the sign of a zero, so that bit decides for itself. */
static ALWAYS_INLINE bool choose_floats(bool is_maximum, bool is_single, const Bits *left, const Bits *right,
                                        Bits *result, size_t count) {
    uint64_t has_nan = 0, inverts = is_maximum ? 0 : UINT64_MAX;
    PRAGMA(omp simd reduction(| : has_nan))
    for (size_t lane = 0; lane < count; lane++) {
        uint64_t one = left[lane], other = right[lane];
        double x = is_single ? as_float((uint32_t)one) : as_double(one);
        double y = is_single ? as_float((uint32_t)other) : as_double(other);
        uint64_t is_less = x < y ? UINT64_MAX : 0, is_greater = x > y ? UINT64_MAX : 0;
        uint64_t is_equal = x == y ? UINT64_MAX : 0;
        uint64_t is_larger = is_greater | (is_equal & other);
        has_nan |= ~(is_less | is_greater | is_equal);
        result[lane] = other ^ ((one ^ other) & (is_larger ^ inverts));
    }
    return !has_nan;
}

/* Common ops that are plain but for a few operands. False if the batch has one, and must go through the op's row. */
static ALWAYS_INLINE bool take_shortcut(const Instruction *instruction, Bits *const *registers, size_t count) {
    const Bits *left = registers[instruction->inputs[0]], *right = registers[instruction->inputs[1]];
    Bits *result = registers[instruction->outputs[0]];
    uint64_t mask = instruction->mask;
    unsigned shift = instruction->shift;
    const Operation *op = instruction->op;
    bool is_unusual = false;
    switch (op->code) {
    case ARITH_ADDI: /* these four come here if they must not wrap */
    case ARITH_SUBI:
    case ARITH_MULI:
    case ARITH_INDEX_CAST:
        if (shift || mask != UINT64_MAX || (op->code != ARITH_INDEX_CAST && arith_overflow_flags(op))) return false;
        for (size_t lane = 0; lane < count; lane++) {
            int64_t x = (int64_t)left[lane], y = (int64_t)right[lane], exact = x;
            is_unusual |= op->code == ARITH_ADDI   ? __builtin_add_overflow(x, y, &exact)
                          : op->code == ARITH_SUBI ? __builtin_sub_overflow(x, y, &exact)
                                                   : op->code == ARITH_MULI && __builtin_mul_overflow(x, y, &exact);
            result[lane] = (uint64_t)exact;
        }
        return !is_unusual;
    case ARITH_DIVSI:
    case ARITH_DIVUI:
    case ARITH_REMSI:
    case ARITH_REMUI:
        for (size_t lane = 0; lane < count; lane++) is_unusual |= right[lane] == 0 || right[lane] == mask;
        if (is_unusual || (op->property_count && property_of(op, 0))) return false;
        for (size_t lane = 0; lane < count; lane++)
            result[lane] = op->code == ARITH_DIVUI   ? left[lane] / right[lane]
                           : op->code == ARITH_REMUI ? left[lane] % right[lane]
                           : op->code == ARITH_DIVSI ? (uint64_t)(SIGNED(left) / SIGNED(right)) & mask
                                                     : (uint64_t)(SIGNED(left) % SIGNED(right)) & mask;
        return true;
    case MATH_IPOWI:
        if (shift) return false;
        for (size_t lane = 0; lane < count; lane++)
            is_unusual |= !raise_integer((int64_t)left[lane], (int64_t)right[lane], &result[lane]);
        return !is_unusual;
    case MATH_FLOOR:
    case MATH_CEIL:
    case MATH_ROUND:
    case ARITH_REMF: return (shift == 0 || shift == 32) && round_floats(op->code, shift, left, right, result, count);
    case ARITH_MAXIMUMF:
    case ARITH_MAXNUMF:
    case ARITH_MINIMUMF:
    case ARITH_MINNUMF: {
        bool is_maximum = op->code == ARITH_MAXIMUMF || op->code == ARITH_MAXNUMF;
        return shift ? shift == 32 && choose_floats(is_maximum, true, left, right, result, count)
                     : choose_floats(is_maximum, false, left, right, result, count);
    }
    case MATH_EXP: return call_each(elementary_exp, elementary_expf, shift, left, result, count);
    case MATH_EXPM1: return call_each(elementary_expm1, elementary_expm1f, shift, left, result, count);
    case MATH_LOG: return call_each(elementary_log, elementary_logf, shift, left, result, count);
    case MATH_LOG1P: return call_each(elementary_log1p, elementary_log1pf, shift, left, result, count);
    case MATH_SIN: return call_each(elementary_sin, elementary_sinf, shift, left, result, count);
    case MATH_COS: return call_each(elementary_cos, elementary_cosf, shift, left, result, count);
    case MATH_TANH: return call_each(elementary_tanh, elementary_tanhf, shift, left, result, count);
    default: return false;
    }
}

DEFINE_FOR_BOTH_TARGETS(bool, take_shortcut, (const Instruction *instruction, Bits *const *registers, size_t count),
                        return take_shortcut(instruction, registers, count))

static Fault fail(const Instruction *instruction, const void *cause) {
    ((Instruction *)instruction)->cause = cause;
    return instruction;
}

static Fault evaluate_each(const Instruction *instruction, Bits *const *registers, size_t count, Arena *arena) {
    const Bits *guard = registers[instruction->guard];
    Bits *poison = registers[instruction->poison_output];
    Integer operands[MAX_OPERAND_LANES], results[MAX_RESULT_LANES];
    Evaluation evaluation = {arena, instruction->op, operands, results};
    for (size_t lane = 0; lane < count; lane++) {
        if (!guard[lane] || poison[lane]) continue;
        for (size_t input = 0; input < instruction->input_count; input++)
            operands[input] = (Integer){instruction->widths[input], {registers[instruction->inputs[input]][lane]}};
        EvaluationOutcome outcome = evaluate_lanes(&evaluation, instruction->is_exact);
        if (outcome == EVALUATION_POISON)
            poison[lane] = (uintptr_t)instruction->op;
        else if (outcome != EVALUATION_DEFINED)
            return fail(instruction, evaluation.reason);
        for (size_t output = 0; outcome == EVALUATION_DEFINED && output < instruction->output_count; output++)
            registers[instruction->outputs[output]][lane] = results[output].word;
    }
    return NULL;
}

/* A few ops work in twice their width. `arena` lives outside this frame, so that it keeps its value through a jump. */
static NEVER_INLINE Fault evaluate_with_escape(const Instruction *instruction, Bits *const *registers, size_t count,
                                               Arena *arena) {
    if (setjmp(*arena->escape)) return fail(instruction, NULL);
    return evaluate_each(instruction, registers, count, arena);
}

static Fault run_evaluation(const Binding *binding, const Instruction *instruction, Bits *const *registers,
                            size_t count) {
    memcpy(registers[instruction->poison_output], registers[instruction->poison_input], count * sizeof(Bits));
    if (take_shortcut_for(binding->uses_avx2)(instruction, registers, count)) return NULL;
    jmp_buf escape;
    Arena arena = {.budget = &binding->machine->task->budget, .escape = &escape};
    Fault fault = evaluate_with_escape(instruction, registers, count, &arena);
    arena_free(&arena);
    return fault;
}

static ALWAYS_INLINE void store_loaded(const Instruction *instruction, Bits *const *registers, size_t lane,
                                       const void *values, size_t lane_size, size_t position) {
    for (size_t part = 0, at = position * instruction->output_count; part < instruction->output_count; part++, at++)
        registers[instruction->outputs[part]][lane] =
            LIKELY(lane_size == sizeof(Bits)) ? ((const Bits *)values)[at] : bits_load(values, lane_size, at);
}

/* The usual load: one real number from a vector or a matrix. False if it is another, or an index is out of bounds. */
static ALWAYS_INLINE bool load_all(const Instruction *instruction, Bits *const *registers, size_t count) {
    const Dense *dense = (const Dense *)(uintptr_t)registers[instruction->inputs[0]][0];
    size_t order = instruction->input_count - 1U;
    if (instruction->output_count != 1 || order < 1 || order > 2) return false;
    const Bits *rows = registers[order == 2 ? instruction->inputs[1] : REGISTER_ZERO];
    const Bits *columns = registers[instruction->inputs[order]];
    uint64_t height = order == 2 ? (uint64_t)dense->shape[0] : 1, width = (uint64_t)dense->shape[order - 1];
    uint64_t positions[BATCH_SIZE], is_outside = 0;
    PRAGMA(omp simd reduction(| : is_outside))
    for (size_t lane = 0; lane < count; lane++) {
        /* Sizes are below 2^63, so the top bit tells. */
        is_outside |= rows[lane] | columns[lane] | (height - 1 - rows[lane]) | (width - 1 - columns[lane]);
        positions[lane] = rows[lane] * width + columns[lane];
    }
    if (is_outside >> 63) return false;
    Bits *result = registers[instruction->outputs[0]];
    const void *values = dense->data;
    if (dense->lane_size == sizeof(Bits))
        EACH(((const Bits *)values)[positions[lane]]);
    else if (dense->lane_size == sizeof(uint32_t))
        EACH(((const uint32_t __attribute__((may_alias)) *)values)[positions[lane]]);
    else
        return false;
    return true;
}
DEFINE_FOR_BOTH_TARGETS(bool, load_all, (const Instruction *instruction, Bits *const *registers, size_t count),
                        return load_all(instruction, registers, count))

static Fault run_load(const Binding *binding, const Instruction *instruction, Bits *const *registers, size_t count) {
    const Dense *dense = (const Dense *)(uintptr_t)registers[instruction->inputs[0]][0];
    const Bits *guard = registers[instruction->guard];
    if (!dense->data) return fail(instruction, "use after release");
    if (load_all_for(binding->uses_avx2)(instruction, registers, count)) return NULL;
    for (size_t lane = 0; lane < count; lane++) {
        if (!guard[lane]) continue;
        size_t position = 0;
        for (uint32_t mode = 0; mode + 1 < instruction->input_count; mode++) {
            uint64_t index = registers[instruction->inputs[mode + 1]][lane];
            if (index >= (uint64_t)dense->shape[mode]) return fail(instruction, "an index is out of bounds");
            position = position * (size_t)dense->shape[mode] + index;
        }
        store_loaded(instruction, registers, lane, dense->data, dense->lane_size, position);
    }
    return NULL;
}

static void run_look_up(const Instruction *instruction, Bits *const *registers, size_t count) {
    const Matrix *matrix = (const Matrix *)(uintptr_t)registers[instruction->inputs[0]][0];
    Element values[BATCH_SIZE];
    matrix_look_up(matrix, registers[instruction->inputs[1]], registers[instruction->inputs[2]], count, values);
    size_t lane_size = value_size(matrix->type) / instruction->output_count;
    for (size_t lane = 0; lane < count; lane++) store_loaded(instruction, registers, lane, values, lane_size, lane);
}

static NEVER_INLINE Fault run_guarded(const Binding *binding, const Instruction *instruction, Bits *const *registers,
                                      size_t count) {
    if (instruction->kind == INSTRUCTION_EVALUATE) return run_evaluation(binding, instruction, registers, count);
    if (instruction->kind == INSTRUCTION_LOAD) return run_load(binding, instruction, registers, count);
    if (instruction->kind == INSTRUCTION_LOOK_UP) return run_look_up(instruction, registers, count), NULL;
    const Bits *poison = registers[instruction->poison_input], *guard = registers[instruction->guard];
    for (size_t lane = 0; lane < count; lane++)
        if (poison[lane] && guard[lane]) return fail(instruction, (const void *)(uintptr_t)poison[lane]);
    return NULL;
}

static ALWAYS_INLINE void load_argument(const RegisterArgument *argument, const void *values, Bits **registers,
                                        size_t count) {
    Bits *result = registers[argument->first];
    switch (argument->size) {
    case 1: EACH_RESIZED(((const uint8_t *)values)[lane]); break;
    case 4: EACH_RESIZED(((const uint32_t __attribute__((may_alias)) *)values)[lane]); break;
    case 8: registers[argument->first] = (Bits *)values; break;
    default:
        EACH_RESIZED(((const Bits *)values)[2 * lane]);
        result = registers[argument->first + 1];
        EACH_RESIZED(((const Bits *)values)[2 * lane + 1]);
    }
}

static ALWAYS_INLINE void store_result(const RegisterProgram *program, Bits *const *registers, void *values,
                                       size_t count) {
    const Bits *first = registers[program->results[0]], *second = registers[program->results[1]];
    if (program->result_size == 1) {
        uint8_t *result = values;
        EACH_RESIZED((uint8_t)first[lane]);
    } else if (program->result_size == 4) {
        uint32_t __attribute__((may_alias)) *result = values;
        EACH_RESIZED((uint32_t)first[lane]);
    } else if (program->result_size == 16) {
        Bits *result = values;
        for (size_t lane = 0; lane < count; lane++) {
            result[2 * lane] = first[lane];
            result[2 * lane + 1] = second[lane];
        }
    } else if (first != values) {
        Bits *result = values;
        EACH(first[lane]);
    }
}

static ALWAYS_INLINE void load_arguments(const RegisterProgram *program, const Batch *batch, Bits **registers) {
    const void *ports[PORT_COUNT] = {batch->left, batch->right, batch->rows, batch->columns, batch->middles};
    for (uint32_t index = 0; index < program->arguments.count; index++)
        load_argument(&program->arguments.items[index], ports[program->arguments.items[index].port], registers,
                      batch->count);
}

static ALWAYS_INLINE Fault run_batch(const Binding *binding, Workspace *workspace, const Batch *batch) {
    const size_t count = batch->count, instruction_count = workspace->instruction_count;
    const Instruction *instructions = workspace->instructions;
    const Register left = workspace->pair[0], right = workspace->pair[1], direct_result = workspace->direct_result;
    Bits **registers = workspace->registers;
    if (UNLIKELY((workspace->work += count * instruction_count) > WORK_BETWEEN_POLLS)) {
        if (budget_check(&binding->machine->task->budget) != STATUS_OK) return &out_of_time;
        workspace->work = 0;
    }
    if (left) {
        registers[left] = (Bits *)batch->left;
        registers[right] = (Bits *)batch->right;
    } else {
        load_arguments(binding->program, batch, registers);
    }
    /* Only the last instruction writes it, and by then nothing else reads the batch. */
    if (direct_result) registers[direct_result] = batch->result;
    for (size_t index = 0; index < instruction_count; index++) {
        if (UNLIKELY(instructions[index].kind >= INSTRUCTION_EVALUATE)) {
            Fault fault = run_guarded(binding, &instructions[index], registers, count);
            if (fault) return fault;
        } else {
            run_plain(&instructions[index], registers, count);
        }
    }
    if (!direct_result) store_result(binding->program, registers, batch->result, count);
    return NULL;
}
DEFINE_FOR_BOTH_TARGETS(Fault, run_batch, (const void *binding, void *scratch, const Batch *batch),
                        return run_batch(binding, scratch, batch))

static Status report(const void *binding_pointer, Task *task, Fault fault) {
    Machine *machine = ((const Binding *)binding_pointer)->machine;
    const Instruction *instruction = fault;
    if (instruction == &out_of_time) return task_check(task);
    machine->op = instruction->op;
    if (instruction->kind == INSTRUCTION_REQUIRE_DEFINED) return machine_report_poison(machine, instruction->cause);
    const char *reason = reason_for_user(task, instruction->cause);
    return reason ? task_fail(task, STATUS_INVALID, NO_PLACE, "%s", reason) : task_fail_memory(task);
}

static bool read_uniform(Machine *machine, const Uniform *uniform, uint64_t *bits) {
    *bits = uniform->bits;
    if (!uniform->value) return true;
    const Type *type = uniform->value->type;
    Datum datum = captured_datum(machine, uniform->value);
    if (type_is_sparse(type)) {
        bool is_looked_up = datum_is(datum, &sparse_class) && !datum.object->released_by;
        if (is_looked_up) *bits = (uintptr_t)sparse_matrix(machine, datum_sparse(machine, datum), false);
        return is_looked_up;
    }
    if (type_is_shaped(type)) {
        *bits = (uintptr_t)datum.object;
        return datum_is(datum, &dense_class) && !datum.object->released_by && !((const Dense *)datum.object)->poison;
    }
    ScalarLane lane = scalar_lane(datum, type, uniform->part);
    *bits = lane.bits.word;
    return !lane.poison;
}

bool register_program_bind(Machine *machine, const RegisterProgram *program, CustomOperator *custom) {
    Binding *binding = temporary_array(machine, 1, sizeof *binding + program->uniforms.count * sizeof(uint64_t));
    binding->machine = machine;
    binding->program = program;
    binding->uses_avx2 = cpu_use_avx2(&machine->task->budget);
    for (uint32_t index = 0; index < program->uniforms.count; index++)
        if (!read_uniform(machine, &program->uniforms.items[index], &binding->uniforms[index])) return false;
    custom->program = binding;
    custom->scratch_size = scratch_size(program);
    custom->prepare = prepare;
    custom->evaluate = run_batch_for(binding->uses_avx2);
    custom->report = report;
    return true;
}
