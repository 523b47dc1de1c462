/* A context's types, attributes and affine expressions. */
#pragma once

#include "core/ir/attributes.h"
#include "core/ir/context.h"

/* One `key: value` of a group under `external_resources`, kept only to be printed again. */
typedef struct ExternalResource {
    Text group, key;
    const Attribute *value; /* a boolean, a string, or a blob as an array of bytes */
} ExternalResource;

typedef struct Uniquer {
    Table types, attributes, expressions;
    /* The commonest types skip the table. */
    const Type *signless[8]; /* by the logarithm of their width */
    const Type *floats[FLOAT_KIND_COUNT];
    const Type *index;

    bool may_need_aliases;
    size_t distinct_count;
    Location blamed; /* what the parser is reading, should it pass a limit */
    Map blobs;       /* from a resource's name, a string, to an array of its bytes */
    LIST_OF(ExternalResource) external_resources;
} Uniquer;

static inline Uniquer *uniquer_of(Context *context) {
    if (UNLIKELY(!context->uniquer)) context->uniquer = ARENA_NEW(&context->arena, Uniquer);
    return context->uniquer;
}

/* A child context's tables only remember what its parent has made. `get` puts the uniqued object in the place of its
 * description. */
static inline void *uniquer_adopt(Context *child, Table *table, uint64_t hash, void (*get)(Context *, void *),
                                  const void *description) {
    context_run_in_parent(child, get, &description);
    table_insert(&child->arena, table, hash, (void *)description);
    return (void *)description;
}

static inline Summary summary_of_size(size_t size) { return (Summary){.size = size + 4, .depth = 1}; }

static inline void summary_include(Summary *whole, const Summary *part) {
    whole->size += part->size;
    whole->depth = MAXIMUM(whole->depth, part->depth + 1);
    whole->may_have_alias |= part->may_have_alias;
    whole->has_extension |= part->has_extension;
    whole->has_resource |= part->has_resource;
    whole->has_file_location |= part->has_file_location;
}

static inline void summary_include_attributes(Summary *whole, AttributeList parts) {
    for (uint32_t index = 0; index < parts.count; index++)
        if (parts.items[index]) summary_include(whole, &parts.items[index]->summary);
}

/* Forty aliases that each name the one before twice would print as a terabyte. */
static inline uint64_t summary_size_limit(const Context *context) {
    return 64 * MEBIBYTE + 16 * (uint64_t)context->source.text.length;
}

static inline void summary_check(Context *context, const Summary *summary) {
    if (summary->depth > MAX_NESTING)
        context_fail(context, STATUS_TOO_LARGE, uniquer_of(context)->blamed,
                     "types and attributes nest deeper than the limit of %d", MAX_NESTING);
    if (summary->size > summary_size_limit(context))
        context_fail(context, STATUS_TOO_LARGE, uniquer_of(context)->blamed,
                     "with its aliases expanded, this type or attribute is larger than the limit of %llu bytes",
                     (unsigned long long)summary_size_limit(context));
}

#define LIST_BYTES(list) ((Text){(const char *)(list).items, (list).count * sizeof *(list).items})

static inline uint64_t hash_text(uint64_t hash, Text text) {
    return text.length ? hash_bytes(hash, text.data, text.length) : hash;
}

/* NULL for no bytes. */
static inline void *keep_bytes(Context *context, Text bytes) {
    return bytes.length ? arena_copy(&context->arena, bytes.data, bytes.length) : NULL;
}

/* Makes a list own its items, in such a way that a push copies them first. */
#define KEEP_LIST(context, list) ((list).items = keep_bytes(context, LIST_BYTES(list)), (list).capacity = 0)

/* These print under an alias. */
static inline bool type_is_long_tuple(const Type *type) { return type->kind == TYPE_TUPLE && type->inputs.count > 16; }
static inline bool extension_may_have_alias(const ExtensionDefinition *extension) {
    return extension && (extension->alias || extension->choose_alias);
}

/* Refuses a constant past MAX_SIGNIFICANT_BITS. */
void attribute_check_significance(Context *context, const Type *type, Integer bits);
