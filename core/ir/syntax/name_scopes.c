#include "core/ir/syntax/name_scopes.h"

#include "core/ir/syntax/parse_builtin.h"
#include "core/ir/syntax/printer.h"

/* A name that is used before its definition. */
typedef struct AwaitedName {
    HashedName name; /* its first use */
    struct ForwardReference *waiting;
} AwaitedName;

/* Stands in for a value that is used before its definition. */
typedef struct ForwardReference {
    BlockArgument placeholder;
    const AwaitedName *name;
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

HashedName hashed_name(Text name) {
    uint64_t key = 0;
    for (size_t index = name.length > 1 + sizeof key ? name.length - 2 : 1; index < name.length; index++)
        key = key << 8 | (uint8_t)name.data[index];
    if (name.length > 1 + sizeof key) key |= hash_bytes(0, name.data, name.length - 2) << 16 | LONG_NAME;
    return (HashedName){name.data, key};
}

Text name_text(const Parser *parser, HashedName name) {
    return text_between(name.text, skip_name(name.text + 1, source_end(parser)));
}

typedef struct NameProbe {
    const Parser *parser;
    HashedName name;
} NameProbe;

static bool is_awaited_as(const void *item, const void *key) {
    const NameProbe *probe = key;
    return names_are_equal(probe->parser, ((const AwaitedName *)item)->name, probe->name);
}

static AwaitedName *find_awaited(const Parser *parser, HashedName name) {
    return table_find(&parser->scopes->awaited, hash_combine(0, name.key), is_awaited_as, &(NameProbe){parser, name});
}

static _Noreturn void fail_with_note(Parser *parser, Text name, const char *message, Location other, const char *note) {
    context_report(parser->context, SEVERITY_ERROR, parser_location_of(parser, name.data), "%s", message);
    context_end_with_note(parser->context, other, "%s", note);
}

void scope_require_fresh_argument(Parser *parser, HashedName name) {
    const ValueName *known = scope_find_value(parser, name);
    const AwaitedName *awaited = find_awaited(parser, name);
    if (known || awaited)
        fail_with_note(parser, name_text(parser, name),
                       arena_format(&parser->context->arena, "region entry argument '%.*s' is already in use",
                                    TEXT_ARGUMENTS(name_text(parser, name))),
                       parser_location_of(parser, (known ? known->name : awaited->name).text),
                       "previously referenced here");
}

static bool is_same_reference(const void *item, const void *key) {
    const ForwardReference *known = item, *wanted = key;
    return known->name == wanted->name && known->number == wanted->number && !known->is_resolved;
}

static Value *forward_reference(Parser *parser, HashedName used, uint32_t number, const Type *type) {
    Arena *arena = &parser->context->arena;
    NameScopes *scopes = parser->scopes;
    AwaitedName *name = find_awaited(parser, used);
    if (!name) {
        name = arena_copy(arena, &(AwaitedName){used}, sizeof *name);
        table_insert(arena, &scopes->awaited, hash_combine(0, used.key), name);
    }
    ForwardReference wanted = {{{.type = type, .is_argument = true}, parser_location_of(parser, used.text)},
                               name,
                               number,
                               false,
                               name->waiting};
    uint64_t hash = hash_pointer(number, name);
    ForwardReference *known = table_find(&scopes->forward_references, hash, is_same_reference, &wanted);
    if (known) return &known->placeholder.value;
    name->waiting = arena_copy(arena, &wanted, sizeof wanted);
    table_insert(arena, &scopes->forward_references, hash, name->waiting);
    list_push(arena, &scopes->all_forward_references, name->waiting);
    return &name->waiting->placeholder.value;
}

Value *scope_use_unusual_value(Parser *parser, HashedName name, uint32_t number, const Type *type) {
    Context *context = parser->context;
    const ValueName *known = scope_find_value(parser, name);
    if (known && number >= known->count)
        parser_error_at(parser, parser_location_of(parser, name.text), "reference to invalid result number");
    Value *value = known ? known->first + number : forward_reference(parser, name, number, type);
    if (value->type == type) return value;
    fail_with_note(parser, name_text(parser, name),
                   arena_format(&context->arena,
                                "use of value '%.*s' expects different type than prior uses: '%s' vs '%s'",
                                TEXT_ARGUMENTS(name_text(parser, name)), type_string(context, type),
                                type_string(context, value->type)),
                   known ? parser_location_of(parser, known->name.text) : value_location(value), "prior use here");
}

static NEVER_INLINE void resolve_waiting(Parser *parser, const ValueName *defined) {
    Context *context = parser->context;
    Text text = name_text(parser, defined->name);
    const AwaitedName *name = find_awaited(parser, defined->name);
    if (!name) return;
    table_remove(&parser->scopes->awaited, hash_combine(0, defined->name.key), name);
    for (ForwardReference *waiting = name->waiting; waiting; waiting = waiting->next) {
        if (waiting->number >= defined->count) continue;
        Value *placeholder = &waiting->placeholder.value, *value = defined->first + waiting->number;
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

/* Fourfold, since each step goes through all the names. */
static void grow_buckets(Arena *arena, NameScopes *scopes) {
    size_t count = scopes->bucket_count ? 4 * (size_t)scopes->bucket_count : 2 * (size_t)NAMES_A_PAGE;
    uint32_t *buckets = arena_borrow(arena, count <= UINT32_MAX ? count * sizeof *buckets : SIZE_MAX);
    arena_give_back(arena, scopes->buckets, scopes->bucket_count * sizeof *buckets);
    scopes->buckets = memset(buckets, 0, count * sizeof *buckets);
    scopes->bucket_count = (uint32_t)count;
    for (uint32_t index = 0; index < scopes->definition_count; index++) {
        ValueName *definition = scope_definition(scopes, index);
        uint32_t *bucket = scope_bucket(scopes, definition->name);
        definition->older = *bucket;
        *bucket = index + 1;
    }
}

static NEVER_INLINE void add_page(Arena *arena, NameScopes *scopes) {
    if (scopes->definition_count == scopes->bucket_count / 2) grow_buckets(arena, scopes);
    list_push(arena, &scopes->pages, arena_borrow(arena, NAMES_A_PAGE * sizeof(ValueName)));
}

static NEVER_INLINE _Noreturn void fail_redefinition(Parser *parser, HashedName name, const ValueName *known) {
    Text text = name_text(parser, name);
    fail_with_note(parser, text,
                   arena_format(&parser->context->arena, "redefinition of SSA value '%.*s'", TEXT_ARGUMENTS(text)),
                   parser_location_of(parser, known->name.text), "previously defined here");
}

void scope_define_values(Parser *parser, HashedName name, Value *first, uint32_t count) {
    NameScopes *scopes = parser->scopes;
    if (UNLIKELY(scopes->definition_count == scopes->pages.count * NAMES_A_PAGE))
        add_page(&parser->context->arena, scopes);
    uint32_t *bucket = scope_bucket(scopes, name);
    const ValueName *known = scope_find_value(parser, name);
    if (UNLIKELY(known)) fail_redefinition(parser, name, known);
    ValueName *added = scope_definition(scopes, scopes->definition_count++);
    *added = (ValueName){name, first, count, *bucket};
    *bucket = scopes->definition_count;
    if (scopes->awaited.count) resolve_waiting(parser, added);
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
    *scope = (RegionScope){parser->scopes->innermost, parser->scopes->definition_count};
    parser->scopes->innermost = scope;
    if (!parser->scopes->buckets) add_page(&parser->context->arena, parser->scopes);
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

    /* Leaving a function usually empties the table, which is then quicker cleared than searched. */
    if (scope->first_definition == 0 && scopes->definition_count > scopes->bucket_count / 16) {
        memset(scopes->buckets, 0, scopes->bucket_count * sizeof *scopes->buckets);
        scopes->definition_count = 0;
    }
    while (scopes->definition_count > scope->first_definition) {
        const ValueName *newest = scope_definition(scopes, --scopes->definition_count);
        *scope_bucket(scopes, newest->name) = newest->older;
    }
    scopes->innermost = scope->outer;
}

void scopes_release(Parser *parser) {
    NameScopes *scopes = parser->scopes;
    while (scopes->pages.count)
        arena_give_back(&parser->context->arena, list_pop(&scopes->pages), NAMES_A_PAGE * sizeof(ValueName));
    list_release(&parser->context->arena, &scopes->pages);
    arena_give_back(&parser->context->arena, scopes->buckets, scopes->bucket_count * sizeof *scopes->buckets);
}
