/* A module gives the same output, diagnostics and counts with the parser's line cache, and in batches on any number of
 * threads, as it does with neither. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <glob.h>
#include <stdio.h>

#include "core/driver/optimize.h"
#include "core/driver/transcript.h"

#define WHOLE SIZE_MAX
enum { EACH_FUNCTION = 1 };

static Budget unlimited;

typedef struct Outcome {
    Status status;
    Buffer said;
    size_t batches, allocations, peak;
} Outcome;

static Outcome run_task(Task *task, Text text, OptimizeOptions options, size_t batch_bytes) {
    OptimizeResult result;
    options.batch_bytes = batch_bytes;
    options.allow_unregistered = true;
    Outcome outcome = {optimize(task, (Source){TEXT("test"), text}, &options, NULL, &result), {&unlimited}};
    buffer_append_text(&outcome.said, buffer_text(&result.output));
    transcript_render_diagnostics(&task->diagnostics, "", &outcome.said);
    buffer_format(&outcome.said, "%zu to %zu", result.statistics.operations_before, result.statistics.operations_after);
    outcome.batches = result.statistics.batches;
    outcome.allocations = task->budget.allocation_count;
    outcome.peak = task->budget.peak;
    optimize_result_free(&result);
    diagnostics_clear(&task->diagnostics);
    assert_int_equal(task->budget.used, 0);
    return outcome;
}

/* Returns the number of batches. `is_valid` may be NULL. */
static size_t compare_all_ways(Text text, OptimizeOptions options, bool *is_valid) {
    static const struct {
        size_t batch_bytes;
        int threads;
        bool skips_line_cache;
    } ways[] = {{WHOLE, 1, false}, {EACH_FUNCTION, 1, true}, {EACH_FUNCTION, 1, false}, {EACH_FUNCTION, 3, false}};
    options.skips_line_cache = true;
    Outcome plain = run_task(&(Task){0}, text, options, WHOLE);
    size_t batches = plain.batches;
    assert_int_equal(batches, 0);
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        options.skips_line_cache = ways[way].skips_line_cache;
        Outcome fast = run_task(&(Task){.budget.threads = ways[way].threads}, text, options, ways[way].batch_bytes);
        assert_string_equal(buffer_string(&fast.said), buffer_string(&plain.said));
        assert_int_equal(fast.status, plain.status);
        batches = fast.batches;
        buffer_free(&fast.said);
    }
    if (is_valid) *is_valid = plain.status == STATUS_OK;
    buffer_free(&plain.said);
    return batches;
}

static size_t compare(Text text, OptimizeOptions options) { return compare_all_ways(text, options, NULL); }

static size_t count_batches(const char *text, const char *passes) {
    return compare(text_from(text), (OptimizeOptions){text_from(passes)});
}

#define EMPTY(name) "func.func @" name "() {\n return\n}\n"
#define MAP(expression) "affine_map<(i) -> (" expression ")>"
#define HOLDING(name, attribute) "func.func @" name "() {\n \"t.op\"() {a = " attribute "} : () -> ()\n return\n}\n"
#define CALLER                                                                                                         \
    "func.func @caller(%x: i32) -> i32 {\n %y = call @callee(%x) : (i32) -> i32\n"                                     \
    " %z = arith.subi %y, %y : i32\n return %z : i32\n}\n"
#define SPARSE "tensor<4xf64, #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>>"
#define CALLEE(type) "func.func private @callee(" type ") -> i32\n"

static const char linked[] = "#given = " MAP(
    "i + 7") "\n!long = memref<4xf32, #given>\n"
             "module @m attributes {t.a = " MAP("i + 3") "} {\n" CALLER HOLDING("f", "[" MAP("i + 2") ", #given]")
                 CALLEE("i32") HOLDING(
                     "g", "[!long, " MAP("i + 1") ", " MAP("i + 2") "]") "} loc(#later)\n#later = loc(\"a\":1:2)\n";

static void test_what_goes_in_batches(UNUSED void **state) {
    assert_int_equal(count_batches(linked, ""), 4);
    assert_int_equal(count_batches(linked, DEFAULT_OPTIMIZE_PASSES), 4);
    assert_int_equal(count_batches(linked, "func.func(canonicalize{top-down=false}),loop-invariant-code-motion"), 4);
    assert_int_equal(compare(TEXT(CALLER CALLEE("i32")), (OptimizeOptions){TEXT("cse"), .skip_verify_each = true}), 2);
    assert_int_equal(compare(text_from(linked), (OptimizeOptions){.print.local_scope = true}), 4);
    assert_int_equal(count_batches(EMPTY("f") "func.func @g() {\n return loc(#l)\n}\n#l = loc(unknown)", "cse"), 2);
    assert_int_equal(count_batches(EMPTY("f") HOLDING("g", "loc(\"a\")") HOLDING("h", "loc(\"a\")"), "cse"), 3);
}

static void test_what_is_taken_whole(UNUSED void **state) {
    static const char *const modules[] = {
        CALLER CALLEE("i64"),
        CALLER EMPTY("f"),
        EMPTY("f") EMPTY("g") EMPTY("f"),
        EMPTY("f") "func.func @g() {\n}\n"
                   "func.func @h() {\n %x = arith.constant 1 : i32\n}\n",
        EMPTY("f") "func.func @g() {\n \"t.op\"(%x) : (i1) -> ()\n return\n}\n",
        EMPTY("f") "func.func @g() {\n return loc(#never)\n}\n",
        EMPTY("f") "func.func @g() {\n \"t.op\"() ({\n func.call @f() : () -> ()\n}) : () -> ()\n return\n}\n",
        EMPTY("f") "func.func @g() {\n \"func.return\"() <{dropped}> : () -> ()\n}\n",
        EMPTY("f") "module {\n" EMPTY("g") "}\n",
        "module {\n" EMPTY("f") EMPTY("g") "}\n" EMPTY("h"),
        "module {\n}\n" EMPTY("f") EMPTY("g"),
        EMPTY("f") EMPTY("g") "%x = arith.constant 1 : i32\n",
        EMPTY("f") "#late = 1\n" HOLDING("g", "#late"),
        HOLDING("f", "distinct[0]<1>") HOLDING("g", "distinct[0]<1>"),
        "#d = distinct[5]<>\n" HOLDING("f", "#d") HOLDING("g", "#d"),
        EMPTY("f") HOLDING("g", "dense_resource<r> : tensor<1xi8>"),
        HOLDING("f", MAP("i + 1")) "func.func @g() {\n \"t.op\"() <{a = " MAP("i + 1") "}> : () -> ()\n return\n}\n",
        EMPTY("f") "func.func @g(%t: " SPARSE ") {\n sparse_tensor.release %t : " SPARSE "\n return\n}\n",
        EMPTY("f") HOLDING("g", "#sparse_tensor.encoding<{dimLevelType = [\"compressed\"]}>"),
    };
    for (size_t index = 0; index < COUNT_OF(modules); index++)
        assert_int_equal(count_batches(modules[index], "canonicalize"), 0);
    assert_int_equal(count_batches(linked, "symbol-dce"), 0);
    assert_int_equal(count_batches(linked, "canonicalize{max-num-rewrites=1}"), 0);
    assert_int_equal(compare(text_from(linked), (OptimizeOptions){.print.generic = true}), 0);
    assert_int_equal(compare(text_from(linked), (OptimizeOptions){.print.debug_info = true}), 0);
}

static void test_every_lit_file(UNUSED void **state) {
    glob_t found;
    size_t batches = 0;
    assert_int_equal(glob("tests/core/passes/lit/*/*.mlir", 0, NULL, &found), 0);
    for (size_t index = 0; index < found.gl_pathc; index++) {
        static char content[MEBIBYTE];
        FILE *file = fopen(found.gl_pathv[index], "r");
        assert_non_null(file);
        Text text = {content, fread(content, 1, sizeof content, file)};
        fclose(file);
        batches += compare(text, (OptimizeOptions){TEXT(DEFAULT_OPTIMIZE_PASSES), .split_input = true});
    }
    globfree(&found);
    assert_true(batches > 20);
}

/* In a form, $ defines a value, ~ uses one, & repeats the last name, and ? is a digit. */
static const char *const line_forms[] = {
    "$ = arith.addi ~, ~ : i32",
    "$ = arith.addi ~, & : i32",
    "$ = arith.subi ~, ~ overflow<nsw> : i32",
    "$ = arith.select %c, ~, ~ : i32",
    "$ = arith.constant ? : i32",
    "$, $ = arith.mului_extended ~, & : i32",
    "$ = \"arith.muli\"(~, ~) : (i32, i32) -> i32",
    "$ = \"t.op\"(~, ~, &) {text = \"&\"} : (i32, i32, i32) -> i32",
    "$ = call @f0(~, ~, %c) : (i32, i32, i1) -> i32",
    "$ = arith.xori ~, ~ : i32 loc(\"file\":?:1)",
    "$ = arith.ori ~,\n ~ : i32",
    "$ = arith.andi ~, ~ : i32 // &",
    "$ = arith.addi ~, ~ : i32 $ = arith.muli &, ~ : i32",
    "memref.store ~, %cell[] : memref<i32>",
    "\"t.use\"(~, &) : (i32, i32) -> ()",
    "scf.if %c {\n \"t.use\"(~, ~) : (i32, i32) -> ()\n}",
};

static size_t draw(uint64_t *state, size_t limit) { return (*state = hash_combine(*state, 1)) % limit; }

/* One name in `odds` is any at all, so it may be defined twice, used in its own definition, or never defined. */
static void append_line(Buffer *text, uint64_t *state, const char *form, size_t *defined, size_t odds) {
    size_t visible = *defined, name = 0;
    for (; *form; form++) {
        if (*form == '?') {
            buffer_format(text, "%zu", draw(state, 3));
        } else if (*form == '$' || *form == '~' || *form == '&') {
            if (*form == '$') name = (*defined)++;
            if (*form == '~') name = visible - 1 - draw(state, MINIMUM(visible, 3));
            if (*form == '&') name = MINIMUM(name, visible - 1);
            buffer_format(text, "%%v%zu", draw(state, odds) ? name : *defined - draw(state, 3));
        } else {
            buffer_append_character(text, *form);
        }
    }
    buffer_append_character(text, '\n');
}

static void test_random_modules(UNUSED void **unused) {
    enum { SEEDS = 300, FORMS_A_MODULE = 3 };
    size_t valid = 0, batched = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        uint64_t state = seed;
        const char *forms[FORMS_A_MODULE];
        for (size_t index = 0; index < FORMS_A_MODULE; index++)
            forms[index] = line_forms[draw(&state, COUNT_OF(line_forms))];
        Buffer text = {&unlimited};
        for (size_t function = 0; function < 3; function++) {
            size_t defined = 2;
            buffer_format(&text, "func.func @f%zu(%%v0: i32, %%v1: i32, %%c: i1) -> i32 {\n", function);
            buffer_append_string(&text, "%cell = memref.alloc() : memref<i32>\n");
            for (size_t line = 0; line < 24; line++)
                append_line(&text, &state, forms[draw(&state, FORMS_A_MODULE)], &defined, seed % 2 ? SIZE_MAX : 80);
            append_line(&text, &state, "return ~ : i32\n}", &defined, SIZE_MAX);
        }
        bool is_valid;
        OptimizeOptions options = {text_from(seed % 3 ? "" : "canonicalize,cse"), .print.debug_info = seed % 5 == 0};
        batched += compare_all_ways(buffer_text(&text), options, &is_valid) > 0;
        valid += is_valid;
        buffer_free(&text);
    }
    assert_in_range(valid, SEEDS / 2, SEEDS * 3 / 4);
    assert_true(batched > SEEDS / 3);
}

static void test_each_refused_allocation(UNUSED void **state) {
    OptimizeOptions options = {TEXT("canonicalize")};
    Outcome whole = run_task(&(Task){0}, text_from(linked), options, WHOLE);
    for (size_t failing = 1, allocations = 1; failing <= allocations; failing++) {
        Outcome outcome = run_task(&(Task){.budget = {.threads = 2, .failing_allocation = failing}}, text_from(linked),
                                   options, EACH_FUNCTION);
        if (outcome.status == STATUS_OK)
            assert_string_equal(buffer_string(&outcome.said), buffer_string(&whole.said));
        else
            assert_int_equal(outcome.status, STATUS_OUT_OF_MEMORY);
        allocations = outcome.allocations;
        buffer_free(&outcome.said);
    }
    buffer_free(&whole.said);
}

static void test_the_budget_holds(UNUSED void **state) {
    Buffer text = {&unlimited};
    for (int function = 0; function < 1000; function++) {
        buffer_format(&text, "func.func @f%d(%%v0: i32) -> i32 {\n", function);
        for (int op = 0; op < 100; op++) buffer_format(&text, "%%v%d = arith.addi %%v%d, %%v0 : i32\n", op + 1, op);
        buffer_append_string(&text, "return %v0 : i32\n}\n");
    }
    static const struct {
        size_t limit, batch_bytes;
        bool is_cancelled;
        Status status;
    } cases[] = {{8 * MEBIBYTE, 0, false, STATUS_OK},
                 {8 * MEBIBYTE, WHOLE, false, STATUS_TOO_LARGE},
                 {256 * KIBIBYTE, 0, false, STATUS_TOO_LARGE},
                 {8 * MEBIBYTE, 0, true, STATUS_CANCELLED}};
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        MemoryPool pool = {.limit = cases[index].limit};
        Task task = {.budget = {&pool, .threads = 2, .cancelled = cases[index].is_cancelled}};
        Outcome outcome =
            run_task(&task, buffer_text(&text), (OptimizeOptions){TEXT("canonicalize")}, cases[index].batch_bytes);
        assert_int_equal(outcome.status, cases[index].status);
        assert_true(outcome.peak <= pool.limit);
        buffer_free(&outcome.said);
        memory_pool_trim(&pool);
    }
    buffer_free(&text);
}

static void test_a_long_output_fits_as_it_does_whole(UNUSED void **state) {
    for (int parts = 1; parts <= 2; parts++) {
        Buffer text = {&unlimited};
        buffer_append_string(&text, parts == 2 ? EMPTY("first") "// -----\n#long = \"" : "#long = \"");
        buffer_append_repeated(&text, 'x', 10000);
        buffer_append_string(&text, "\"\n");
        for (int function = 0; function < 400; function++)
            buffer_format(&text, "func.func private @f%d() attributes {t.a = #long}\n", function);
        OptimizeOptions options = {.split_input = true};
        size_t fitted = 0;
        for (size_t limit = 4 * MEBIBYTE; limit <= 16 * MEBIBYTE; limit += MEBIBYTE) {
            MemoryPool pool = {.limit = limit};
            Outcome whole = run_task(&(Task){.budget = {&pool}}, buffer_text(&text), options, WHOLE);
            Outcome batched = run_task(&(Task){.budget = {&pool}}, buffer_text(&text), options, KIBIBYTE);
            if (whole.status == STATUS_OK) {
                assert_int_equal(batched.status, STATUS_OK);
                assert_true(text_equal(buffer_text(&batched.said), buffer_text(&whole.said)));
                fitted += batched.batches == 0;
            }
            buffer_free(&whole.said);
            buffer_free(&batched.said);
            memory_pool_trim(&pool);
        }
        assert_true(fitted > 0);
        buffer_free(&text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_what_goes_in_batches),
        cmocka_unit_test(test_what_is_taken_whole),
        cmocka_unit_test(test_every_lit_file),
        cmocka_unit_test(test_random_modules),
        cmocka_unit_test(test_each_refused_allocation),
        cmocka_unit_test(test_the_budget_holds),
        cmocka_unit_test(test_a_long_output_fits_as_it_does_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
