/* The input is a byte that picks the operands' type, then /multiply's `then`. Whatever parses must read back from its
 * normal form, and must either be refused for its type or build a module that verifies before and after fusion. */
#include <stdlib.h>

#include "core/driver/optimize.h"
#include "core/driver/run.h"
#include "core/frontend/multiply_program.h"
#include "core/ir/verify/verifier.h"

typedef struct Trial {
    MultiplyProgram program;
    bool was_built;
} Trial;

static void build_and_fuse(Context *context, void *argument) {
    Trial *trial = argument;
    Operation *module = multiply_program_build(context, &trial->program, &(MultiplyOperands){0});
    trial->was_built = true;
    verify_operation(context, module);
    pipeline_run(context, pipeline_parse(context, standard_passes, TEXT(DEFAULT_RUN_PASSES)), module, NULL);
    verify_operation(context, module);
}

static void check_normal_form(Task *task, const MultiplyProgram *program) {
    Buffer first = {&task->budget}, second = {&task->budget};
    multiply_program_format_steps(program, &first);
    MultiplyProgram again;
    if (multiply_program_set_steps(task, buffer_text(&first), &again) != STATUS_OK) abort();
    multiply_program_format_steps(&again, &second);
    if (!text_equal(buffer_text(&first), buffer_text(&second))) abort();
    buffer_free(&first);
    buffer_free(&second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const types[] = {"i64", "f32", "f64", "c128"};
    if (size == 0) return 0;
    Task task = {0};
    Trial trial = {0};
    multiply_program_set_semiring(&task, TEXT(DEFAULT_SEMIRING), &trial.program);
    if (multiply_program_set_steps(&task, (Text){(const char *)data + 1, size - 1}, &trial.program) == STATUS_OK) {
        check_normal_form(&task, &trial.program);
        const char *type = types[data[0] % COUNT_OF(types)];
        multiply_program_choose_type(&trial.program, type, type);
        Context context;
        context_initialize(&context, &task, &standard_registry);
        if (context_run(&context, build_and_fuse, &trial) != STATUS_OK && trial.was_built) abort();
        context_destroy(&context);
    }
    diagnostics_clear(&task.diagnostics);
    return 0;
}
