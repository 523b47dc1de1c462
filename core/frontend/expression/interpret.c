/* From syntax to terms: names, operators and attributes. */
#include <math.h>

#include "core/frontend/expression/terms.h"

typedef struct NamedTerm {
    Text name; /* ends in a NUL */
    ExpressionTerm *term;
} NamedTerm;

typedef struct Interpretation {
    ExpressionGraph *graph;
    Table by_name;
    LIST_OF(NamedTerm *) bindings;
} Interpretation;

static bool has_name(const void *binding, const void *name) {
    return text_equal(((const NamedTerm *)binding)->name, *(const Text *)name);
}

static NamedTerm *find_binding(const Interpretation *state, Text name) {
    return table_find(&state->by_name, hash_bytes(0, name.data, name.length), has_name, &name);
}

static void bind(Interpretation *state, Text name, ExpressionTerm *term) {
    Arena *arena = &state->graph->context->arena;
    NamedTerm *binding = find_binding(state, name);
    if (!binding) {
        binding = ARENA_NEW(arena, NamedTerm);
        binding->name = arena_copy_text(arena, name);
        table_insert(arena, &state->by_name, hash_bytes(0, name.data, name.length), binding);
        list_push(arena, &state->bindings, binding);
    }
    binding->term = term;
}

_Noreturn static void refuse_name(const Interpretation *state, Text name) {
    ExpressionGraph *graph = state->graph;
    Arena *arena = &graph->context->arena;
    if (function_exists(name))
        GRAPH_FAIL(graph, "'%.*s' is a function, so it is called, as in %.*s(A)", QUOTED_NAME(name), QUOTED_NAME(name));
    Suggestion suggestion = {.word = name};
    const char *given = "";
    for (size_t index = 0; index < graph->expression->operand_count; index++) {
        const char *operand = arena_copy_text(arena, graph->expression->operands[index].name).data;
        suggestion_offer(&suggestion, operand);
        given = arena_format(arena, "%s%s%s", given, index ? ", " : "; those given are ", operand);
    }
    for (uint32_t index = 0; index < state->bindings.count; index++)
        suggestion_offer(&suggestion, state->bindings.items[index]->name.data);
    GRAPH_FAIL(graph, "no operand is named '%.*s'%s", QUOTED_NAME(name),
               suggestion.nearest ? arena_format(arena, "; did you mean '%s'?", suggestion.nearest) : given);
}

static ExpressionTerm *look_up(Interpretation *state, Text name) {
    ExpressionGraph *graph = state->graph;
    const NamedTerm *binding = find_binding(state, name);
    if (binding) {
        ExpressionTerm *term = arena_copy(&graph->context->arena, binding->term, sizeof *term);
        term->location = graph->location;
        return term;
    }
    for (size_t index = 0; index < graph->expression->operand_count; index++)
        if (text_equal(graph->expression->operands[index].name, name))
            return term_of_operand(graph, &graph->expression->operands[index]);
    if (text_is(name, "None")) return term_create(graph, TERM_NOTHING);
    if (text_is(name, "inf") || text_is(name, "nan"))
        return term_of_number(graph, (Number){VALUE_F64, {.f64 = name.data[0] == 'i' ? INFINITY : NAN}});
    if (language_is_name(name)) refuse_name(state, name);
    ExpressionTerm *truth = term_of_number(graph, (Number){VALUE_I64, {.i64 = text_is(name, "True")}});
    truth->is_truth = true;
    return truth;
}

static ExpressionTerm *require_truth(ExpressionGraph *graph, ExpressionTerm *term, Text sign) {
    if (term->kind == TERM_TENSOR && node_holds_booleans(graph, term->node))
        return term_map(graph, FUNCTION_NE, term, term_of_number(graph, (Number){VALUE_I64}), NULL);
    if (!term->is_truth && !(term->kind == TERM_TENSOR && term->node->is_truth))
        GRAPH_FAIL(graph, "'%.*s' is for booleans, and for comparisons in brackets, as in (A > 1) & (A < 3)",
                   TEXT_ARGUMENTS(sign));
    return term;
}

static ExpressionTerm *apply_unary(ExpressionGraph *graph, Text sign, ExpressionTerm *operand) {
    if (text_is(sign, "+")) return operand->kind == TERM_NUMBER ? operand : term_tensor(graph, operand);
    if (text_is(sign, "-")) return term_map(graph, FUNCTION_NEGATIVE, operand, NULL, NULL);
    return term_map(graph, FUNCTION_EQ, require_truth(graph, operand, sign), term_of_number(graph, (Number){VALUE_I64}),
                    NULL);
}

static ExpressionTerm *apply_binary(ExpressionGraph *graph, Text sign, ExpressionTerm *left, ExpressionTerm *right) {
    if (text_is(sign, "@")) return term_product(graph, left, right, NULL);
    if (text_is(sign, "&") || text_is(sign, "|"))
        return term_map(graph, text_is(sign, "&") ? FUNCTION_MULTIPLY : FUNCTION_MAXIMUM,
                        require_truth(graph, left, sign), require_truth(graph, right, sign), NULL);
    return term_map(graph, value_function_named(sign, FUNCTION_ADD, FUNCTION_NE), left, right, NULL);
}

static ExpressionTerm *attribute(ExpressionGraph *graph, Text name, ExpressionTerm *tensor) {
    if (text_is(name, "T")) return term_transpose(graph, tensor);
    if (!text_is(name, "shape"))
        GRAPH_FAIL(graph, "a tensor has no attribute '%.*s', only 'T' and 'shape'", QUOTED_NAME(name));
    ExpressionTerm *shape = term_create(graph, TERM_TUPLE);
    for (int axis = 0; axis < term_order(tensor); axis++) {
        uint64_t size = tensor->axes[axis].size;
        list_push(&graph->context->arena, &shape->items,
                  size_is_known(size) ? term_of_number(graph, (Number){VALUE_I64, {.u64 = size}})
                                      : term_of_node(graph, node_size(graph, size), NULL));
    }
    return shape;
}

static ExpressionTerm *combine(Interpretation *state, const Syntax *syntax, ExpressionTerm **parts) {
    ExpressionGraph *graph = state->graph;
    uint32_t count = syntax->parts.count;
    ExpressionTerm *term;
    switch (syntax->kind) {
    case SYNTAX_NUMBER: return term_of_number(graph, syntax->number);
    case SYNTAX_NAME: return look_up(state, syntax->text);
    case SYNTAX_ELLIPSIS: return term_create(graph, TERM_ELLIPSIS);
    case SYNTAX_UNARY: return apply_unary(graph, syntax->text, parts[0]);
    case SYNTAX_BINARY: return apply_binary(graph, syntax->text, parts[0], parts[1]);
    case SYNTAX_ATTRIBUTE: return attribute(graph, syntax->text, term_tensor(graph, parts[0]));
    case SYNTAX_CALL: return term_call(graph, syntax, parts);
    case SYNTAX_BINDING: return parts[0];
    case SYNTAX_INDEX:
        if (parts[0]->kind == TERM_TUPLE && count == 2)
            return parts[0]->items.items[term_position(graph, parts[1], (TermAxis){parts[0]->items.count})];
        if (count == 2 && parts[1]->kind == TERM_TUPLE)
            return term_index(graph, term_tensor(graph, parts[0]), parts[1]->items.items, parts[1]->items.count);
        return term_index(graph, term_tensor(graph, parts[0]), parts + 1, count - 1);
    default:
        term = term_create(graph, syntax->kind == SYNTAX_STRING  ? TERM_STRING
                                  : syntax->kind == SYNTAX_SLICE ? TERM_SLICE
                                  : syntax->kind == SYNTAX_LIST  ? TERM_LIST
                                                                 : TERM_TUPLE);
        term->text = syntax->text;
        term->items.items = parts;
        term->items.count = count;
        return term;
    }
}

static ExpressionTerm *interpret(Interpretation *state, const Syntax *syntax) {
    ExpressionGraph *graph = state->graph;
    context_step(graph->context);
    if (!syntax) return term_create(graph, TERM_NOTHING);
    graph->location = syntax->location;
    if (syntax->kind == SYNTAX_CALL) function_require(graph, syntax->text);
    ExpressionTerm **parts = ARENA_ARRAY(&graph->context->arena, ExpressionTerm *, syntax->parts.count);
    for (uint32_t index = 0; index < syntax->parts.count; index++)
        parts[index] = interpret(state, syntax->parts.items[index]);
    graph->location = syntax->location;
    return combine(state, syntax, parts);
}

ExpressionTerm *term_of_program(ExpressionGraph *graph, const Syntax *program) {
    Interpretation state = {graph};
    ExpressionTerm *last = NULL;
    for (uint32_t index = 0; index < program->parts.count; index++) {
        const Syntax *statement = program->parts.items[index];
        last = interpret(&state, statement);
        if (statement->kind == SYNTAX_BINDING) bind(&state, statement->text, last);
    }
    return term_tensor(graph, last);
}
