/* Which engine `auto` chooses, and what the built-in optimizer says when there is no other. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/driver/handover.h"
#include "core/driver/optimize.h"
#include "core/ir/schema.h"
#include "core/ir/upstream.h"

#define PLAIN "func.func @plain(%a: i32) -> i32 { %b = arith.andi %a, %a : i32 return %b : i32 }\n"
#define AFFINE "func.func @affine(%i: index) { %j = affine.apply affine_map<(d) -> (d + 1)>(%i) return }\n"
#define SLICE                                                                                                          \
    "func.func @slice(%t: tensor<2xf32>) {\n"                                                                          \
    "  %u = tensor.insert_slice %t into %t[0] [2] [1] : tensor<2xf32> into tensor<2xf32> return }\n"
#define CSR                                                                                                            \
    "tensor<?x?xf64, #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed), posWidth = 64, crdWidth = " \
    "64}>>"
#define GRAPHBLAS "func.func @rows(%a: " CSR ") { %n = graphblas.num_rows %a : " CSR " return }\n"
#define IN_FUNCTION(arguments, body) "func.func @f(" arguments ") {\n" body "\nreturn }\n"
#define LITERAL(string)                                                                                                \
    { (string), sizeof(string) - 1 }
#define OLDER(text)                                                                                                    \
    { SLICE text, .gap = "patterns tensor.insert_slice" }

typedef struct ChoiceCase {
    const char *source;
    OptimizeOptions options; /* with no passes, it runs canonicalize */
    bool is_handed_over;
    Status status;       /* where there is nobody to hand over to, or it stays */
    const char *gap;     /* its kind and name */
    const char *message; /* part of the first diagnostic, unless it is handed over */
} ChoiceCase;

static const ChoiceCase cases[] = {
    {PLAIN},
    {GRAPHBLAS},
    {"\"other.op\"() {a = #other.a, t = !other.t} : () -> ()", {.allow_unregistered = true}},

    /* What upstream knows. */
    {AFFINE, {{0}}, true, STATUS_UNSUPPORTED, "dialect affine", "engine mlir-opt"},
    {"tensor.pad", {{0}}, true, STATUS_UNSUPPORTED, "op tensor.pad", "engine mlir-opt"},
    {"\"tensor.pad\"() : () -> ()", {{0}}, true, STATUS_UNSUPPORTED, "op tensor.pad", "engine mlir-opt"},
    {"\"tensor.pad\"() : () -> ()", {.allow_unregistered = true}, true, STATUS_OK, "op tensor.pad", "weaker"},
    {"\"linalg.fill\"() : () -> ()", {.allow_unregistered = true}, true, STATUS_OK, "dialect linalg", "weaker"},
    {SLICE, {{0}}, true, STATUS_OK, "patterns tensor.insert_slice", "weaker"},
    {IN_FUNCTION("%i: index", "\"scf.parallel\"(%i, %i, %i, %i, %i) <{operandSegmentSizes = array<i32: 2, 2, 1, 0>}> ({"
                              "^bb0(%j: index): scf.reduce }) : (index, index, index, index, index) -> ()"),
     {{0}},
     true,
     STATUS_INVALID,
     .message = "as many lower and upper bounds"},
    {"func.func private @f(!async.token)", {{0}}, true, STATUS_UNSUPPORTED, "type async", "engine mlir-opt"},
    {"func.func private @f(!spirv.sampled_image<x>)", {{0}}, true, STATUS_OK, "type spirv", "weaker"},
    {"module attributes {a.b = #gpu.address_space<global>} {}", {{0}}, true, STATUS_UNSUPPORTED, "attribute gpu"},
    {"ML\xEFR", {{0}}, true, STATUS_UNSUPPORTED, "bytecode input", "engine mlir-opt"},
    {PLAIN, {LITERAL("cse,func.func(sccp{a={b}})")}, true, STATUS_UNSUPPORTED, "pass sccp", "engine mlir-opt"},
    {PLAIN, {LITERAL("inline{default-pipeline=sccp}")}, true, STATUS_UNSUPPORTED, "pass sccp"},
    {PLAIN, {LITERAL("canonicalize{disable-patterns=A,B}")}, true, STATUS_UNSUPPORTED, "option disable-patterns"},
    {PLAIN, {.flags = LITERAL("--cse\n--emit-bytecode")}, true, STATUS_UNSUPPORTED, "flag emit-bytecode"},
    {PLAIN, {.flags = LITERAL("-lower-affine")}, true, STATUS_UNSUPPORTED, "pass lower-affine"},
    {"oops\n// -----\n" AFFINE, {.split_input = true}, true, STATUS_UNSUPPORTED, "dialect affine"},
    {"oops // expected-error {{other words}}", {.verify_diagnostics = true}, true, STATUS_INVALID},
    {AFFINE, {LITERAL(DEFAULT_OPTIMIZE_PASSES), .has_default_passes = true}, true, STATUS_UNSUPPORTED},
    {"// graphblas.num_rows\nfunc.func private @graphblas.size()\n" AFFINE, {{0}}, true, STATUS_UNSUPPORTED},
    {SLICE IN_FUNCTION("", "%f = constant @f : () -> ()"), {{0}}, true, STATUS_OK},

    /* What nobody knows. */
    {"arith.addii", .status = STATUS_INVALID, .message = "did you mean 'arith.addi'"},
    {"tensor.padd", .status = STATUS_INVALID, .message = "did you mean 'tensor.pad'"},
    {"team.op", .status = STATUS_UNSUPPORTED, .message = "--toolchain"},
    {"\"team.op\"() : () -> ()", .status = STATUS_UNSUPPORTED, .message = "'team.op'"},
    {"func.func private @f(!team.t)", .status = STATUS_UNSUPPORTED, .message = "--toolchain"},
    {"team.op // expected-error {{Dialect `team' not found}}\n// expected-note @above {{Available}}",
     {.verify_diagnostics = true}},
    {AFFINE, {LITERAL("sccp,lower-afine")}, .status = STATUS_MALFORMED, .message = "did you mean 'lower-affine'"},
    {AFFINE, {.flags = LITERAL("--sccp\n--emit-bytcode")}, .status = STATUS_MALFORMED, .message = "'--emit-bytecode'"},
    {PLAIN, {.engine = LITERAL("team-opt")}, .status = STATUS_UNSUPPORTED, .message = "'team-opt'"},

    /* What only we have, after a gap. */
    {SLICE GRAPHBLAS, .message = "weaker"},
    {SLICE "// -----\n" GRAPHBLAS, {.split_input = true}, .message = "weaker"},
    {SLICE, {LITERAL("cse,simplify-remainders")}, .message = "weaker"},
    {SLICE, {.syntax = SYNTAX_2022}, .message = "weaker"},
    {SLICE IN_FUNCTION("", ""), {.entry = LITERAL("f")}},
    {"\xEF\xBB\xBF" SLICE},
    OLDER("func @g() { return }"),
    OLDER("!t = type i32"),
    OLDER("func.func private @g(!llvm.ptr<i8>)"),
    OLDER("func.func private @g(!spv.array<2 x i32>)"),
    OLDER("func.func private @g(tensor<?xf64, #sparse_tensor.encoding<{dimLevelType = [\"compressed\"]}>>)"),
    OLDER(IN_FUNCTION("", "%c = constant 1 : i32")),
    OLDER(IN_FUNCTION("", "%s = shape.const_shape [1]")),
    OLDER(IN_FUNCTION("%a: " CSR, "sparse_tensor.release %a : " CSR)),
    OLDER(
        IN_FUNCTION("%a: tensor<2xf32>", "%b = tensor.expand_shape %a [[0, 1]] : tensor<2xf32> into tensor<1x2xf32>")),
    OLDER(IN_FUNCTION("%i: index", "scf.parallel (%j) = (%i) to (%i) step (%i) { scf.yield }")),
    {SLICE "\"memref.tensor_store\"() : () -> ()", {.allow_unregistered = true}},
    {"module attributes {graphblas.exact_integers} {" SLICE "}", .message = "weaker"},
    {"module attributes {graphblas.exact_integers} {" AFFINE "}", .status = STATUS_UNSUPPORTED},
    {"ML\xEFR graphblas.exact_integers", .status = STATUS_UNSUPPORTED},
    {AFFINE GRAPHBLAS, .status = STATUS_UNSUPPORTED},
    {GRAPHBLAS, {LITERAL("sccp")}, .status = STATUS_UNSUPPORTED},
    {PLAIN, {.flags = LITERAL("--sccp\n--graphblas-fuse")}, .status = STATUS_UNSUPPORTED},
    {AFFINE, {.validate = true}, .status = STATUS_UNSUPPORTED},
};

static void check_case(const ChoiceCase *expected, bool can_hand_over) {
    Task task = {0};
    OptimizeOptions options = expected->options;
    options.can_hand_over = can_hand_over;
    if (!options.passes.data) options.passes = TEXT("canonicalize");
    OptimizeResult result;
    Status status = optimize(&task, (Source){TEXT("test"), text_from(expected->source)}, &options, NULL, &result);
    const char *message = task.diagnostics.first ? task.diagnostics.first->message : "";
    bool goes = can_hand_over && expected->is_handed_over;
    if (status != (goes ? STATUS_ABANDONED : expected->status) ||
        (goes ? *message || result.output.length : expected->message && !strstr(message, expected->message)))
        fail_msg("%s\nwith can_hand_over=%d: %s: %s", expected->source, can_hand_over, status_describe(status),
                 message);
    if (expected->gap) {
        Text name = text_from(expected->gap), kind = text_split(&name, ' ');
        assert_true(text_is(kind, gap_kind_name(result.gap.kind)));
        assert_string_equal(name.data, result.gap.name);
    }
    optimize_result_free(&result);
    diagnostics_clear(&task.diagnostics);
}

static void test_each_request_finds_its_engine(UNUSED void **state) {
    for (size_t index = 0; index < 2 * COUNT_OF(cases); index++) check_case(&cases[index / 2], index % 2);
}

static void test_a_gap_is_found_in_any_batch(UNUSED void **state) {
    ChoiceCase late = {PLAIN IN_FUNCTION("", "") SLICE,
                       {.batch_bytes = 16},
                       true,
                       STATUS_OK,
                       "patterns tensor.insert_slice",
                       "weaker"};
    check_case(&late, false);
    check_case(&late, true);
}

static void test_an_op_is_upstreams_unless_its_row_says_otherwise(UNUSED void **state) {
    const Registry *registry = optimizer_dialects();
    for (size_t index = 0; index < registry->dialect_count; index++) {
        const Dialect *dialect = registry->dialects[index];
        for (size_t row = 0; dialect && dialect->is_partial && row < dialect->operation_count; row++) {
            const OperationDefinition *op = &dialect->operations[row];
            if (!upstream_find(UPSTREAM_OPERATIONS, text_from(op->name)) != (op->coverage == COVERAGE_OWN))
                fail_msg("%s has the wrong coverage", op->name);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_request_finds_its_engine),
        cmocka_unit_test(test_a_gap_is_found_in_any_batch),
        cmocka_unit_test(test_an_op_is_upstreams_unless_its_row_says_otherwise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
