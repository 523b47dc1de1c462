/* POST /compile. */
#include "core/driver/compile/compile.h"

#include "api/problem.h"
#include "api/toolchain.h"
#include "core/driver/evaluate.h"

/* What the parameters fill starts it. */
typedef struct CompileRequest {
    CompileOptions options;
    ToolChoice choice;
} CompileRequest;

static bool describes_operand(const Field *field) { return strchr(field->name, '.') != NULL; }

static Status prepare(Request *request, Buffer *key) {
    bool has_expression = request_field(request, "expression");
    if (has_expression == (request_field(request, "ir") != NULL))
        return task_fail(&request->task, STATUS_MALFORMED, NO_PLACE, "give 'ir' or 'expression'%s",
                         has_expression ? ", not both" : "");
    for (const Field *field = request->fields; field && !has_expression; field = field->next)
        if (describes_operand(field) || strcmp(field->name, "entry") == 0)
            return task_fail(&request->task, STATUS_MALFORMED, NO_PLACE, "'%s' goes with 'expression', not with 'ir'",
                             field->name);
    return toolchain_choose(request, TEXT(UPSTREAM_ENGINE), &((CompileRequest *)request->options)->choice, key);
}

/* Fields are in order of name, so those of one operand are together. */
static Status gather_operands(Call *call, CompileOperand *operands, size_t *count) {
    for (const Field *field = call->request->fields; field; field = field->next) {
        if (!describes_operand(field)) continue;
        Text option = text_from(field->name), name = text_split(&option, '.');
        if (*count == 0 || !text_equal(operands[*count - 1].name, name)) {
            if (*count == MAX_EXPRESSION_OPERANDS)
                return task_fail(call->task, STATUS_TOO_LARGE, NO_PLACE, "an expression takes at most %d operands",
                                 MAX_EXPRESSION_OPERANDS);
            operands[(*count)++] = (CompileOperand){name};
        }
        CompileOperand *operand = &operands[*count - 1];
        *(text_is(option, "type")     ? &operand->type
          : text_is(option, "layout") ? &operand->layout
                                      : &operand->shape) = field_text(field);
    }
    return STATUS_OK;
}

static Status reply_compiled(Call *call, const CompileOptions *options, const ToolRun *run) {
    Task *task = call->task;
    Text errors = buffer_text(&run->errors);
    Buffer rest = {.budget = &task->budget};
    toolchain_read_diagnostics(errors, &task->diagnostics, &rest);
    buffer_free(&rest);
    if (run->exit_status == 0) {
        call_keep_notes(call);
        return reply_text(call, options->emit == EMIT_OBJECT ? "application/octet-stream" : "text/plain; charset=utf-8",
                          buffer_text(&run->output));
    }
    Status status = run->exit_status == EXIT_BAD_COMPILE_FLAG ? STATUS_MALFORMED
                    : tool_lacks_dialect(errors)              ? STATUS_UNSUPPORTED
                                                              : STATUS_INVALID;
    errors = text_trim(errors);
    if (task->diagnostics.error_count == 0)
        task_fail(task, status, NO_PLACE, "%.*s", (int)MINIMUM(errors.length, MAX_DIAGNOSTIC_MESSAGE), errors.data);
    return status;
}

static Status compile_in_toolchain(Call *call, const CompileRequest *own, const CompileInput *input) {
    Tool *tool;
    TRY(toolchain_open(call, &own->choice, &tool));
    ToolRun run = {buffer_text(&input->flags), input->name, input->text};
    Status status = input->has_upstream_passes ? toolchain_check_passes(call, tool, own->options.passes) : STATUS_OK;
    if (status == STATUS_OK) status = toolchain_run(call, tool, &run);
    if (status == STATUS_OK) status = reply_compiled(call, &own->options, &run);
    buffer_free(&run.output);
    buffer_free(&run.errors);
    toolchain_close(call, tool);
    return status;
}

static Status handle_compile(Call *call) {
    const CompileRequest *own = call->request->options;
    CompileOperand operands[MAX_EXPRESSION_OPERANDS];
    CompileJob job = {own->options, .operands = operands};
    if (job.options.file_name.length == 0) job.options.file_name = TEXT(UNNAMED_SOURCE);
    TRY(gather_operands(call, operands, &job.operand_count));
    bool has_expression = request_field(call->request, "expression");
    Text *source = has_expression ? &job.expression : &job.ir;
    Buffer scratch = {.budget = &call->task->budget};
    CompileInput input = {0};
    double start = clock_seconds();
    Status status = call_source(call, has_expression ? "expression" : "ir", &scratch, source);
    if (!source->data) *source = TEXT("");
    if (status == STATUS_OK) status = compile_prepare(call->task, &job, &input);
    call->optimize_seconds = clock_seconds() - start;
    if (status == STATUS_OK) status = compile_in_toolchain(call, own, &input);
    compile_input_free(&input);
    buffer_free(&scratch);
    return status;
}

const Handler compile_handler = {handle_compile, EFFORT_COMPUTE,     compile_parameters, sizeof(CompileRequest),
                                 .body = "ir",   .prepare = prepare, .is_cached = true};
