#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/dialects/arith/arith.h"
#include "core/dialects/func/func.h"
#include "core/dialects/scf/scf.h"
#include "core/ir/syntax/printer.h"
#include "core/ir/verify/verifier.h"

typedef struct Sample {
    uint32_t dimensions, results, reductions;
    int64_t step;
    const char *expected; /* the loop's text, or the verifier's message */
    Buffer text;
} Sample;

static void fill_reductions(Builder builder, const Operation *reduce) {
    for (size_t index = 0; index < reduce->region_count; index++) {
        Block *block = body_of(reduce, index);
        Value *left = argument_of(block, 0), *right = argument_of(block, 1);
        builder_move_to_end(&builder, block);
        Value *sum = build_binary(&builder, type_is_float(left->type) ? ARITH_ADDF : ARITH_ADDI, left, right);
        BUILD(&builder, SCF_REDUCE_RETURN, .operands = VALUES(sum));
    }
}

/* A function of two bounds, a float and an integer, whose loop sums the last two. */
static void build_sample(Context *context, void *argument) {
    Sample *sample = argument;
    Builder builder = {context};
    const Type *index = type_index(context);
    TypeList inputs = TYPES(index, index, type_float(context, FLOAT_F32), type_integer(context, 8));
    Operation *function = build_function(&builder, TEXT("sum"), inputs, (TypeList){inputs.items + 2, sample->results});
    Value **values = function_entry(function)->arguments.items, *step = build_index_constant(&builder, sample->step);
    Value *lower[] = {values[0], values[0]}, *upper[] = {values[1], values[1]}, *steps[] = {step, step};

    Operation *loop =
        build_parallel(&builder, (ValueList){lower, sample->dimensions}, (ValueList){upper, sample->dimensions},
                       (ValueList){steps, sample->dimensions}, (ValueList){values + 2, sample->results});
    BUILD(&builder, FUNC_RETURN, .operands = result_list(context, loop));
    builder_move_to_end(&builder, body_of(loop, 0));
    fill_reductions(builder, build_reduce(&builder, (ValueList){values + 2, sample->reductions}));
    verify_operation(context, function);
    print_module(context, function, (PrintOptions){0}, &sample->text);
}

static void check(Sample sample, Status expected) {
    Task task = {0};
    Context context;
    sample.text.budget = &task.budget;
    context_initialize(&context, &task, &standard_registry);
    assert_int_equal(context_run(&context, build_sample, &sample), expected);
    const char *found = expected == STATUS_OK ? buffer_string(&sample.text) : task.diagnostics.first->message;
    if (!strstr(found, sample.expected)) fail_msg("expected\n%s\nin\n%s", sample.expected, found);
    buffer_free(&sample.text);
    context_destroy(&context);
    diagnostics_clear(&task.diagnostics);
}

static void a_loop_takes_its_result_types_from_its_initial_values(void **state UNUSED) {
    check((Sample){.dimensions = 2,
                   .results = 2,
                   .reductions = 2,
                   .step = 4,
                   .expected =
                       "  %0:2 = scf.parallel (%arg4, %arg5) = (%arg0, %arg0) to (%arg1, %arg1) step (%c4, %c4) "
                       "init (%arg2, %arg3) -> (f32, i8) {\n"
                       "    scf.reduce(%arg2, %arg3 : f32, i8) {\n"
                       "    ^bb0(%arg6: f32, %arg7: f32):\n"
                       "      %1 = arith.addf %arg6, %arg7 : f32\n"
                       "      scf.reduce.return %1 : f32\n"
                       "    }, {\n"
                       "    ^bb0(%arg6: i8, %arg7: i8):\n"
                       "      %1 = arith.addi %arg6, %arg7 : i8\n"
                       "      scf.reduce.return %1 : i8\n"
                       "    }\n"
                       "  }\n"
                       "  return %0#0, %0#1 : f32, i8\n"},
          STATUS_OK);
}

static void a_loop_needs_no_reduction(void **state UNUSED) {
    check((Sample){.dimensions = 1,
                   .step = 1,
                   .expected = "  scf.parallel (%arg4) = (%arg0) to (%arg1) step (%c1) {\n    scf.reduce \n  }\n"},
          STATUS_OK);
}

static void a_wrongly_built_loop_does_not_verify(void **state UNUSED) {
    check((Sample){.step = 1, .expected = "needs at least one tuple element"}, STATUS_INVALID);
    check((Sample){.dimensions = 1, .expected = "constant step operand must be positive"}, STATUS_INVALID);
    check((Sample){.dimensions = 1,
                   .results = 2,
                   .reductions = 1,
                   .step = 1,
                   .expected = "number of results: 2 to be the same as number of reductions: 1"},
          STATUS_INVALID);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_takes_its_result_types_from_its_initial_values),
        cmocka_unit_test(a_loop_needs_no_reduction),
        cmocka_unit_test(a_wrongly_built_loop_does_not_verify),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
