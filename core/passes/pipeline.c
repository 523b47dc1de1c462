#include "core/passes/pipeline.h"

#include "core/ir/schema.h"
#include "core/ir/upstream.h"
#include "core/passes/graphblas_folds.h"
#include "core/passes/mutable_tensors.h"

enum { MAX_PIPELINE_DEPTH = 32, MAX_PIPELINE_STEPS = 1000 };

typedef struct PipelineParser {
    Context *context;
    const PassDefinition *const *passes;
    Text whole, rest;
    size_t steps;
    Gap gap; /* the first; it waits until the rest is known to have no mistake */
} PipelineParser;

static _Noreturn void fail(const PipelineParser *parser, const char *message) {
    context_fail(parser->context, STATUS_MALFORMED, UNKNOWN_LOCATION, "%s, at character %zu of the pipeline '%.*s'",
                 message, (size_t)(parser->rest.data - parser->whole.data) + 1, TEXT_ARGUMENTS(parser->whole));
}

static bool take(PipelineParser *parser, char wanted) {
    parser->rest = text_trim(parser->rest);
    if (parser->rest.length == 0 || parser->rest.data[0] != wanted) return false;
    parser->rest = text_drop(parser->rest, 1);
    return true;
}

/* Up to the first of `stops` that is outside quotes and brackets, if `nests`. */
static Text take_until(PipelineParser *parser, const char *stops, bool nests) {
    size_t length = 0, depth = 0;
    for (char quote = 0; length < parser->rest.length; length++) {
        char character = parser->rest.data[length];
        if (!quote && depth == 0 && character && strchr(stops, character)) break;
        if (!nests) continue;
        if (character == '"' || character == '\'') quote = !quote ? character : quote == character ? 0 : quote;
        if (!quote && (character == '{' || character == '(')) depth++;
        if (!quote && depth && (character == '}' || character == ')')) depth--;
    }
    Text taken = {parser->rest.data, length};
    parser->rest = text_drop(parser->rest, length);
    return text_trim(taken);
}

static Text unquoted(Text value) {
    if (value.length < 2) return value;
    char first = value.data[0], last = value.data[value.length - 1];
    bool is_wrapped = first == '{' ? last == '}' : (first == '"' || first == '\'') && last == first;
    return is_wrapped ? text_trim((Text){value.data + 1, value.length - 2}) : value;
}

static const char *hint(Context *context, const Suggestion *suggestion) {
    return suggestion->nearest ? arena_format(&context->arena, "; did you mean '%s'?", suggestion->nearest) : "";
}

static void defer_gap(PipelineParser *parser, GapKind kind, const char *name) {
    if (parser->gap.kind == GAP_NONE) parser->gap = (Gap){kind, name, .is_fatal = true};
}

/* NULL for one that only upstream has. */
static const PassDefinition *find_pass(PipelineParser *parser, Text name) {
    const char *upstream = upstream_find(UPSTREAM_PASSES, name);
    for (const PassDefinition *const *pass = parser->passes; *pass; pass++) {
        if (!text_is(name, (*pass)->name)) continue;
        if (!upstream) parser->context->own_feature = (*pass)->name;
        return *pass;
    }
    if (upstream) return defer_gap(parser, GAP_PASS, upstream), NULL;
    Suggestion suggestion = {name};
    for (const PassDefinition *const *pass = parser->passes; *pass; pass++)
        suggestion_offer(&suggestion, (*pass)->name);
    upstream_offer(UPSTREAM_PASSES, &suggestion);
    context_fail(parser->context, STATUS_MALFORMED, UNKNOWN_LOCATION,
                 "'%.*s' does not refer to a registered pass or pass pipeline%s", TEXT_ARGUMENTS(name),
                 hint(parser->context, &suggestion));
}

static void set_option(PipelineParser *parser, Pass *pass, Text name, Text value) {
    Context *context = parser->context;
    if (!pass->definition) return;
    Suggestion suggestion = {name};
    const PassOption *options = pass->definition->options;
    for (size_t index = 0; options && options[index].name; index++) {
        if (text_is(name, options[index].name)) {
            pass->options[index] = value;
            pass->has_given_options = true;
            return;
        }
        suggestion_offer(&suggestion, options[index].name);
    }
    for (const char *const *other = pass->definition->missing_options; other && *other; other++) {
        if (text_is(name, *other)) {
            defer_gap(parser, GAP_OPTION, *other);
            return;
        }
        suggestion_offer(&suggestion, *other);
    }
    context_fail(context, STATUS_MALFORMED, UNKNOWN_LOCATION, "pass '%s' has no option '%.*s'%s",
                 pass->definition->name, TEXT_ARGUMENTS(name), hint(context, &suggestion));
}

static void parse_pass(PipelineParser *parser, Pass *pass, Text name) {
    pass->definition = find_pass(parser, name);
    pass->available = parser->passes;
    const PassOption *options = pass->definition ? pass->definition->options : NULL;
    for (size_t index = 0; options && options[index].name; index++)
        pass->options[index] = text_from(options[index].default_value ? options[index].default_value : "");
    if (!take(parser, '{')) return;
    while (!take(parser, '}')) {
        if (parser->rest.length == 0) fail(parser, "missing closing '}' while processing pass options");
        Text option = take_until(parser, "= \t\n}", false);
        set_option(parser, pass, option, take(parser, '=') ? unquoted(take_until(parser, " \t\n}", true)) : TEXT(""));
    }
}

static PipelineStep *parse_steps(PipelineParser *parser, size_t depth) {
    if (depth > MAX_PIPELINE_DEPTH) fail(parser, "the pipeline nests deeper than the limit of 32 levels");
    PipelineStep *first = NULL, **link = &first;
    do {
        Text name = take_until(parser, ",(){}", false);
        if (name.length == 0) continue;
        if (++parser->steps > MAX_PIPELINE_STEPS) fail(parser, "the pipeline is longer than the limit of 1000 steps");
        PipelineStep *step = *link = ARENA_NEW(&parser->context->arena, PipelineStep);
        link = &step->next;
        if (!take(parser, '(')) {
            parse_pass(parser, &step->pass, name);
            continue;
        }
        step->anchor = name;
        step->nested = parse_steps(parser, depth + 1);
        if (!take(parser, ')')) fail(parser, "encountered unbalanced parentheses while parsing pipeline");
    } while (take(parser, ','));
    return first;
}

PipelineStep *pipeline_parse(Context *context, const PassDefinition *const *passes, Text text) {
    if (text.length == 0) return NULL;
    PipelineParser parser = {context, passes, text, text};
    PipelineStep *steps = parse_steps(&parser, 0);
    if (parser.rest.length) fail(&parser, "expected ',' or the end");
    if (parser.gap.kind != GAP_NONE)
        context_fail(context, STATUS_MALFORMED, UNKNOWN_LOCATION, "the built-in optimizer has no %s '%s'%s",
                     parser.gap.kind == GAP_PASS ? "pass" : "pass option", parser.gap.name,
                     context_note_gap(context, parser.gap));
    return steps;
}

static void run_nested(Context *context, const PipelineStep *step, Operation *root, const PipelineObserver *observer) {
    bool takes_any = text_is(step->anchor, "any");
    const OperationDefinition *anchor = registry_find_operation(context->registry, step->anchor);
    if (anchor && !(anchor->traits & TRAIT_ISOLATED))
        context_fail(context, STATUS_MALFORMED, UNKNOWN_LOCATION,
                     "trying to schedule a pass on '%s', an operation not marked as 'IsolatedFromAbove'", anchor->name);
    for (size_t index = 0; index < root->region_count; index++)
        FOR_EACH_BLOCK (block, region_of(root, index))
            FOR_EACH_OPERATION_SAFELY (op, block) {
                if (takes_any ? !has_trait(op, TRAIT_ISOLATED) : !text_is(step->anchor, operation_name(op))) continue;
                if (op->code == OPCODE_UNREGISTERED)
                    context_fail(context, STATUS_INVALID, op->location,
                                 "'%s' op trying to schedule a pass on an unregistered operation", operation_name(op));
                pipeline_run(context, step->nested, op, observer);
            }
}

static void run_pass(Context *context, const Pass *pass, Operation *root, const PipelineObserver *observer) {
    context_step(context);
    if (observer && observer->before) observer->before(context, pass, root, observer->user);
    if (!pass_is_idle(context, pass)) {
        bool has_custom_folds = pin_custom_folds(context, root);
        pass->definition->run(context, root, pass);
        if (has_custom_folds) unpin_custom_folds(context, root);
    }
    if (observer && observer->after) observer->after(context, pass, root, observer->user);
}

static bool is_local(const PipelineStep *step) {
    return step && step->pass.definition && step->pass.definition->is_local && !step->pass.has_given_options;
}

/* A symbol with no body, as a global, gives a local pass nothing to do. */
static bool is_bare_symbol(const Operation *op) {
    return !op->region_count && !op->operand_count && !op->result_count && !op->definition->fold &&
           !op->definition->patterns;
}

bool pipeline_can_split(const Operation *root) {
    if (!has_trait(root, TRAIT_SYMBOL_TABLE) || !body_of(root, 0) || !body_of(root, 0)->first) return false;
    FOR_EACH_OPERATION (op, body_of(root, 0))
        if (!has_trait(op, TRAIT_SYMBOL) || !(has_trait(op, TRAIT_ISOLATED) || is_bare_symbol(op))) return false;
    return true;
}

static bool are_local(const PipelineStep *steps, uint32_t absent_dialects, bool is_nested) {
    for (const PipelineStep *step = steps; step; step = step->next) {
        const PassDefinition *pass = step->pass.definition;
        if (!pass            ? !are_local(step->nested, absent_dialects, true)
            : pass->only_for ? pass->only_for & ~absent_dialects
                             : !(is_nested ? pass->is_local : is_local(step)))
            return false;
    }
    return true;
}

bool pipeline_is_local(const PipelineStep *steps, uint32_t absent_dialects) {
    return are_local(steps, absent_dialects, false);
}

/* Takes each function through a whole run of local passes while it is in cache. */
static void run_local_passes(Context *context, const PipelineStep *first, Operation *root,
                             const PipelineObserver *observer) {
    if (pipeline_can_split(root))
        FOR_EACH_OPERATION (op, body_of(root, 0)) run_local_passes(context, first, op, observer);
    else if (root->region_count)
        for (const PipelineStep *step = first; is_local(step); step = step->next)
            run_pass(context, &step->pass, root, observer);
}

/* Runs each pass of a nested pipeline over the whole module before the next begins. */
static void run_one_by_one(Context *context, const PipelineStep *outer, Operation *module,
                           const PipelineObserver *observer) {
    for (const PipelineStep *inner = outer->nested; inner; inner = inner->next) {
        survey_module(context, module);
        PipelineStep alone = {inner->pass, inner->anchor, inner->nested};
        run_nested(context, &(PipelineStep){.anchor = outer->anchor, .nested = &alone}, module, observer);
    }
}

void pipeline_run(Context *context, const PipelineStep *steps, Operation *root, const PipelineObserver *observer) {
    for (const PipelineStep *step = steps; step; step = step->next) {
        if (!root->block) survey_module(context, root);
        /* A pass that erases the last writer of sparse tensors changes what the next may do in every function. */
        bool may_interleave = root->block || context->sparse_tensors_are_values;
        if (may_interleave && is_local(step) && (!observer || observer->allows_splitting)) {
            run_local_passes(context, step, root, observer);
            while (is_local(step->next)) step = step->next;
        } else if (step->pass.definition) {
            run_pass(context, &step->pass, root, observer);
        } else {
            (may_interleave ? run_nested : run_one_by_one)(context, step, root, observer);
        }
    }
}
