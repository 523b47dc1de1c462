#include "core/ir/name_scopes.h"

#include "core/ir/printer.h"

typedef struct ValueName {
    const char *text; /* where it is defined, or else first used */
    uint32_t length, count;
    Value *first; /* NULL until it is defined */
    struct ForwardReference *waiting;
} ValueName;

/* Stands in for a value that is used before its definition. */
typedef struct ForwardReference {
    BlockArgument placeholder;
    const ValueName *name;
    uint32_t number;
    bool is_resolved;
    struct ForwardReference *next;
} ForwardReference;

typedef struct BlockName {
    Text text;
    Block *block;
    bool is_defined;
} BlockName;

static uint64_t hash_name(Text name) { return hash_bytes(0, name.data, name.length); }

/* Names are too short to be worth a call to memcmp. */
static inline bool is_value_named(const void *item, const void *key) {
    const ValueName *known = item;
    const Text *name = key;
    if (known->length != name->length) return false;
    for (size_t index = 0; index < name->length; index++)
        if (known->text[index] != name->data[index]) return false;
    return true;
}

static ValueName *find_or_add_value(Parser *parser, Text name) {
    uint64_t hash = hash_name(name);
    ValueName *known = table_find(&parser->scopes->values, hash, is_value_named, &name);
    if (known) return known;
    known = arena_borrow(&parser->context->arena, sizeof *known);
    *known = (ValueName){name.data, (uint32_t)name.length};
    table_insert(&parser->context->arena, &parser->scopes->values, hash, known);
    return known;
}

static _Noreturn void fail_with_note(Parser *parser, Text name, const char *message, Location other, const char *note) {
    context_report(parser->context, SEVERITY_ERROR, parser_location_of(parser, name.data), "%s", message);
    context_report(parser->context, SEVERITY_NOTE, other, "%s", note);
    context_escape(parser->context, STATUS_INVALID);
}

void scope_require_fresh_argument(Parser *parser, Text name) {
    const ValueName *known = table_find(&parser->scopes->values, hash_name(name), is_value_named, &name);
    if (known)
        fail_with_note(parser, name,
                       arena_format(&parser->context->arena, "region entry argument '%.*s' is already in use",
                                    TEXT_ARGUMENTS(name)),
                       parser_location_of(parser, known->text), "previously referenced here");
}

void scope_expect_value(Parser *parser, Text name) {
    const Table *values = &parser->scopes->values;
    if (values->capacity > 1024) __builtin_prefetch(values->slots + (hash_name(name) & (values->capacity - 1)));
}

static bool is_same_reference(const void *item, const void *key) {
    const ForwardReference *known = item, *wanted = key;
    return known->name == wanted->name && known->number == wanted->number && !known->is_resolved;
}

static Value *forward_reference(Parser *parser, ValueName *name, Reference reference, const Type *type) {
    Arena *arena = &parser->context->arena;
    NameScopes *scopes = parser->scopes;
    ForwardReference wanted = {{{.type = type, .is_argument = true}, parser_location_of(parser, reference.name.data)},
                               name,
                               reference.number,
                               false,
                               name->waiting};
    uint64_t hash = hash_pointer(reference.number, name);
    ForwardReference *known = table_find(&scopes->forward_references, hash, is_same_reference, &wanted);
    if (known) return &known->placeholder.value;
    name->waiting = arena_copy(arena, &wanted, sizeof wanted);
    table_insert(arena, &scopes->forward_references, hash, name->waiting);
    list_push(arena, &scopes->all_forward_references, name->waiting);
    return &name->waiting->placeholder.value;
}

Value *resolve_reference(Parser *parser, Reference reference, const Type *type) {
    Context *context = parser->context;
    ValueName *name = find_or_add_value(parser, reference.name);
    if (name->first && reference.number >= name->count)
        parser_error_at(parser, parser_location_of(parser, reference.name.data), "reference to invalid result number");
    Value *value = name->first ? name->first + reference.number : forward_reference(parser, name, reference, type);
    if (LIKELY(value->type == type)) return value;
    fail_with_note(
        parser, reference.name,
        arena_format(&context->arena, "use of value '%.*s' expects different type than prior uses: '%s' vs '%s'",
                     TEXT_ARGUMENTS(reference.name), type_string(context, type), type_string(context, value->type)),
        name->first ? parser_location_of(parser, name->text) : value_location(value), "prior use here");
}

static void resolve_waiting(Parser *parser, ValueName *name) {
    Context *context = parser->context;
    Text text = {name->text, name->length};
    for (ForwardReference *waiting = name->waiting; waiting; waiting = waiting->next) {
        if (waiting->number >= name->count) continue;
        Value *placeholder = &waiting->placeholder.value, *value = name->first + waiting->number;
        if (placeholder->type != value->type)
            fail_with_note(parser, text,
                           arena_format(&context->arena, "definition of SSA value '%.*s#%u' has type '%s'",
                                        TEXT_ARGUMENTS(text), waiting->number, type_string(context, value->type)),
                           value_location(placeholder),
                           arena_format(&context->arena, "previously used here with type '%s'",
                                        type_string(context, placeholder->type)));
        value_replace_uses(placeholder, value);
        waiting->is_resolved = true;
        table_remove(&parser->scopes->forward_references, hash_pointer(waiting->number, name), waiting);
    }
}

void scope_define_values(Parser *parser, Text text, Value *first, uint32_t count) {
    Arena *arena = &parser->context->arena;
    ValueName *name = find_or_add_value(parser, text);
    if (name->first)
        fail_with_note(parser, text, arena_format(arena, "redefinition of SSA value '%.*s'", TEXT_ARGUMENTS(text)),
                       parser_location_of(parser, name->text), "previously defined here");
    name->text = text.data;
    name->first = first;
    name->count = count;
    if (name->waiting) resolve_waiting(parser, name);
    list_push(arena, &parser->scopes->definitions, name);
}

void scopes_check_resolved(Parser *parser) {
    bool failed = false;
    for (uint32_t index = 0; index < parser->scopes->all_forward_references.count; index++) {
        const ForwardReference *reference = parser->scopes->all_forward_references.items[index];
        if (reference->is_resolved) continue;
        context_report(parser->context, SEVERITY_ERROR, reference->placeholder.location,
                       "use of undeclared SSA value name");
        failed = true;
    }
    if (failed) context_escape(parser->context, STATUS_INVALID);
}

static bool is_block_named(const void *item, const void *key) {
    return text_equal(((const BlockName *)item)->text, *(const Text *)key);
}

static BlockName *find_or_add_block(Parser *parser, Text text, Block *existing) {
    Arena *arena = &parser->context->arena;
    RegionScope *scope = parser->scopes->innermost;
    BlockName *name = table_find(&scope->blocks, hash_name(text), is_block_named, &text);
    if (name) return name;
    name = ARENA_NEW(arena, BlockName);
    *name = (BlockName){text, existing ? existing : block_create(parser->context, NO_TYPES, UNKNOWN_LOCATION)};
    table_insert(arena, &scope->blocks, hash_name(text), name);
    list_push(arena, &scope->block_names, name);
    return name;
}

Block *scope_use_block(Parser *parser, Text text) { return find_or_add_block(parser, text, NULL)->block; }

Block *scope_define_block(Parser *parser, Text text, Block *existing) {
    BlockName *name = find_or_add_block(parser, text, existing);
    if (name->is_defined)
        parser_error_at(parser, parser_location_of(parser, text.data), "redefinition of block '%.*s'",
                        TEXT_ARGUMENTS(text));
    name->is_defined = true;
    return name->block;
}

void scope_open(Parser *parser, RegionScope *scope) {
    *scope = (RegionScope){parser->scopes->innermost, parser->scopes->definitions.count};
    parser->scopes->innermost = scope;
}

void scope_close(Parser *parser) {
    Arena *arena = &parser->context->arena;
    NameScopes *scopes = parser->scopes;
    RegionScope *scope = scopes->innermost;
    bool failed = false;
    for (uint32_t index = 0; index < scope->block_names.count; index++) {
        const BlockName *name = scope->block_names.items[index];
        if (name->is_defined) continue;
        context_report(parser->context, SEVERITY_ERROR, parser_location_of(parser, name->text.data),
                       "reference to an undefined block");
        failed = true;
    }
    if (failed) context_escape(parser->context, STATUS_INVALID);
    table_release(arena, &scope->blocks);
    list_release(arena, &scope->block_names);

    /* Leaving a function usually empties the table, which is then quicker dropped than searched. */
    bool empties_table = scopes->definitions.count - scope->first_definition == scopes->values.count;
    while (scopes->definitions.count > scope->first_definition) {
        ValueName *name = list_pop(&scopes->definitions);
        if (!empties_table) table_remove(&scopes->values, hash_name((Text){name->text, name->length}), name);
        arena_give_back(arena, name, sizeof *name);
    }
    if (empties_table) table_release(arena, &scopes->values);
    scopes->innermost = scope->outer;
}
