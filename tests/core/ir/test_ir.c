#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/dialects/registry.h"
#include "core/driver/optimize.h"
#include "core/ir/analysis/control_flow.h"
#include "core/ir/builder.h"
#include "core/ir/syntax/format.h"

static void run_in_context(void (*work)(Context *, void *)) {
    Task task = {0};
    Context context;
    context_initialize(&context, &task, &standard_registry);
    if (context_run(&context, work, NULL) != STATUS_OK) fail_msg("%s", task.diagnostics.first->message);
    context_destroy(&context);
    assert_int_equal(task.budget.used, 0);
}

static uint64_t next_random(uint64_t *state) { return *state = hash_combine(*state, 1); }

static void check_rows(Context *context, void *argument UNUSED) {
    for (size_t index = 0; index < standard_registry.dialect_count; index++) {
        const Dialect *dialect = standard_registry.dialects[index];
        for (size_t row = 0; dialect && row < dialect->operation_count; row++) {
            const OperationDefinition *definition = &dialect->operations[row];
            assert_int_equal(definition->code, index * OPCODES_PER_DIALECT + row + 1);
            assert_ptr_equal(registry_find_operation(&standard_registry, text_from(definition->name)), definition);
            Schema *schema = schema_of(context, definition->code);
            if (definition->format) format_of(context, schema);
            if (!definition->format) assert_int_equal(definition->parse != NULL, definition->print != NULL);
        }
    }
}

static void every_row_is_well_formed(void **state UNUSED) { run_in_context(check_rows); }

enum { BLOCK_COUNT = 12 };

static void mark_reachable(const Block *block, const Block *avoided, Map *reached, Arena *arena) {
    if (block == avoided || map_get(reached, block)) return;
    map_put(arena, reached, block, block);
    for (uint32_t index = 0; index < block->last->successor_count; index++)
        mark_reachable(successor_of(block->last, index), avoided, reached, arena);
}

/* By definition, one block dominates another if the entry cannot reach that without it. */
static void check_dominators(Context *context, void *argument UNUSED) {
    static const OperationDefinition jump = {.name = "test.jump", .traits = TRAIT_UNREGISTERED};
    uint64_t seed = 1;
    for (int round = 0; round < 500; round++) {
        Builder builder = {context};
        Region *region = region_create(context);
        Block *blocks[BLOCK_COUNT];
        for (size_t index = 0; index < BLOCK_COUNT; index++)
            blocks[index] = builder_add_block(&builder, region, NO_TYPES);
        for (size_t index = 0; index < BLOCK_COUNT; index++) {
            OperationState state = {.definition = &jump};
            for (uint64_t count = 1 + next_random(&seed) % 2; count > 0; count--)
                list_push(&context->arena, &state.successors, blocks[1 + next_random(&seed) % (BLOCK_COUNT - 1)]);
            builder_move_to_end(&builder, blocks[index]);
            builder_create(&builder, &state);
        }
        Dominance dominance = {.context = context};
        FOR_EACH_BLOCK (upper, region) {
            Map reached = {0};
            mark_reachable(region->first, upper, &reached, &context->arena);
            FOR_EACH_BLOCK (lower, region)
                assert_int_equal(block_dominates(&dominance, upper, lower), map_get(&reached, lower) == NULL);
        }
    }
}

static void dominators_match_their_definition(void **state UNUSED) { run_in_context(check_dominators); }

static void check_map(Context *context, void *argument UNUSED) {
    enum { KEYS = 300 };
    static const char keys[KEYS];
    const void *expected[KEYS] = {0};
    Map map = {0};
    uint64_t seed = 2;
    for (int round = 0; round < 20000; round++) {
        size_t key = next_random(&seed) % KEYS, probe = next_random(&seed) % KEYS;
        expected[key] = next_random(&seed) % 2 ? &keys[probe] : NULL;
        map_put(&context->arena, &map, &keys[key], expected[key]);
        assert_ptr_equal(map_get(&map, &keys[probe]), expected[probe]);
    }
}

static void a_map_matches_an_array(void **state UNUSED) { run_in_context(check_map); }

static Status optimize_chain(Task *task, size_t length) {
    Budget unlimited = {0};
    Buffer text = {.budget = &unlimited};
    buffer_append_string(&text, "func.func @f(%v0: i32) -> i32 {\n%c = arith.constant 3 : i32\n");
    for (size_t index = 0; index < length; index++)
        buffer_format(&text, "%%v%zu = arith.muli %%v%zu, %%v0 : i32\n", index + 1, index);
    buffer_format(&text, "return %%v%zu : i32\n}\n", length);
    OptimizeOptions options = {.passes = TEXT(DEFAULT_OPTIMIZE_PASSES ",inline,symbol-dce"), .print_after_all = true};
    OptimizeResult result;
    Status status = optimize(task, (Source){TEXT("chain"), buffer_text(&text)}, &options, NULL, &result);
    optimize_result_free(&result);
    buffer_free(&text);
    assert_int_equal(task->budget.used, 0);
    assert_int_equal(task->diagnostics.error_count > 0, status != STATUS_OK);
    diagnostics_clear(&task->diagnostics);
    return status;
}

static void each_refused_allocation_is_an_error(void **state UNUSED) {
    for (size_t failing = 1; true; failing++) {
        Task task = {.budget.failing_allocation = failing};
        Status status = optimize_chain(&task, 2000);
        bool met_fault = task.budget.allocation_count >= failing;
        assert_int_equal(status, met_fault ? STATUS_OUT_OF_MEMORY : STATUS_OK);
        if (met_fault) continue;
        assert_true(failing > 10);
        return;
    }
}

static void the_budget_stops_the_optimizer(void **state UNUSED) {
    MemoryPool pool = {.limit = 256 * KIBIBYTE};
    assert_int_equal(optimize_chain(&(Task){.budget.pool = &pool}, 5000), STATUS_TOO_LARGE);
    assert_int_equal(optimize_chain(&(Task){.budget.cancelled = true}, 10), STATUS_CANCELLED);
    assert_int_equal(optimize_chain(&(Task){.budget.deadline = clock_seconds() - 1e-3}, 10), STATUS_DEADLINE);
}

static void claim_blocks(Context *context, void *argument UNUSED) { scratch_claim(context, SCRATCH_OF_BLOCKS); }

static void claim_twice(Context *context, void *argument) {
    scratch_claim(context, SCRATCH_OF_BLOCKS | SCRATCH_OF_VALUES);
    claim_blocks(context, argument);
}

static void scratch_has_one_user_at_a_time(void **state UNUSED) {
    Task task = {0};
    Context context;
    context_initialize(&context, &task, &standard_registry);
    scratch_claim(&context, SCRATCH_OF_OPERATIONS);
    assert_int_equal(context_run(&context, claim_twice, NULL), STATUS_INTERNAL);
    assert_int_equal(context.claimed_scratch, SCRATCH_OF_OPERATIONS);
    assert_int_equal(context_run(&context, claim_blocks, NULL), STATUS_OK);
    scratch_release(&context, SCRATCH_OF_BLOCKS);
    assert_int_equal(context_run(&context, claim_blocks, NULL), STATUS_OK);
    context_destroy(&context);
    diagnostics_clear(&task.diagnostics);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_is_well_formed),       cmocka_unit_test(dominators_match_their_definition),
        cmocka_unit_test(a_map_matches_an_array),         cmocka_unit_test(each_refused_allocation_is_an_error),
        cmocka_unit_test(the_budget_stops_the_optimizer), cmocka_unit_test(scratch_has_one_user_at_a_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
