/* What ops compute when run, where no fold shows it: flags, undefined inputs, and ops that upstream never folds. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

#include "core/dialects/common/elementwise.h"
#include "core/dialects/registry.h"
#include "core/ir/syntax/parser.h"
#include "core/ir/verify/verifier.h"

#define POISON 1e300
#define UNDEFINED 2e300

/* The op takes %a to %d, of type !t. */
typedef struct Trial {
    const char *type, *op;
    void (*check)(Context *context, const Operation *op, const void *data);
    const void *data;
} Trial;

static void parse_and_check(Context *context, void *argument) {
    const Trial *trial = argument;
    context->source.text = text_from(arena_format(
        &context->arena, "!t = %s func.func @f(%%a: !t, %%b: !t, %%c: !t, %%d: !t, %%n: i64) { %s return }",
        trial->type, trial->op));
    Operation *module = parse_module(context);
    verify_operation(context, module);
    trial->check(context, body_of(body_of(module, 0)->first, 0)->first, trial->data);
}

static void run_trial(Trial trial) {
    Task task = {0};
    Context context;
    context_initialize(&context, &task, &standard_registry);
    if (context_run(&context, parse_and_check, &trial) != STATUS_OK) fail_msg("cannot read %s", trial.op);
    context_destroy(&context);
}

/* Fails unless the last result, read as signed, is `expected`. */
static void expect_result(Context *context, const Operation *op, const double *numbers, double expected) {
    Integer operands[MAX_LANE_OPERANDS], results[MAX_LANE_RESULTS];
    for (uint32_t index = 0; index < op->operand_count; index++) {
        const Type *type = operand_type(op, index);
        operands[index] = type_is_float(type)
                              ? float_from_double(&context->arena, type->float_kind, numbers[index])
                              : integer_from_signed(&context->arena, type->width, (int64_t)numbers[index]);
    }
    Evaluation evaluation = {.arena = &context->arena, .op = op, .operands = operands, .results = results};
    EvaluationOutcome outcome = op->definition->evaluate(&evaluation);
    assert_int_not_equal(outcome, EVALUATION_UNSUPPORTED);
    double found = outcome == EVALUATION_POISON ? POISON : UNDEFINED;
    if (outcome == EVALUATION_DEFINED) {
        const Type *type = result_type(op, op->result_count - 1);
        Integer last = results[op->result_count - 1];
        found = type_is_float(type) ? float_to_double(type->float_kind, last) : (double)integer_signed(last);
    } else {
        assert_non_null(evaluation.reason);
    }
    if (found != expected)
        fail_msg("%s of %g and %g gave %g, not %g", operation_name(op), numbers[0], numbers[1], found, expected);
}

/* Oracles for i8, in plain int. */

static double signed_fit(int exact) { return exact == (int8_t)exact ? exact : POISON; }
static double unsigned_fit(int exact) { return exact == (uint8_t)exact ? (int8_t)exact : POISON; }
static bool has_quotient(int a, int b) { return b != 0 && !(a == INT8_MIN && b == -1); }

#define A ((uint8_t)a)
#define B ((uint8_t)b)
#define ORACLES(ROW)                                                                                                   \
    ROW(add_nsw, "arith.addi %a, %b overflow<nsw>", signed_fit(a + b))                                                 \
    ROW(add_nuw, "arith.addi %a, %b overflow<nuw>", unsigned_fit(A + B))                                               \
    ROW(subtract_nsw, "arith.subi %a, %b overflow<nsw>", signed_fit(a - b))                                            \
    ROW(subtract_nuw, "arith.subi %a, %b overflow<nuw>", unsigned_fit(A - B))                                          \
    ROW(multiply_nsw, "arith.muli %a, %b overflow<nsw>", signed_fit(a *b))                                             \
    ROW(multiply_nuw, "arith.muli %a, %b overflow<nuw>", unsigned_fit(A *B))                                           \
    ROW(shift, "arith.shli %a, %b", B < 8 ? (int8_t)(A << B) : POISON)                                                 \
    ROW(shift_nsw, "arith.shli %a, %b overflow<nsw>", B < 8 ? signed_fit(a * (1 << B)) : POISON)                       \
    ROW(shift_nuw, "arith.shli %a, %b overflow<nuw>", B < 8 ? unsigned_fit(A << B) : POISON)                           \
    ROW(shift_exact, "arith.shrsi %a, %b exact", B < 8 && a % (1 << B) == 0 ? a >> B : POISON)                         \
    ROW(divide_exact, "arith.divsi %a, %b exact", !has_quotient(a, b) ? UNDEFINED : a % b ? POISON : (double)a / b)    \
    ROW(ceiling, "arith.ceildivsi %a, %b", has_quotient(a, b) ? ceil((double)a / b) : UNDEFINED)                       \
    ROW(floor, "arith.floordivsi %a, %b", has_quotient(a, b) ? floor((double)a / b) : UNDEFINED)                       \
    ROW(unsigned_ceiling, "arith.ceildivui %a, %b", b ? unsigned_fit((A + B - 1) / B) : UNDEFINED)                     \
    ROW(modulo, "spirv.SMod %a, %b", has_quotient(a, b) ? a - b *floor((double)a / b) : UNDEFINED)                     \
    ROW(remainder, "spirv.UMod %a, %b", b ? unsigned_fit(A % B) : UNDEFINED)

#define DEFINE_ORACLE(name, op, value)                                                                                 \
    static double oracle_##name(int a, int b) { return value; }
ORACLES(DEFINE_ORACLE)

typedef struct Oracle {
    const char *op;
    double (*value)(int a, int b);
} Oracle;

static void check_every_pair(Context *context, const Operation *op, const void *data) {
    const Oracle *oracle = data;
    for (int a = INT8_MIN; a <= INT8_MAX; a++)
        for (int b = INT8_MIN; b <= INT8_MAX; b++) expect_result(context, op, (double[]){a, b}, oracle->value(a, b));
}

static void every_pair_of_bytes(UNUSED void **state) {
#define ORACLE_ROW(name, op, value) {op " : !t", oracle_##name},
    static const Oracle oracles[] = {ORACLES(ORACLE_ROW)};
    for (size_t index = 0; index < COUNT_OF(oracles); index++)
        run_trial((Trial){"i8", oracles[index].op, check_every_pair, &oracles[index]});
}

typedef struct Example {
    const char *type, *op;
    double operands[MAX_LANE_OPERANDS], result;
} Example;

static const Example examples[] = {
    {"i16", "arith.trunci %a overflow<nsw> : !t to i8", {-128}, -128},
    {"i16", "arith.trunci %a overflow<nsw> : !t to i8", {128}, POISON},
    {"i16", "arith.trunci %a overflow<nuw> : !t to i8", {128}, -128},
    {"i16", "arith.trunci %a overflow<nuw> : !t to i8", {-1}, POISON},
    {"i65", "arith.muli %a, %b overflow<nsw> : !t", {0x1p32, 0x1p32}, POISON},
    {"i65", "arith.muli %a, %b overflow<nsw> : !t", {-3, 5}, -15},
    {"f32", "arith.truncf %a upward : !t to bf16", {257}, 258},
    {"f32", "arith.truncf %a downward : !t to bf16", {259}, 258},
    {"f32", "arith.truncf %a : !t to bf16", {257}, 256},
    {"f32", "arith.fptoui %a : !t to i8", {256}, POISON},
    {"f32", "arith.divf %a, %b fastmath<nnan> : !t", {0, 0}, POISON},
    {"f32", "arith.divf %a, %b fastmath<ninf> : !t", {1, 0}, POISON},
    {"f32", "arith.divf %a, %b fastmath<nnan> : !t", {1, 0}, INFINITY},
    {"f16", "arith.scaling_extf %a, %b : !t, !t to f32", {3, 7}, 12},
    {"f32", "arith.scaling_truncf %a, %b : !t, !t to f16", {3, 4}, 0.75},
    {"f16", "math.round %a : !t", {-2.5}, -3},
    {"f16", "math.trunc %a : !t", {-2.5}, -2},
    {"bf16", "math.sqrt %a : !t", {9}, 3},
    {"f64", "math.cbrt %a : !t", {-8}, -2},
    {"f64", "math.rsqrt %a : !t", {16}, 0.25},
    {"f64", "math.fma %a, %b, %c : !t", {1 + 0x1p-30, 1 - 0x1p-30, -1}, -0x1p-60},
    {"f64", "math.fpowi %a, %n : !t, i64", {-2, -3}, -0.125},
    {"f64", "math.fpowi %a, %n : !t, i64", {-2, 4}, 16},
    {"f64", "math.clampf %a to [%b, %c] : !t", {5, 1, 2}, 2},
    {"f64", "math.clampf %a to [%b, %c] : !t", {-5, 1, 2}, 1},
    {"f64", "math.clampf %a to [%b, %c] : !t", {5, 2, 1}, POISON},
    {"f64", "math.sincos %a : !t", {0}, 1},
    {"f64", "math.atan2 %a, %b : !t", {0, 0}, 0},
    {"i8", "math.ipowi %a, %b : !t", {0, -1}, UNDEFINED},
    {"f32", "spirv.FMod %a, %b : !t", {-7, 3}, 2},
    {"f32", "spirv.FRem %a, %b : !t", {-7, 3}, -1},
    {"f32", "spirv.FOrdNotEqual %a, %b : !t", {NAN, 3}, 0},
    {"f32", "spirv.FUnordLessThan %a, %b : !t", {NAN, 3}, -1},
    {"f32", "spirv.FOrdGreaterThanEqual %a, %b : !t", {3, 3}, -1},
    {"f32", "spirv.IsInf %a : !t", {-INFINITY}, -1},
    {"f32", "spirv.IsFinite %a : !t", {NAN}, 0},
    {"f32", "spirv.Bitcast %a : !t to i32", {1}, 0x3F800000},
    {"i8", "spirv.SConvert %a : !t to i32", {-1}, -1},
    {"i8", "spirv.UConvert %a : !t to i32", {-1}, 255},
    {"i8", "spirv.BitCount %a : !t", {-2}, 7},
    {"i8", "spirv.BitReverse %a : !t", {6}, 96},
    {"i8", "spirv.ShiftRightArithmetic %a, %n : !t, i64", {-8, 2}, -2},
    {"i8", "spirv.BitFieldInsert %a, %b, %c, %d : !t, !t, !t", {-1, 2, 4, 3}, -81},
    {"i8", "spirv.BitFieldSExtract %a, %b, %c : !t, !t, !t", {0x58, 3, 2}, -1},
    {"i8", "spirv.BitFieldUExtract %a, %b, %c : !t, !t, !t", {0x58, 3, 2}, 3},
    {"i64", "spirv.BitFieldSExtract %a, %b, %c : !t, !t, !t", {-1, 64, 0}, 0},
    {"i8", "spirv.BitFieldUExtract %a, %b, %c : !t, !t, !t", {1, 7, 2}, POISON},
};

static void check_example(Context *context, const Operation *op, const void *data) {
    const Example *example = data;
    expect_result(context, op, example->operands, example->result);
}

static void worked_examples(UNUSED void **state) {
    for (const Example *example = examples; example < examples + COUNT_OF(examples); example++)
        run_trial((Trial){example->type, example->op, check_example, example});
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_pair_of_bytes), cmocka_unit_test(worked_examples)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
