#include "core/ir/context.h"

#include "core/ir/uniquer.h"

void context_initialize(Context *context, Task *task, const Registry *registry) {
    *context = (Context){
        .arena = {.budget = &task->budget}, .task = task, .registry = registry, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void context_destroy(Context *context) { arena_free(&context->arena); }

Status context_run(Context *context, void (*work)(Context *, void *), void *argument) {
    jmp_buf escape, *outer = context->arena.escape;
    const unsigned claimed_scratch = context->claimed_scratch;
    context->arena.escape = &escape;
    if (setjmp(escape) == 0) {
        work(context, argument);
        context->arena.escape = outer;
        return STATUS_OK;
    }
    context->arena.escape = outer;
    context->claimed_scratch = claimed_scratch;
    Status status = context->failure;
    context->failure = STATUS_OK;
    if (status != STATUS_OK) return status;
    /* The arena jumps with no status. */
    return context->is_tentative ? STATUS_OUT_OF_MEMORY : task_fail_memory(context->task);
}

void context_escape(Context *context, Status status) {
    context->failure = status;
    longjmp(*context->arena.escape, 1);
}

void context_give_up(Context *context) { context_escape(context, STATUS_ABANDONED); }

void context_fail_memory(Context *context) { context_escape(context, STATUS_OK); }

Status context_run_child(Context *parent, void (*work)(Context *, void *), void *argument) {
    Context child;
    Uniquer uniquer = {0};
    context_initialize(&child, parent->task, parent->registry);
    child.allow_unregistered = parent->allow_unregistered;
    child.prints_locations = parent->prints_locations;
    child.saw_2022_encoding = parent->saw_2022_encoding;
    child.skips_line_cache = parent->skips_line_cache;
    child.source = parent->source;
    child.stops_at_gap = parent->stops_at_gap;
    child.is_tentative = true;
    child.parent = parent;
    child.uniquer = &uniquer;
    Status status = context_run(&child, work, argument);
    context_destroy(&child);
    return status;
}

void context_run_in_parent(Context *child, void (*work)(Context *, void *), void *argument) {
    Context *parent = child->parent;
    pthread_mutex_lock(&parent->lock);
    Status status = context_run(parent, work, argument);
    child->uniquer->may_need_aliases |= parent->uniquer && parent->uniquer->may_need_aliases;
    pthread_mutex_unlock(&parent->lock);
    if (status != STATUS_OK) context_escape(child, status);
}

const char *context_note_gap(Context *context, Gap gap) {
    if (gap.is_fatal || context->gap.kind == GAP_NONE) context->gap = gap;
    if (gap.kind == GAP_UNKNOWN_DIALECT)
        return "; a tool that has the dialect can serve it: sinterd --toolchain NAME=PATH, and engine=NAME";
    if (context->stops_at_gap) context_escape(context, STATUS_ABANDONED);
    return context->gap_advice ? context->gap_advice : "";
}

void context_check_budget(Context *context) {
    Status status = context->is_tentative ? budget_check(&context->task->budget) : task_check(context->task);
    if (status != STATUS_OK) context_escape(context, status);
}

static void index_lines(Context *context) {
    if (context->line_starts.count) return;
    Text text = context->source.text;
    NumberList starts = {0};
    for (Text rest = text; true;) {
        list_push(&context->arena, &starts, (int64_t)(text.length - rest.length));
        const char *newline = rest.length ? memchr(rest.data, '\n', rest.length) : NULL;
        if (!newline) break;
        rest = text_between(newline + 1, text.data + text.length);
    }
    context->line_starts = starts;
}

static uint64_t first_line(const Context *context) { return MAXIMUM(context->source.first_line, 1); }

static Text line_text(const Context *context, size_t index) {
    const NumberList *starts = &context->line_starts;
    Text text = context->source.text;
    if (index + 1 < starts->count) text.length = (size_t)starts->items[index + 1] - 1;
    if (text.length) text = text_drop(text, (size_t)starts->items[index]);
    if (text.length && text.data[text.length - 1] == '\r') text.length--;
    return text;
}

static Place place_of_offset(Context *context, size_t offset) {
    index_lines(context);
    size_t low = 0, high = context->line_starts.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *((size_t)context->line_starts.items[middle] <= offset ? &low : &high) = middle;
    }
    return (Place){context->source.name, first_line(context) + low,
                   offset - (size_t)context->line_starts.items[low] + 1, line_text(context, low)};
}

Place context_place(Context *context, Location location) {
    const Source *source = &context->source;
    if (location.bits == location_of_whole_source().bits)
        return (Place){source->name, source->first_column ? source->first_line : 0, source->first_column};
    if (location_is_offset(location)) return place_of_offset(context, location_offset(location));
    Place place = NO_PLACE;
    if (!location.bits || !location_find_file(location_attribute(context, location), &place)) return NO_PLACE;
    if (!text_equal(place.file, context->source.name) || place.line < first_line(context)) return place;
    index_lines(context);
    size_t index = place.line - first_line(context);
    if (index < context->line_starts.count) place.source_line = line_text(context, index);
    return place;
}

void context_report_list(Context *context, Severity severity, Location location, const char *format,
                         va_list arguments) {
    if (context->is_tentative) context_give_up(context);
    diagnostics_add_list(&context->task->diagnostics, severity, context_place(context, location), format, arguments);
}

void context_report(Context *context, Severity severity, Location location, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    context_report_list(context, severity, location, format, arguments);
    va_end(arguments);
}

void context_fail(Context *context, Status status, Location location, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    context_report_list(context, SEVERITY_ERROR, location, format, arguments);
    va_end(arguments);
    context_escape(context, status);
}

void context_end_with_note(Context *context, Location location, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    context_report_list(context, SEVERITY_NOTE, location, format, arguments);
    va_end(arguments);
    context_escape(context, STATUS_INVALID);
}
