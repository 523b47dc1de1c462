#include "core/driver/batches.h"

#include "core/ir/analysis/symbols.h"
#include "core/ir/syntax/parser.h"
#include "core/ir/verify/verifier.h"
#include "core/passes/mutable_tensors.h"
#include "core/support/threads.h"

/* Its IR takes about six times that, which a core's own cache holds. */
#define USUAL_BATCH_BYTES (128 * KIBIBYTE)

typedef struct FunctionBatch {
    struct Batches *all;
    const char *start, *end; /* the last has no end until it is parsed */
    PrintedBatch *printed;
    Operation *module;
    OperationList symbol_users;
    OptimizeStatistics statistics;
    Gap gap;
} FunctionBatch;

typedef struct Batches {
    const PipelineStep *steps;
    const OptimizeOptions *options;
    OptimizeResult *result;
    const Parser *parser; /* the parent context's, waiting at the first batch */
    LIST_OF(FunctionBatch) list;
    PrintedBatch *printed;
    Operation *outline; /* a module of the symbols and their uses, with no bodies */
    bool syntax_was_2022;
    atomic_uint next; /* the first that no thread has taken */
    atomic_bool has_failed;
} Batches;

/* Cutting. A cut is a guess, which the batch before confirms by ending there. */

static size_t batch_bytes(const OptimizeOptions *options) {
    return options->batch_bytes ? options->batch_bytes : USUAL_BATCH_BYTES;
}

/* The first function that starts a line after `position`, which may pass the end; NULL if none does. */
static const char *find_function(Text text, size_t position) {
    const char *end = text.data + text.length;
    for (const char *cursor = text.data + MINIMUM(position, text.length); true;) {
        const char *line = memchr(cursor, '\n', (size_t)(end - cursor));
        const char *symbol = line ? memchr(line, '@', (size_t)(end - line)) : NULL;
        if (!symbol) return NULL;
        line = memrchr(line, '\n', (size_t)(symbol - line));
        Text start = text_trim(text_between(line, symbol));
        if (text_starts_with(start, "func.func")) return start.data;
        cursor = symbol;
    }
}

bool batches_suit_source(const OptimizeOptions *options, Text source) {
    return source.length / 2 >= batch_bytes(options) && find_function(source, batch_bytes(options));
}

static void cut(Context *context, Batches *batches, const char *start) {
    const char *end = context->source.text.data + context->source.text.length;
    while (start) {
        const char *next = find_function(text_between(start, end), batch_bytes(batches->options));
        list_push(&context->arena, &batches->list, (FunctionBatch){batches, start, next});
        start = next;
    }
    if (batches->list.count < 2) context_give_up(context);
    batches->printed = ARENA_ARRAY(&context->arena, PrintedBatch, batches->list.count);
    for (uint32_t index = 0; index < batches->list.count; index++)
        batches->list.items[index].printed = &batches->printed[index];
}

/* One batch, in a child of the module's context. */

static void add_to_outline(Context *parent, void *argument) {
    const FunctionBatch *batch = argument;
    Block *outline = body_of(batch->all->outline, 0);
    FOR_EACH_OPERATION (op, body_of(batch->module, 0)) operation_append(operation_outline(parent, op), outline);
    for (uint32_t index = 0; index < batch->symbol_users.count; index++)
        operation_append(operation_outline(parent, batch->symbol_users.items[index]), outline);
}

static void read_batch(Context *context, FunctionBatch *batch) {
    const char *stop = batch->end;
    batch->module = parse_batch(context, batch->all->parser, batch->start, &stop);
    if ((batch->end && stop != batch->end) || context->saw_2022_encoding != batch->all->syntax_was_2022 ||
        !pipeline_can_split(batch->module))
        context_give_up(context);
    batch->end = stop;
    batch->gap = context->gap;
    batch->statistics.operations_before = verify_batch(context, batch->module, &batch->symbol_users);
    survey_module(context, batch->module);
    if (!context->sparse_tensors_are_values) context_give_up(context); /* that holds for other batches too */
    for (uint32_t index = 0; index < batch->symbol_users.count; index++)
        if (symbol_nearest_table(batch->symbol_users.items[index]) != batch->module) context_give_up(context);
    context_run_in_parent(context, add_to_outline, batch);
}

static void verify_function(Context *context, UNUSED const Pass *pass, Operation *root, void *module) {
    if (root != module) verify_operation(context, root);
}

static void optimize_batch(Context *context, void *argument) {
    FunctionBatch *batch = argument;
    const Batches *batches = batch->all;
    OptimizeStatistics *statistics = &batch->statistics;
    double start = clock_seconds();
    read_batch(context, batch);
    add_time_since(&start, &statistics->parse_seconds);

    bool verifies_each = !batches->options->skip_verify_each;
    pipeline_run(context, batches->steps, batch->module,
                 &(PipelineObserver){
                     .after = verifies_each ? verify_function : NULL, .user = batch->module, .allows_splitting = true});
    if (batches->steps && !verifies_each) verify_batch(context, batch->module, &(OperationList){0});
    FOR_EACH_NESTED (op, batch->module) statistics->operations_after++;
    add_time_since(&start, &statistics->pass_seconds);

    print_batch(context, batch->module, optimize_print_options(context, batches->options), batch->printed);
    add_time_since(&start, &statistics->print_seconds);
}

/* The module. */

static void take_batches(void *argument, UNUSED int thread) {
    Batches *batches = argument;
    for (uint32_t index; !batches->has_failed && (index = batches->next++) < batches->list.count;)
        if (context_run_child(batches->parser->context, optimize_batch, &batches->list.items[index]) != STATUS_OK)
            batches->has_failed = true;
}

static const char *run_batches(const Parser *parser, void *argument) {
    Batches *batches = argument;
    Context *parent = parser->context;
    batches->parser = parser;
    batches->syntax_was_2022 = parent->saw_2022_encoding;
    cut(parent, batches, parser->token.text.data);
    batches->outline = module_create(parent, block_create(parent, NO_TYPES, UNKNOWN_LOCATION));
    const Budget *budget = &parent->task->budget;
    threads_run(budget->thread_pool, MINIMUM(budget_threads(budget), (int)batches->list.count), take_batches, batches);
    if (batches->has_failed) context_give_up(parent);
    for (const FunctionBatch *batch = batches->list.items; batch <= &list_last(&batches->list); batch++)
        if (batch->gap.kind != GAP_NONE) context_note_gap(parent, batch->gap);
    return list_last(&batches->list).end;
}

static void statistics_add(OptimizeStatistics *sum, const OptimizeStatistics *part) {
    sum->operations_before += part->operations_before;
    sum->operations_after += part->operations_after;
    sum->parse_seconds += part->parse_seconds;
    sum->pass_seconds += part->pass_seconds;
    sum->print_seconds += part->print_seconds;
    sum->batches += part->batches;
}

/* The phases overlap, so each gets its share of the time that passed. */
static void add_statistics(const Batches *batches, double seconds) {
    OptimizeStatistics sum = {.batches = batches->list.count};
    for (uint32_t index = 0; index < batches->list.count; index++)
        statistics_add(&sum, &batches->list.items[index].statistics);
    double spent = sum.parse_seconds + sum.pass_seconds + sum.print_seconds, share = spent > 0 ? seconds / spent : 0;
    sum.parse_seconds *= share;
    sum.pass_seconds *= share;
    sum.print_seconds *= share;
    statistics_add(&batches->result->statistics, &sum);
}

static void optimize_around_batches(Context *context, void *argument) {
    Batches *batches = argument;
    double start = clock_seconds();
    Operation *module = parse_module_around(context, run_batches, batches);
    if (context->saw_2022_encoding != batches->syntax_was_2022) context_give_up(context);
    verify_operation(context, module);
    verify_outline(context, batches->outline);
    print_module_around(context, module, (PrintedBatchList){batches->printed, batches->list.count},
                        optimize_print_options(context, batches->options), &batches->result->output);
    add_statistics(batches, clock_seconds() - start);
}

void optimize_in_batches(Context *context, const PipelineStep *steps, const OptimizeOptions *options,
                         OptimizeResult *result) {
    /* These two number values or locations across functions. */
    if (options->print.generic || options->print.debug_info || !pipeline_is_local(steps, 1U << DIALECT_GRAPHBLAS))
        context_give_up(context);
    Batches batches = {steps, options, result};
    Status status = context_run(context, optimize_around_batches, &batches);
    for (uint32_t index = 0; batches.printed && index < batches.list.count; index++)
        printed_batch_free(&batches.printed[index]);
    if (status != STATUS_OK) context_escape(context, status);
}
