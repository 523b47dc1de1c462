#include "core/driver/handover.h"

#include "core/dialects/common/exact_integers.h"
#include "core/driver/toolchain/arguments.h"
#include "core/ir/schema.h"
#include "core/ir/syntax/parser.h"
#include "core/ir/upstream.h"
#include "core/passes/pass.h"

const char *gap_kind_name(GapKind kind) {
    static const char *const names[] = {
        [GAP_NONE] = "none",
        [GAP_DIALECT] = "dialect",
        [GAP_OPERATION] = "op",
        [GAP_PATTERNS] = "patterns",
        [GAP_TYPE] = "type",
        [GAP_ATTRIBUTE] = "attribute",
        [GAP_PASS] = "pass",
        [GAP_OPTION] = "option",
        [GAP_FLAG] = "flag",
        [GAP_BYTECODE] = "bytecode",
        [GAP_DIAGNOSTIC] = "diagnostic",
        [GAP_UNKNOWN_DIALECT] = "unknown",
    };
    return names[kind];
}

bool upstream_has_pass(Text name) { return upstream_find(UPSTREAM_PASSES, name); }
bool upstream_has_flag(Text name) { return upstream_find(UPSTREAM_FLAGS, name); }
const char *const *upstream_passes(void) { return upstream_names(UPSTREAM_PASSES); }
const char *const *upstream_dialects(void) { return upstream_names(UPSTREAM_DIALECTS); }

void upstream_suggest(Suggestion *suggestion) {
    upstream_offer(UPSTREAM_PASSES, suggestion);
    upstream_offer(UPSTREAM_FLAGS, suggestion);
}

/* GAP_NONE for one of our passes. */
static Gap gap_of_flag(Context *context, Text flag) {
    Text name = text_split(&flag, '=');
    while (text_starts_with(name, "-")) name = text_drop(name, 1);
    const char *pass = upstream_find(UPSTREAM_PASSES, name), *other = upstream_find(UPSTREAM_FLAGS, name);
    Suggestion suggestion = {name};
    for (const PassDefinition *const *ours = standard_passes; *ours; ours++) {
        suggestion_offer(&suggestion, (*ours)->name);
        if (!text_is(name, (*ours)->name)) continue;
        if (!pass) context->own_feature = (*ours)->name;
        return (Gap){GAP_NONE, (*ours)->name};
    }
    if (pass || other) return (Gap){pass ? GAP_PASS : GAP_FLAG, pass ? pass : other, .is_fatal = true};
    upstream_suggest(&suggestion);
    context_fail(context, STATUS_MALFORMED, UNKNOWN_LOCATION, "unknown flag or pass '--%.*s'%s", TEXT_ARGUMENTS(name),
                 suggestion.nearest ? arena_format(&context->arena, "; did you mean '--%s'?", suggestion.nearest) : "");
}

void refuse_flags(Context *context, Text flags) {
    Gap first = {GAP_NONE};
    while (flags.length) {
        context_step(context);
        Gap gap = gap_of_flag(context, text_split(&flags, '\n'));
        if (first.kind == GAP_NONE) first = gap;
    }
    bool is_ours = first.kind == GAP_NONE;
    if (is_ours) first = (Gap){GAP_FLAG, first.name, .is_fatal = true};
    const char *advice = context_note_gap(context, first);
    if (is_ours)
        context_fail(context, STATUS_MALFORMED, UNKNOWN_LOCATION,
                     "the built-in optimizer takes '%s' in 'passes', not as a flag", first.name);
    context_fail(context, STATUS_MALFORMED, UNKNOWN_LOCATION, "the built-in optimizer has no %s '--%s'%s",
                 gap_kind_name(first.kind), first.name, advice);
}

/* By tokens, since the parser may stop at a gap before it gets there. */
static void find_graphblas_name(Context *context, UNUSED void *argument) {
    Text text = context->source.text;
    const char *prefix = "graphblas.";
    if (!text_find(text, prefix)) return;
    if (text_starts_with(text, BYTECODE_MAGIC)) { /* which holds each name whole */
        if (text_find(text, EXACT_INTEGERS_ATTRIBUTE)) context->own_feature = EXACT_INTEGERS_ATTRIBUTE;
        return;
    }
    for (Token token = lex_token(context, text.data); token.kind != TOKEN_END && !context->own_feature;
         token = lex_token(context, token.text.data + token.text.length)) {
        context_step(context);
        Text name = token.kind == TOKEN_STRING ? (Text){token.text.data + 1, token.text.length - 2} : token.text;
        if (text_starts_with(name, prefix) && registry_find_operation(context->registry, name))
            context->own_feature = "the graphblas dialect";
        if (text_is(name, EXACT_INTEGERS_ATTRIBUTE)) context->own_feature = EXACT_INTEGERS_ATTRIBUTE;
    }
}

static void parse_only(Context *context, UNUSED void *argument) { parse_module(context); }

void find_own_feature(Context *context) {
    void (*const searches[])(Context *, void *) = {find_graphblas_name, parse_only};
    for (size_t index = 0; index < COUNT_OF(searches) && !context->own_feature; index++) {
        Status status = context_run(context, searches[index], NULL);
        if (status != STATUS_OK && status != STATUS_INVALID) context_escape(context, status);
    }
}

void remark_on_gap(Task *task, Gap gap) {
    static const char *const lacks[] = {[GAP_DIALECT] = "the dialect",
                                        [GAP_OPERATION] = "the op",
                                        [GAP_PATTERNS] = "all the rewrites of",
                                        [GAP_TYPE] = "all the types of the dialect",
                                        [GAP_ATTRIBUTE] = "all the attributes of the dialect"};
    diagnostics_add(&task->diagnostics, SEVERITY_REMARK, NO_PLACE,
                    "the built-in optimizer does not know %s '%s', so its output may be weaker than mlir-opt's",
                    lacks[gap.kind], gap.name);
}
