/* Modules, regions, blocks and operations. */
#include "core/ir/attributes.h"
#include "core/ir/builder.h"
#include "core/ir/evaluation.h"
#include "core/ir/syntax/format.h"
#include "core/ir/syntax/line_cache.h"
#include "core/ir/syntax/parse_builtin.h"
#include "core/ir/syntax/printer.h"
#include "core/ir/upstream.h"

/* An op's name as the source spells it, resolved once. */
typedef struct Spelling {
    Text text;
    const char *default_dialect; /* that a name with no dot was read under */
    bool is_generic;
    const OperationDefinition *definition;
    void (*old_parse)(Parser *parser, OperationState *state);
} Spelling;

static inline bool is_same_spelling(const void *item, const void *key) {
    const Spelling *known = item, *wanted = key;
    return known->default_dialect == wanted->default_dialect && known->is_generic == wanted->is_generic &&
           text_equal(known->text, wanted->text);
}

static void resolve_spelling(Context *context, Spelling *spelling) {
    Text text = spelling->text;
    bool has_dialect = memchr(text.data, '.', text.length) != NULL;
    if (!has_dialect && spelling->default_dialect)
        text = text_from(arena_format(&context->arena, "%s.%.*s", spelling->default_dialect, TEXT_ARGUMENTS(text)));
    spelling->definition = registry_find_operation(context->registry, text);
    /* A quoted name with no dialect, as "call", is taken for somebody's own op wherever those are allowed. An old
     * syntax with no dialect wins over the default dialect's op of that name, and reads both. */
    bool may_be_old = has_dialect ? !spelling->definition : !spelling->is_generic || !context->allow_unregistered;
    OldSpelling old;
    if (may_be_old && context->registry->find_old_spelling(context, spelling->text, &old) &&
        (old.parse || !spelling->definition)) {
        if (!spelling->definition) context_note_older_spelling(context);
        spelling->definition = schema_of(context, old.code)->definition;
        spelling->old_parse = old.parse;
    }
    const OperationDefinition *known = spelling->definition;
    if (known && known->coverage == COVERAGE_OWN) context_note_older_spelling(context);
    if (known && known->coverage == COVERAGE_PARTIAL) context_note_gap(context, (Gap){GAP_PATTERNS, known->name});
    if (known) return;
    OperationDefinition *unregistered = ARENA_NEW(&context->arena, OperationDefinition);
    unregistered->name = arena_copy_text(&context->arena, spelling->text).data;
    unregistered->traits = TRAIT_UNREGISTERED;
    spelling->definition = unregistered;
}

static const Spelling *find_spelling(Context *context, Spelling wanted) {
    uint64_t hash = hash_bytes(0, wanted.text.data, wanted.text.length);
    Spelling *known = table_find(&context->spellings, hash, is_same_spelling, &wanted);
    if (known) return known;
    resolve_spelling(context, &wanted);
    known = arena_copy(&context->arena, &wanted, sizeof wanted);
    table_insert(&context->arena, &context->spellings, hash, known);
    return known;
}

/* For an op that we do not have. Its kind is GAP_NONE if the op's name is merely wrong. */
static Gap gap_of_operation(const Context *context, Text name) {
    Text dialect = dialect_of_name(name);
    if (dialect.length == name.length) return (Gap){GAP_NONE};
    bool has_dialect = registry_find_dialect(context->registry, dialect);
    const char *known =
        has_dialect ? upstream_find(UPSTREAM_OPERATIONS, name) : upstream_find(UPSTREAM_DIALECTS, dialect);
    if (known) return (Gap){has_dialect ? GAP_OPERATION : GAP_DIALECT, known};
    return (Gap){has_dialect ? GAP_NONE : GAP_UNKNOWN_DIALECT, ""};
}

/* Returns how its error ends. */
static const char *note_refused_operation(Context *context, Text name) {
    Gap gap = gap_of_operation(context, name);
    gap.is_fatal = true;
    return gap.kind == GAP_NONE ? "" : context_note_gap(context, gap);
}

/* Generic form. */

static bool upstream_takes_any_operation(const Dialect *dialect) {
    return !strcmp(dialect->name, "llvm") || !strcmp(dialect->name, "shape") || !strcmp(dialect->name, "spirv");
}

static void check_unregistered(Parser *parser, const OperationState *state) {
    const char *name = state->definition->name;
    const Dialect *dialect = registry_find_dialect(parser->context->registry, dialect_of_name(text_from(name)));
    if (dialect && !dialect->is_partial && strchr(name, '.'))
        parser_error_at(parser, state->location,
                        "unregistered operation '%s' found in dialect ('%s') that does not allow unknown operations",
                        name, dialect->name);
    Context *context = parser->context;
    if (context->allow_unregistered) {
        Gap gap = gap_of_operation(context, text_from(name));
        if (gap.kind == GAP_DIALECT || gap.kind == GAP_OPERATION)
            context_note_gap(context, gap);
        else if (dialect && strchr(name, '.') && !upstream_takes_any_operation(dialect)) /* it may once have had it */
            context_note_older_spelling(context);
        return;
    }
    const char *advice = note_refused_operation(context, text_from(name));
    if (dialect)
        parser_error_at(parser, state->location,
                        "op '%s' is not among the %s ops that this build knows; it passes through with "
                        "--allow-unregistered-dialect%s",
                        name, dialect->name, advice);
    parser_error(parser,
                 "operation being parsed with an unregistered dialect. If this is intended, please use "
                 "-allow-unregistered-dialect with the MLIR tool used. The op is '%s'%s",
                 name, advice);
}

static void parse_properties(Parser *parser, OperationState *state) {
    const Attribute *properties = parse_attribute(parser);
    expect_in(parser, '>', "to close properties");
    if (state->code == OPCODE_UNREGISTERED) {
        state->properties[0] = properties;
        return;
    }
    if (properties->kind != ATTRIBUTE_DICTIONARY)
        parser_error_at(parser, state->location,
                        "invalid properties %s for op %s: expected DictionaryAttr to set properties",
                        attribute_string(parser->context, properties), state->definition->name);
    for (size_t index = 0; index < dictionary_count(properties); index++) {
        Text name = dictionary_name(properties, index);
        int property = definition_find_property(state->definition, name);
        if (property >= 0)
            state->properties[property] = dictionary_value(properties, index);
        else /* upstream drops it */
            context_report(parser->context, SEVERITY_WARNING, state->location,
                           "'%s' has no property '%.*s'; it is dropped", state->definition->name, TEXT_ARGUMENTS(name));
    }
}

static void parse_generic_signature(Parser *parser, OperationState *state, ReferenceList references) {
    expect_in(parser, ':', "followed by operation type");
    Location location = parser_location(parser);
    const Type *type = parse_type(parser);
    if (type->kind != TYPE_FUNCTION) parser_error_at(parser, location, "expected function type");
    if (type->inputs.count != references.count)
        parser_error_at(parser, location, "expected %u operand type%s but had %u", references.count,
                        references.count == 1 ? "" : "s", type->inputs.count);
    resolve_references(parser, references, type->inputs, &state->operands);
    state->results = (TypeList){type->results.items, type->results.count};
}

static void parse_generic_operation(Parser *parser, OperationState *state) {
    Context *context = parser->context;
    Text name = token_string_value(context, parser->token);
    if (name.length == 0) parser_error(parser, "empty operation name is invalid");
    if (memchr(name.data, '\0', name.length)) parser_error(parser, "null character not allowed in operation name");
    advance(parser);
    state->definition = find_spelling(context, (Spelling){name, .is_generic = true})->definition;
    state->code = state->definition->code;
    if (state->code == OPCODE_UNREGISTERED) check_unregistered(parser, state);

    ReferenceList references = {0};
    expect_in(parser, '(', "to start operand list");
    parse_references(parser, &references);
    expect_in(parser, ')', "to end operand list");
    if (peek(parser, '[')) {
        if (!(state->definition->traits & (TRAIT_TERMINATOR | TRAIT_UNREGISTERED)))
            parser_error(parser, "successors in non-terminator");
        advance(parser);
        if (peek(parser, ']')) parser_missing(parser, "expected list element");
        do list_push(&context->arena, &state->successors, parse_successor(parser));
        while (accept_token(parser, ','));
        expect(parser, ']');
    }
    if (accept_token(parser, '<')) parse_properties(parser, state);
    if (accept_token(parser, '(')) {
        do parse_region(parser, state, NO_ARGUMENTS);
        while (accept_token(parser, ','));
        expect_in(parser, ')', "to end region list");
    }
    parse_optional_attributes(parser, state);
    parse_generic_signature(parser, state, references);
    list_release(&context->arena, &references);
    if ((int64_t)state->regions.count < state->definition->regions)
        parser_error_at(parser, state->location, "'%s' op %s", state->definition->name,
                        state->definition->regions == 1
                            ? "requires one region"
                            : arena_format(&context->arena, "expected %d regions", state->definition->regions));
}

/* Custom form. */

static _Noreturn void fail_unknown_dialect(Parser *parser, Text name, const char *advice) {
    Context *context = parser->context;
    const char *known = "";
    for (size_t index = 0; index < context->registry->dialect_count; index++)
        if (context->registry->dialects[index])
            known = arena_format(&context->arena, "%s%s%s", known, *known ? ", " : "",
                                 context->registry->dialects[index]->name);
    context_report(context, SEVERITY_ERROR, parser_location(parser), "Dialect `%.*s' not found for custom op '%.*s'%s",
                   TEXT_ARGUMENTS(dialect_of_name(name)), TEXT_ARGUMENTS(name), advice);
    context_end_with_note(context, parser_location(parser),
                          "Available dialects: %s. An op of another passes through in generic form (mlir-opt "
                          "--mlir-print-op-generic) with --allow-unregistered-dialect",
                          known);
}

static _Noreturn void fail_unknown_custom_operation(Parser *parser, Text name) {
    Arena *arena = &parser->context->arena;
    const Dialect *dialect = registry_find_dialect(parser->context->registry, dialect_of_name(name));
    const char *advice = note_refused_operation(parser->context, name);
    bool has_dialect = memchr(name.data, '.', name.length) != NULL;
    if (has_dialect && !dialect) fail_unknown_dialect(parser, name, advice);
    if (upstream_find(UPSTREAM_OPERATIONS, name))
        parser_error(parser, "custom op '%.*s' is unknown to the built-in optimizer%s", TEXT_ARGUMENTS(name), advice);
    Suggestion suggestion = {name};
    for (size_t row = 0; dialect && row < dialect->operation_count; row++)
        suggestion_offer(&suggestion, dialect->operations[row].name);
    if (dialect && dialect->is_partial) upstream_offer(UPSTREAM_OPERATIONS, &suggestion);
    const char *remark = "";
    if (suggestion.nearest && suggestion.distance <= 2)
        remark = arena_format(arena, " (did you mean '%s'?)", suggestion.nearest);
    else if (!has_dialect && parser->default_dialect)
        remark = arena_format(arena, " (tried '%s.%.*s' as well)", parser->default_dialect, TEXT_ARGUMENTS(name));
    parser_error(parser, "custom op '%.*s' is unknown%s", TEXT_ARGUMENTS(name), remark);
}

static void parse_custom_operation(Parser *parser, OperationState *state) {
    Context *context = parser->context;
    const Spelling *spelling = find_spelling(context, (Spelling){parser->token.text, parser->default_dialect});
    const OperationDefinition *definition = state->definition = spelling->definition;
    state->code = definition->code;
    if (state->code == OPCODE_UNREGISTERED) fail_unknown_custom_operation(parser, spelling->text);
    if (!spelling->old_parse && !definition->parse && !definition->format)
        parser_error(parser, "custom op '%s' has no custom assembly form", definition->name);
    advance(parser);

    const OperationDefinition *outer_operation = parser->custom_operation;
    const char *outer_dialect = parser->default_dialect;
    parser->custom_operation = definition;
    parser->default_dialect = definition->default_dialect;
    (spelling->old_parse ? spelling->old_parse : definition->parse ? definition->parse : format_parse)(parser, state);
    parser->custom_operation = outer_operation;
    parser->default_dialect = outer_dialect;

    for (uint32_t index = 0; definition->implicit_terminator && index < state->regions.count; index++) {
        Region *region = state->regions.items[index];
        if (region && region->first)
            region_ensure_terminator(context, region, definition->implicit_terminator, state->location);
    }
}

/* Operations. */

/* Each name's `number` is how many results it stands for. Returns their sum. */
static uint64_t parse_result_names(Parser *parser, ReferenceList *names) {
    uint64_t total = 0;
    do {
        if (!peek(parser, TOKEN_VALUE)) parser_missing(parser, "expected valid ssa identifier");
        Reference name = {advance(parser).text, 1};
        if (accept_token(parser, ':')) {
            if (!peek(parser, TOKEN_INTEGER)) parser_missing(parser, "expected integer number of results");
            Location location = parser_location(parser);
            int64_t count = parse_int64(parser);
            if (count < 1) parser_error_at(parser, location, "expected named operation to have at least 1 result");
            name.number = (uint32_t)MINIMUM(count, UINT32_MAX);
        }
        total += name.number;
        list_push(&parser->context->arena, names, name);
    } while (accept_token(parser, ','));
    expect_in(parser, '=', "after SSA name");
    return total;
}

static NEVER_INLINE void parse_new_operation(Parser *parser, Block *block) {
    Context *context = parser->context;
    Arena *arena = &context->arena;
    Location start = parser_location(parser);
    ReferenceList names = {0};
    uint64_t named_count = peek(parser, TOKEN_VALUE) ? parse_result_names(parser, &names) : 0;

    OperationState state = {.location = parser_location(parser)};
    bool is_custom = peek(parser, TOKEN_WORD);
    if (is_custom)
        parse_custom_operation(parser, &state);
    else if (peek(parser, TOKEN_STRING))
        parse_generic_operation(parser, &state);
    else
        parser_missing(parser, "expected operation name in quotes");
    Operation *op = operation_create(context, &state);
    operation_append(op, block);
    if (!is_custom || op->region_count) list_push(arena, &parser->upgradable, op);
    line_cache_note_operation(parser, op, names, !is_custom);
    if (peek_word(parser, "loc")) parse_optional_location(parser, &op->location);

    if (names.count && op->result_count == 0)
        parser_error_at(parser, start, "cannot name an operation with no results");
    if (names.count && op->result_count != named_count)
        parser_error_at(parser, start, "operation defines %u results but was provided %llu to bind", op->result_count,
                        (unsigned long long)named_count);
    for (uint32_t index = 0, first = 0; index < names.count; first += names.items[index++].number)
        scope_define_values(parser, hashed_name(names.items[index].name), result_of(op, first),
                            names.items[index].number);
    list_release(arena, &names);
    list_release(arena, &state.operands);
    list_release(arena, &state.results);
    list_release(arena, &state.regions);
    list_release(arena, &state.successors);
}

typedef struct Handover {
    ReadBatches *read;
    void *user;
    const Block *block; /* that the batches belong in */
} Handover;

static bool peek_module(const Parser *parser) {
    Text name = parser->token.text;
    return text_is(name, "module") || text_is(name, "builtin.module") || text_is(name, "\"builtin.module\"");
}

static void hand_over(Parser *parser, const Block *block) {
    Handover *handover = parser->handover;
    parser->handover = NULL;
    handover->block = block;
    parsed_aliases(parser);
    parser_seek(parser, handover->read(parser, handover->user));
}

static void parse_operation(Parser *parser, Block *block) {
    context_step(parser->context);
    if (UNLIKELY(parser->handover) && (parser->depth > 0 || !peek_module(parser)))
        hand_over(parser, block);
    else if (parser->context->skips_line_cache || !line_cache_replay(parser, block))
        parse_new_operation(parser, block);
}

/* Blocks and regions. */

static Location *define_argument(Parser *parser, Block *block, Text name, const Type *type) {
    Value *argument = block_add_argument(parser->context, block, type, parser_location_of(parser, name.data));
    scope_define_values(parser, hashed_name(name), argument, 1);
    return &((BlockArgument *)argument)->location;
}

static Block *parse_block_label(Parser *parser, Block *existing) {
    Block *block = scope_define_block(parser, expect(parser, TOKEN_BLOCK).text, existing);
    if (accept_token(parser, '(') && !accept_token(parser, ')')) {
        do {
            Reference name = parse_reference(parser);
            expect_in(parser, ':', "and type for SSA operand");
            parse_optional_location(parser, define_argument(parser, block, name.name, parse_type(parser)));
        } while (accept_token(parser, ','));
        expect(parser, ')');
    }
    expect_in(parser, ':', "after block name");
    return block;
}

static void define_named_arguments(Parser *parser, Block *entry, NamedArgumentList arguments) {
    if (arguments.count && peek(parser, TOKEN_BLOCK))
        parser_error(parser, "invalid block name in region with named arguments");
    const char *resume = parser->previous_end;
    for (uint32_t index = 0; index < arguments.count; index++) {
        const NamedArgument *argument = &arguments.items[index];
        Text name = argument->reference.name;
        scope_require_fresh_argument(parser, hashed_name(name));
        Location *location = define_argument(parser, entry, name, argument->type);
        if (!argument->location_text) continue;
        parser_seek(parser, argument->location_text);
        parse_optional_location(parser, location);
        parser_seek(parser, resume);
    }
}

Region *parse_region(Parser *parser, OperationState *state, NamedArgumentList arguments) {
    Context *context = parser->context;
    Region *region = region_create(context);
    list_push(&context->arena, &state->regions, region);
    expect_in(parser, '{', "to begin a region");
    if (arguments.count == 0 && accept_token(parser, '}')) return region;

    RegionScope scope;
    parser_enter(parser);
    scope_open(parser, &scope);
    Block *block = block_create(context, NO_TYPES, UNKNOWN_LOCATION);
    define_named_arguments(parser, block, arguments);
    if (peek(parser, TOKEN_BLOCK)) parse_block_label(parser, block);
    while (true) {
        block_insert(block, region, NULL);
        while (!peek(parser, TOKEN_BLOCK) && !peek(parser, '}')) parse_operation(parser, block);
        if (peek(parser, '}')) break;
        block = parse_block_label(parser, NULL);
    }
    scope_close(parser);
    parser_leave(parser);
    advance(parser);
    return region;
}

/* A lone module is the module; anything else gets one around it. */
static Operation *wrap_in_module(Context *context, Block *block) {
    Operation *only = block->first == block->last ? block->first : NULL;
    if (only && only->code == context->registry->module_code) {
        operation_detach(only);
        return only;
    }
    return module_create(context, block);
}

static void upgrade_operations(Parser *parser) {
    Context *context = parser->context;
    for (uint32_t index = 0; index < parser->upgradable.count; index++)
        if (!parser->upgradable.items[index]->erased)
            context->registry->upgrade(context, parser->upgradable.items[index]);
    list_release(&context->arena, &parser->upgradable);
}

static Operation *parse_source(Context *context, Handover *handover) {
    Text *text = &context->source.text;
    if (text_starts_with(*text, "\xEF\xBB\xBF")) {
        *text = text_drop(*text, 3);
        context->own_feature = "a byte-order mark";
    }
    if (text->length == 0) *text = TEXT("");
    if (text_starts_with(*text, "ML\xEF"
                                "R"))
        context_fail(context, STATUS_INVALID, location_at_offset(0),
                     "this is MLIR bytecode, which the built-in optimizer does not read%s",
                     context_note_gap(context, (Gap){GAP_BYTECODE, "input", .is_fatal = true}));

    NameScopes scopes = {0};
    LineCache cache = {0};
    Parser parser = {.context = context,
                     .default_dialect = "builtin",
                     .scopes = &scopes,
                     .line_cache = &cache,
                     .handover = handover};
    RegionScope scope;
    scope_open(&parser, &scope);
    parser_seek(&parser, text->data);
    Block *block = block_create(context, NO_TYPES, UNKNOWN_LOCATION);
    while (!peek(&parser, TOKEN_END))
        if (!parse_optional_definition(&parser)) parse_operation(&parser, block);
    scopes_check_resolved(&parser);
    parse_finish_aliases(&parser);
    scope_close(&parser);
    scopes_release(&parser);

    Operation *module = wrap_in_module(context, block);
    upgrade_operations(&parser);
    return module;
}

Operation *parse_module(Context *context) {
    arena_expect(&context->arena, 2 * context->source.text.length);
    return parse_source(context, NULL);
}

/* Batches. */

Operation *parse_module_around(Context *context, ReadBatches *read, void *user) {
    Handover handover = {read, user};
    Operation *module = parse_source(context, &handover);
    if (!handover.block || handover.block != body_of(module, 0) || handover.block->first) context_give_up(context);
    if (operation_attribute(module, EXACT_INTEGERS_ATTRIBUTE)) context_give_up(context); /* no batch could see it */
    return module;
}

typedef struct Deferral {
    const ParsedAliases *from;
    ParsedAliases *to;
} Deferral;

/* A batch never shows its locations, but their aliases must still be defined. */
static void defer_to_parent(Context *parent, void *argument) {
    const Deferral *deferral = argument;
    Location *unused = ARENA_NEW(&parent->arena, Location);
    for (uint32_t index = 0; index < deferral->from->deferred.count; index++)
        list_push(&parent->arena, &deferral->to->deferred,
                  (DeferredLocation){unused, deferral->from->deferred.items[index].alias});
}

Operation *parse_batch(Context *context, const Parser *outer, const char *start, const char **stop) {
    NameScopes scopes = {0};
    LineCache cache = {0};
    ParsedAliases aliases = {.definitions = outer->aliases->definitions};
    Parser parser = {.context = context,
                     .depth = outer->depth,
                     .default_dialect = outer->default_dialect,
                     .scopes = &scopes,
                     .line_cache = &cache,
                     .aliases = &aliases};
    RegionScope scope;
    scope_open(&parser, &scope);
    parser_seek(&parser, start);
    Block *block = block_create(context, NO_TYPES, UNKNOWN_LOCATION);
    while ((!*stop || parser.token.text.data < *stop) && (peek(&parser, TOKEN_WORD) || peek(&parser, TOKEN_STRING)))
        parse_operation(&parser, block);
    *stop = parser.token.text.data;
    scopes_check_resolved(&parser);
    context_run_in_parent(context, defer_to_parent, &(Deferral){&aliases, outer->aliases});
    scope_close(&parser);

    Operation *module = module_create(context, block);
    upgrade_operations(&parser);
    return module;
}
