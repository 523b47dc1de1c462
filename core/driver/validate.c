/* A run is recorded as text: what it prints, its results, and what is left in its mutable arguments. The passes are
 * right on an input if the record after them is the one before, except that poison may become anything. */
#include "core/driver/validate.h"

#include "core/dialects/func/func.h"
#include "core/driver/samples.h"
#include "core/execute/ops/lowered.h"
#include "core/execute/ops/operations.h"
#include "core/ir/verify/verifier.h"

enum {
    TRIALS = 128,
    STEPS_A_RUN = 20000, /* and STEPS_AN_OP for each op of the function, so that size alone never stops one */
    STEPS_AN_OP = 16,
    FULL_RUNS_A_FUNCTION = 24, /* its trials end once they have spent as much as this many */
    SLACK_AFTER_PASSES = 8,
    MAX_DIFFERENCES = 8,
    MAX_QUOTED = 400,
};

typedef struct Subject {
    Operation *original, *optimized;
    SampleConstants constants;
    uint64_t step_limit;
    const Type *type; /* before any pass */
} Subject;

typedef struct Difference {
    const Subject *subject;
    uint32_t trial;
    Text expected;
    const char *input, *found, *culprit;
} Difference;

typedef struct Validator {
    Context *context;
    const PipelineStep *steps;
    const PipelineObserver *observer;
    Operation *module, *original;
    Machine before, after;
    Buffer expected, found;
    Difference differences[MAX_DIFFERENCES];
    size_t difference_count;
} Validator;

typedef struct Trial {
    const Subject *subject;
    Operation *function; /* NULL to record only the input */
    uint32_t number;
} Trial;

static void record(Machine *machine, const char *label, uint32_t index, Datum datum, const Type *type) {
    buffer_format(machine->output, "%s%u = ", label, index);
    if (datum.kind == DATUM_OBJECT && datum.object->released_by)
        buffer_append_string(machine->output, "released\n");
    else if (datum.kind == DATUM_OBJECT && !type_is_shaped(type) && !type_is_number(type) && label[0] == '%')
        buffer_append_string(machine->output, "a random generator\n");
    else
        print_datum_line(machine, datum, type);
}

static void record_trial(Machine *machine, void *argument) {
    const Trial *trial = argument;
    const Type *type = trial->subject->type;
    Datum *arguments = temporary_array(machine, type->inputs.count + type->results.count, sizeof(Datum));
    Datum *results = arguments + type->inputs.count;
    sample_arguments(machine, &trial->subject->constants, trial->number, type->inputs, arguments);
    if (trial->function) call_with_tensors(machine, trial->function, arguments, results);
    bool proves_nothing =
        trial->function == trial->subject->original && type->results.count && !machine->output->length;
    for (uint32_t index = 0; index < type->results.count; index++)
        proves_nothing &= results[index].kind == DATUM_POISON;
    if (proves_nothing) machine_fail_poison(machine, results[0].source);
    for (uint32_t index = 0; trial->function && index < type->results.count; index++)
        record(machine, "result #", index, results[index], type->results.items[index]);
    for (uint32_t index = 0; index < type->inputs.count; index++) {
        const Type *input = type->inputs.items[index];
        if (!trial->function || input->kind == TYPE_MEMREF || type_is_sparse(input))
            record(machine, "%arg", index, arguments[index], input);
    }
}

/* Whether it ran to its end; if not, the machine says why. What stops the whole task escapes. */
static bool run_trial(Machine *machine, Trial trial, uint64_t steps) {
    machine_reset(machine);
    machine->output->length = 0;
    machine->is_strict = true;
    machine->steps_left = steps;
    Status status = machine_try(machine, record_trial, &trial);
    if (status == STATUS_OK || status == STATUS_INVALID || machine->stop == STOP_STEPS) return status == STATUS_OK;
    machine_report(machine);
    context_escape(machine->context, status);
}

/* Past one number, or one bracketed list. */
static Text skip_value(Text text) {
    size_t length = 0;
    for (int depth = 0; length < text.length && (depth || !strchr(",]\n", text.data[length])); length++)
        depth += (text.data[length] == '[') - (text.data[length] == ']');
    return text_drop(text, length);
}

static bool refines(Text found, Text expected) {
    while (expected.length && found.length) {
        bool is_poison = expected.data[0] == POISON_TEXT[0] && text_starts_with(expected, POISON_TEXT);
        if (!is_poison && expected.data[0] != found.data[0]) return false;
        expected = is_poison ? skip_value(expected) : text_drop(expected, 1);
        found = is_poison ? skip_value(found) : text_drop(found, 1);
    }
    return expected.length == found.length;
}

/* On one line, for a message. */
static const char *quote(Context *context, Text record_text) {
    record_text = text_trim(record_text);
    size_t length = MINIMUM(record_text.length, MAX_QUOTED), kept = 0;
    char *line = arena_allocate(&context->arena, 2 * length + sizeof "...");
    int depth = 0;
    for (size_t index = 0; index < length; index++) {
        char character = record_text.data[index];
        depth += (character == '[') - (character == ']');
        if (character == '\n' && depth == 0) line[kept++] = ',';
        if (character == '\n') character = ' ';
        if (character != ' ' || (kept && line[kept - 1] != ' ')) line[kept++] = character;
    }
    memcpy(line + kept, length < record_text.length ? "..." : "\0\0\0", sizeof "...");
    return line;
}

typedef enum Verdict { VERDICT_SAME, VERDICT_DIFFERENT, VERDICT_UNKNOWN } Verdict;

static Verdict judge(Machine *machine, Trial trial, Text expected) {
    if (!run_trial(machine, trial, trial.subject->step_limit * SLACK_AFTER_PASSES))
        return machine->stop == STOP_FAULT ? VERDICT_DIFFERENT : VERDICT_UNKNOWN;
    return refines(buffer_text(machine->output), expected) ? VERDICT_SAME : VERDICT_DIFFERENT;
}

static void note_difference(Validator *validator, const Subject *subject, uint32_t trial) {
    Context *context = validator->context;
    Machine *after = &validator->after;
    Difference *difference = &validator->differences[validator->difference_count++];
    *difference = (Difference){subject, trial, arena_copy_text(&context->arena, buffer_text(&validator->expected))};
    difference->found = after->errors.error_count ? arena_format(&context->arena, "an error: %s", machine_error(after))
                                                  : quote(context, buffer_text(&validator->found));
    run_trial(after, (Trial){subject, NULL, trial}, UINT64_MAX);
    difference->input = quote(context, buffer_text(&validator->found));
}

static void check_function(Validator *validator, const Subject *subject) {
    Context *context = validator->context;
    Machine *before = &validator->before;
    uint32_t trials = function_type(subject->original)->inputs.count ? TRIALS : 1;
    uint64_t spent = 0;
    bool has_compared = false;
    const char *obstacle = NULL;
    for (uint32_t trial = 0; trial < trials && spent < subject->step_limit * FULL_RUNS_A_FUNCTION; trial++) {
        bool is_defined = run_trial(before, (Trial){subject, subject->original, trial}, subject->step_limit);
        spent += subject->step_limit - before->steps_left;
        Verdict verdict = is_defined ? judge(&validator->after, (Trial){subject, subject->optimized, trial},
                                             buffer_text(&validator->expected))
                                     : VERDICT_UNKNOWN;
        if (verdict == VERDICT_DIFFERENT) {
            note_difference(validator, subject, trial);
            return;
        }
        has_compared |= verdict == VERDICT_SAME;
        const Machine *stopped = is_defined ? &validator->after : before;
        if (verdict == VERDICT_UNKNOWN && !obstacle)
            obstacle = arena_format(&context->arena, "%s%s",
                                    is_defined                    ? "after the passes, "
                                    : stopped->stop == STOP_FAULT ? "it is undefined on the inputs tried: "
                                                                  : "",
                                    machine_error(stopped));
    }
    if (!has_compared)
        context_report(context, SEVERITY_REMARK, subject->original->location, "@%s was not validated: %s",
                       function_name(subject->original).data, obstacle);
}

/* A private function whose type a pass has changed is checked through its callers. */
static bool survives(const Subject *subject, const Operation *function, const Operation *module) {
    return !function->erased && operation_is_within(function, module) && function_entry(function) &&
           (symbol_is_public(function) || function_type(function) == subject->type);
}

/* Finding the pass to blame: the pipeline runs again, on the copy, and is watched. */

static void blame_if_different(Context *context, const Pass *pass, Operation *root, void *user) {
    Validator *validator = user;
    for (size_t index = 0; index < validator->difference_count; index++) {
        Difference *difference = &validator->differences[index];
        Operation *function = difference->subject->original;
        if (difference->culprit || !survives(difference->subject, function, root)) continue;
        verify_operation(context, root);
        Trial trial = {difference->subject, function, difference->trial};
        if (judge(&validator->after, trial, difference->expected) == VERDICT_DIFFERENT)
            difference->culprit = pass->definition->name;
    }
}

static void replay(Context *context, void *argument) {
    Validator *validator = argument;
    pipeline_run(context, validator->steps, validator->original,
                 &(PipelineObserver){.after = blame_if_different, .user = validator});
}

static void report_differences(Validator *validator) {
    Context *context = validator->context;
    Diagnostics *diagnostics = &context->task->diagnostics, earlier = *diagnostics;
    *diagnostics = (Diagnostics){0}; /* the passes have made their remarks already */
    context_run(context, replay, validator);
    diagnostics_clear(diagnostics);
    *diagnostics = earlier;
    for (size_t index = 0; index < validator->difference_count; index++) {
        const Difference *difference = &validator->differences[index];
        const Operation *function = difference->subject->original;
        context_report(
            context, SEVERITY_ERROR, function->location,
            "%s changed what @%s does: for (%s) it gave (%s), and now gives (%s)",
            difference->culprit ? arena_format(&context->arena, "pass '%s'", difference->culprit) : "the pipeline",
            function_name(function).data, difference->input, quote(context, difference->expected), difference->found);
    }
    context_escape(context, STATUS_INVALID);
}

typedef LIST_OF(Subject) SubjectList;

static SubjectList list_subjects(Context *context, const Operation *original, const Operation *module) {
    SubjectList subjects = {0};
    Operation *twin = walk_next(module, module);
    for (Operation *op = walk_next(original, original); op;
         op = walk_next(op, original), twin = walk_next(twin, module)) {
        if (op->code != FUNC_FUNC || !function_entry(op)) continue;
        Subject subject = {op, twin, sample_constants_of(context, op), STEPS_A_RUN, function_type(op)};
        FOR_EACH_NESTED (inner, op) subject.step_limit += STEPS_AN_OP;
        list_push(&context->arena, &subjects, subject);
    }
    return subjects;
}

static void validate(Context *context, void *argument) {
    Validator *validator = argument;
    Map mapping = {0};
    validator->original = operation_clone(context, validator->module, &mapping);
    map_release(&context->arena, &mapping);
    SubjectList subjects = list_subjects(context, validator->original, validator->module);
    pipeline_run(context, validator->steps, validator->module, validator->observer);
    verify_operation(context, validator->module);
    for (uint32_t index = 0; index < subjects.count && validator->difference_count < MAX_DIFFERENCES; index++)
        if (survives(&subjects.items[index], subjects.items[index].optimized, validator->module))
            check_function(validator, &subjects.items[index]);
    if (validator->difference_count) report_differences(validator);
}

void validate_pipeline(Context *context, const PipelineStep *steps, Operation *module, const PipelineObserver *observer,
                       UNUSED void *user) {
    Validator validator = {context, steps, observer, module};
    validator.expected.budget = validator.found.budget = &context->task->budget;
    machine_initialize(&validator.before, &standard_operations, context, &validator.expected);
    machine_initialize(&validator.after, &standard_operations, context, &validator.found);
    Status status = context_run(context, validate, &validator);
    machine_reset(&validator.before);
    machine_reset(&validator.after);
    buffer_free(&validator.expected);
    buffer_free(&validator.found);
    if (status != STATUS_OK) context_escape(context, status);
}
