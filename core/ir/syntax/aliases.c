/* The names that types and attributes print under. A first run of the printer finds them. They are then defined in
 * order of depth, so that each follows those that it uses, and numbered in that order. */
#include <stdlib.h>

#include "core/ir/syntax/print_builtin.h"

/* A type or attribute that has an alias, or holds something that may. */
typedef struct Alias {
    const Type *type;
    const Attribute *attribute;
    const char *name; /* NULL if it has no alias itself */
    uint32_t order;   /* of discovery */
    uint32_t number;  /* after the name, unless it is 0 */
    uint32_t depth;
    int precedence;
    bool is_trailing; /* only the locations of ops use it, so it is defined after the module */
} Alias;

typedef struct Aliases {
    bool is_searching;
    bool in_trailing_location;
    uint32_t deepest_part; /* of what is being visited */
    Map found;
    LIST_OF(Alias *) named;
    Map printed; /* distinct attributes to their numbers plus one, and resource names */
    size_t distinct_count;
    AttributeList resources;
} Aliases;

typedef struct AliasGap {
    const Type *type;
    const Attribute *attribute;
    size_t offset; /* in the batch's text */
} AliasGap;

static Aliases *aliases_of(Printer *printer) {
    if (!printer->aliases) printer->aliases = ARENA_NEW(&printer->context->arena, Aliases);
    return printer->aliases;
}

bool aliases_begin(Printer *printer) {
    if (printer->options.local_scope) return false;
    bool is_needed = printer->options.debug_info || uniquer_of(printer->context)->may_need_aliases;
    for (uint32_t index = 0; index < printer->batches.count; index++)
        is_needed |= printer->batches.items[index].found.length > 0;
    if (!is_needed) return false;
    aliases_of(printer)->is_searching = true;
    return true;
}

bool aliases_are_searched(const Printer *printer) { return printer->aliases && printer->aliases->is_searching; }

static const char *choose_name(const Printer *printer, Alias *alias) {
    const Type *type = alias->type;
    const Attribute *attribute = alias->attribute;
    const ExtensionDefinition *extension = type ? type->extension : attribute->extension;
    if (extension && extension->choose_alias)
        return extension->choose_alias(printer, type ? type->parameters : attribute->items, &alias->precedence);
    if (extension) return extension->alias;
    if (type) return type_is_long_tuple(type) ? "tuple" : NULL;
    switch (attribute->kind) {
    case ATTRIBUTE_AFFINE_MAP: return "map";
    case ATTRIBUTE_INTEGER_SET: return "set";
    case ATTRIBUTE_DISTINCT: return attribute->items.items[0]->kind == ATTRIBUTE_UNIT ? NULL : "distinct";
    default: return attribute_is_location(attribute) ? "loc" : NULL;
    }
}

static void print_in_full(Printer *printer, const Alias *alias) {
    if (alias->type)
        print_type_body(printer, alias->type);
    else
        print_attribute_body(printer, alias->attribute, SUFFIX_ALWAYS);
}

static void visit(Printer *printer, const Type *type, const Attribute *attribute) {
    Arena *arena = &printer->context->arena;
    Aliases *aliases = printer->aliases;
    const void *key = type ? (const void *)type : attribute;
    Alias *alias = map_get(&aliases->found, key);
    bool must_descend = !alias || (alias->is_trailing && !aliases->in_trailing_location);
    if (!alias) {
        alias = ARENA_NEW(arena, Alias);
        *alias = (Alias){type, attribute, .order = aliases->named.count};
        alias->name = choose_name(printer, alias);
        map_put(arena, &aliases->found, key, alias);
        if (alias->name) list_push(arena, &aliases->named, alias);
    }
    uint32_t deepest_sibling = aliases->deepest_part;
    if (must_descend) {
        alias->is_trailing = aliases->in_trailing_location;
        aliases->deepest_part = 0;
        print_in_full(printer, alias);
        alias->depth = aliases->deepest_part ? aliases->deepest_part + 1 : alias->name != NULL;
    }
    aliases->deepest_part = MAXIMUM(deepest_sibling, alias->depth);
}

void aliases_visit_location(Printer *printer, Location location, bool may_trail) {
    if (!printer->options.debug_info || !aliases_are_searched(printer)) return;
    printer->aliases->in_trailing_location = may_trail;
    visit(printer, NULL, location_attribute(printer->context, location));
    printer->aliases->in_trailing_location = false;
}

static void append_gap(Printer *printer, Buffer *gaps, const Alias *alias) {
    buffer_append(gaps, &(AliasGap){alias->type, alias->attribute, printer->output->length}, sizeof(AliasGap));
}

static void print_name(Printer *printer, const Alias *alias) {
    if (printer->batch) {
        append_gap(printer, &printer->batch->gaps, alias);
        return;
    }
    print_character(printer, alias->type ? '!' : '#');
    print_string(printer, alias->name);
    if (alias->number) print_int64(printer, alias->number);
}

bool print_alias(Printer *printer, const Type *type, const Attribute *attribute) {
    if (!printer->aliases) return false;
    if (printer->aliases->is_searching) {
        visit(printer, type, attribute);
        return true;
    }
    const Alias *alias = map_get(&printer->aliases->found, type ? (const void *)type : attribute);
    if (!alias && printer->batch) context_give_up(printer->context); /* another batch may have found it */
    /* The search skips an unregistered op's properties, which must not use what is defined only after them. */
    if (!alias || !alias->name || (alias->is_trailing && !printer->aliases->in_trailing_location)) return false;
    print_name(printer, alias);
    return true;
}

void print_optional_location(Printer *printer, Location location, bool allow_alias) {
    if (!printer->options.debug_info) return;
    if (aliases_are_searched(printer)) {
        aliases_visit_location(printer, location, allow_alias);
        return;
    }
    const Attribute *attribute = location_attribute(printer->context, location);
    aliases_of(printer)->in_trailing_location = allow_alias;
    print_string(printer, " loc(");
    if (!allow_alias || !print_alias(printer, NULL, attribute)) print_location_body(printer, attribute);
    print_character(printer, ')');
    printer->aliases->in_trailing_location = false;
}

static int compare_aliases(const void *left_item, const void *right_item) {
    const Alias *left = *(Alias *const *)left_item, *right = *(Alias *const *)right_item;
    if (left->depth != right->depth) return left->depth < right->depth ? -1 : 1;
    if (!left->type != !right->type) return left->type ? -1 : 1;
    if (left->precedence != right->precedence) return left->precedence - right->precedence;
    int by_name = strcmp(left->name, right->name);
    return by_name ? by_name : (left->order > right->order) - (left->order < right->order);
}

static void number_aliases(Context *context, Aliases *aliases) {
    Map latest = {0}; /* by name */
    if (aliases->named.count) qsort(aliases->named.items, aliases->named.count, sizeof(Alias *), compare_aliases);
    for (uint32_t index = 0; index < aliases->named.count; index++) {
        Alias *alias = aliases->named.items[index];
        const Attribute *name = attribute_string_of(context, text_from(alias->name));
        const Alias *previous = map_get(&latest, name);
        if (previous) alias->number = previous->number + 1;
        map_put(&context->arena, &latest, name, alias);
    }
}

static void print_definitions(Printer *printer, bool is_trailing) {
    printer->aliases->in_trailing_location = is_trailing;
    for (uint32_t index = 0; index < printer->aliases->named.count; index++) {
        const Alias *alias = printer->aliases->named.items[index];
        if (alias->is_trailing != is_trailing) continue;
        print_name(printer, alias);
        print_string(printer, " = ");
        print_in_full(printer, alias);
        print_character(printer, '\n');
    }
}

void aliases_print_leading(Printer *printer) {
    if (!printer->aliases) return;
    printer->aliases->is_searching = false;
    number_aliases(printer->context, printer->aliases);
    print_definitions(printer, false);
}

void aliases_note_found(Printer *printer) {
    printer->aliases->is_searching = false;
    for (uint32_t index = 0; index < printer->aliases->named.count; index++)
        append_gap(printer, &printer->batch->found, printer->aliases->named.items[index]);
}

void aliases_print_batch(Printer *printer, const PrintedBatch *batch) {
    Text text = aliases_are_searched(printer) ? TEXT("") : buffer_text(&batch->text);
    const Buffer *list = aliases_are_searched(printer) ? &batch->found : &batch->gaps;
    const AliasGap *gaps = (const void *)list->data;
    size_t printed = 0;
    for (size_t index = 0; index < list->length / sizeof *gaps; index++) {
        print_text(printer, (Text){text.data + printed, gaps[index].offset - printed});
        print_alias(printer, gaps[index].type, gaps[index].attribute);
        printed = gaps[index].offset;
    }
    print_text(printer, text_drop(text, printed));
}

void aliases_print_trailing(Printer *printer) {
    if (printer->options.local_scope) return;
    if (printer->aliases) print_definitions(printer, true);
    print_resources(printer, printer->aliases ? printer->aliases->resources : (AttributeList){0});
}

size_t aliases_distinct_number(Printer *printer, const Attribute *distinct) {
    if (printer->batch) context_give_up(printer->context);
    Aliases *aliases = aliases_of(printer);
    if (aliases->is_searching) return 0;
    if (!map_get(&aliases->printed, distinct))
        map_put(&printer->context->arena, &aliases->printed, distinct, (void *)++aliases->distinct_count);
    return (size_t)map_get(&aliases->printed, distinct) - 1;
}

void aliases_use_resource(Printer *printer, const Attribute *name) {
    if (printer->batch) context_give_up(printer->context);
    Aliases *aliases = aliases_of(printer);
    if (aliases->is_searching || map_get(&aliases->printed, name)) return;
    map_put(&printer->context->arena, &aliases->printed, name, name);
    list_push(&printer->context->arena, &aliases->resources, name);
}
