#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdio.h>

#include "core/dialects/arith/arith.h"
#include "core/driver/validate.h"
#include "core/passes/passes.h"

/* (x % C1) % C2 -> x % C2, under a condition on the two divisors. */
static void merge_remainders(Operation *root, bool (*applies)(uint64_t inner, uint64_t outer)) {
    FOR_EACH_NESTED (op, root) {
        const Operation *inner = op->code == ARITH_REMUI ? defined_by(operand_of(op, 0), ARITH_REMUI) : NULL;
        if (inner &&
            applies(value_constant(operand_of(inner, 1))->bits.word, value_constant(operand_of(op, 1))->bits.word))
            operation_set_operand(op, 0, operand_of(inner, 0));
    }
}

static bool outer_divides_inner(uint64_t inner, uint64_t outer) { return inner % outer == 0; }
static bool inner_divides_outer(uint64_t inner, uint64_t outer) { return outer % inner == 0; }

static void run_right_rule(UNUSED Context *context, Operation *root, UNUSED const Pass *pass) {
    merge_remainders(root, outer_divides_inner);
}

static void run_wrong_rule(UNUSED Context *context, Operation *root, UNUSED const Pass *pass) {
    merge_remainders(root, inner_divides_outer);
}

static void drop_effects(UNUSED Context *context, Operation *root, UNUSED const Pass *pass) {
    for (Operation *op = walk_first_post_order(root), *next; op; op = next) {
        next = walk_next_post_order(op, root);
        if (op->result_count == 0 && op->operand_count && !has_trait(op, TRAIT_TERMINATOR)) operation_erase(op);
    }
}

/* Takes the second choice of every select, as if its condition were false. */
static void ignore_guards(UNUSED Context *context, Operation *root, UNUSED const Pass *pass) {
    FOR_EACH_NESTED (op, root)
        if (op->code == ARITH_SELECT) operation_set_operand(op, 1, operand_of(op, 2));
}

static const PassDefinition right_rule = {"right-rule", .run = run_right_rule};
static const PassDefinition wrong_rule = {"wrong-rule", .run = run_wrong_rule};
static const PassDefinition effect_dropper = {"drop-effects", .run = drop_effects};
static const PassDefinition guard_ignorer = {"ignore-guards", .run = ignore_guards};
static const PassDefinition *const passes[] = {&right_rule,    &wrong_rule, &effect_dropper,
                                               &guard_ignorer, &cse_pass,   NULL};

typedef struct Outcome {
    Status status;
    size_t diagnostic_count, allocation_count;
    char error[1024];
} Outcome;

static Outcome validate_failing(const char *text, const char *pipeline, size_t failing_allocation) {
    Task task = {.budget.failing_allocation = failing_allocation};
    OptimizeResult result;
    Outcome outcome = {optimize(&task, (Source){TEXT("test"), text_from(text)},
                                &(OptimizeOptions){text_from(pipeline), .validate = true},
                                &(OptimizeHooks){passes, validate_pipeline}, &result)};
    const Diagnostic *error = diagnostics_first_error(&task.diagnostics);
    if (error) snprintf(outcome.error, sizeof outcome.error, "%d: %s", (int)error->place.line, error->message);
    outcome.diagnostic_count = task.diagnostics.count;
    outcome.allocation_count = task.budget.allocation_count;
    optimize_result_free(&result);
    diagnostics_clear(&task.diagnostics);
    assert_int_equal(task.budget.used, 0);
    return outcome;
}

static void assert_caught(const char *text, const char *pipeline, const char *expected) {
    Outcome outcome = validate_failing(text, pipeline, 0);
    assert_int_equal(outcome.status, STATUS_INVALID);
    if (!strstr(outcome.error, expected)) fail_msg("\"%s\" lacks \"%s\"", outcome.error, expected);
}

#define REMAINDERS(name, inner, outer)                                                                                 \
    "func.func @" name "(%x: i32) -> i32 { %a = arith.constant " inner " : i32  %b = arith.constant " outer " : i32 "  \
    "%0 = arith.remui %x, %a : i32  %1 = arith.remui %0, %b : i32  return %1 : i32 }\n"
static const char remainders[] = REMAINDERS("narrowing", "32", "4") REMAINDERS("widening", "4", "32");

static void the_right_remainder_rule_passes(UNUSED void **state) {
    Outcome outcome = validate_failing(remainders, "cse,right-rule,cse", 0);
    assert_int_equal(outcome.status, STATUS_OK);
    assert_int_equal(outcome.diagnostic_count, 0);
}

static void the_wrong_remainder_rule_is_caught_and_blamed(UNUSED void **state) {
    const char *expected =
        "2: pass 'wrong-rule' changed what @widening does: for (%arg0 = -1) it gave (result #0 = 3), "
        "and now gives (result #0 = 31)";
    assert_caught(remainders, "right-rule,wrong-rule,cse", expected);
    assert_caught(remainders, "cse,func.func(right-rule,wrong-rule,cse)", expected);
}

static const char updater[] =
    "#CV = #sparse_tensor.encoding<{map = (i) -> (i : compressed), posWidth = 64, crdWidth = 64}>\n"
    "func.func @f(%a: tensor<?xf32, #CV>, %b: tensor<?xf32, #CV>) {\n"
    "  graphblas.update %a -> %b : tensor<?xf32, #CV> -> tensor<?xf32, #CV>  return }";

static void lost_effects_are_caught(UNUSED void **state) {
    assert_caught(
        "func.func @f(%m: memref<?xi8>, %i: index, %x: i8) { memref.store %x, %m[%i] : memref<?xi8>  return }",
        "drop-effects", "it gave (%arg0 = [");
    assert_caught("func.func @f(%x: i8) { graphblas.print %x {strings = [\"x is \"]} : i8  return }", "drop-effects",
                  "it gave (x is 0), and now gives ()");
    assert_caught(updater, "drop-effects", "pass 'drop-effects' changed what @f does");
}

#define GUARDED(special, user)                                                                                         \
    "func.func @f(%x: i64) -> i64 { %one = arith.constant 1 : i64  %c = arith.constant " special " : i64 "             \
    "%is = arith.cmpi eq, %x, %c : i64  %y = arith.select %is, %one, %x : i64 "                                        \
    "%r = " user " %one, %y : i64  return %r : i64 }"

static void new_faults_and_rare_inputs_are_caught(UNUSED void **state) {
    assert_caught(GUARDED("0", "arith.divsi"), "ignore-guards", "now gives (an error: division by zero)");
    assert_caught(GUARDED("64", "arith.shli"), "ignore-guards", "now gives (result #0 = poison)");
    assert_caught(GUARDED("123456789", "arith.addi"), "ignore-guards", "for (%arg0 = 123456789)");
}

static void no_refused_allocation_leaks_or_passes(UNUSED void **state) {
    for (size_t failing = validate_failing(updater, "drop-effects", 0).allocation_count; failing > 0; failing--)
        assert_int_not_equal(validate_failing(updater, "drop-effects", failing).status, STATUS_OK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_right_remainder_rule_passes),
        cmocka_unit_test(the_wrong_remainder_rule_is_caught_and_blamed),
        cmocka_unit_test(lost_effects_are_caught),
        cmocka_unit_test(new_faults_and_rare_inputs_are_caught),
        cmocka_unit_test(no_refused_allocation_leaks_or_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
