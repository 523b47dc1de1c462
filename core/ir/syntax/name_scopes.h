/* What `%names` and `^names` mean while parsing. Private to the parser. */
#pragma once

#include <endian.h>

#include "core/ir/syntax/chunks.h"
#include "core/ir/syntax/parser.h"

/* A `%name` in the source. */
typedef struct HashedName {
    const char *text;
    /* Up to eight characters, the last one lowest. A longer name has a hash above its last two, and LONG_NAME. */
    uint64_t key;
} HashedName;
#define LONG_NAME (UINT64_C(1) << 63)

HashedName hashed_name(Text name);

/* The name whose `%` is at *cursor, which moves past it. More than a chunk must be left before `end`. */
static inline HashedName scan_name(const char **cursor, const char *end) {
    const char *start = *cursor;
    Chunk text = chunk_load(start + 1);
    ChunkFlags is_in_name = (ChunkFlags)((Chunk)(text - '0') <= 9);
    if (!character_is(start[1], CHARACTER_DIGIT))
        is_in_name |= (ChunkFlags)(((Chunk)((text | 0x20) - 'a') <= 25) | (text == '_') | (text == '$') |
                                   ((Chunk)(text - '-') <= '.' - '-'));
    unsigned length = chunk_first_set(~is_in_name);
    if (UNLIKELY(length - 1 >= sizeof(uint64_t))) {
        *cursor = skip_name(start + 1, end);
        return hashed_name(text_between(start, *cursor));
    }
    *cursor = start + 1 + length;
    return (HashedName){start, be64toh(((ChunkWords)text)[0]) >> (64 - 8 * length)};
}

/* Names that differ only in their last two digits lie together, so that a function whose names count up, as most do,
 * goes through the table in order and not at random. */
static inline uint64_t name_hash(HashedName name) {
    return hash_combine(0, name.key & ~UINT64_C(0x0F0F)) + (name.key & 0x0F) + (name.key >> 4 & 0xF0);
}

typedef struct ValueName {
    HashedName name;
    Value *first;
    uint32_t count;
    uint32_t older; /* the next in its bucket */
} ValueName;

typedef struct RegionScope {
    struct RegionScope *outer;
    uint32_t first_definition;
    Table blocks;
    LIST_OF(struct BlockName *) block_names;
} RegionScope;

typedef struct NameScopes {
    /* The definitions of all open regions, innermost last, in pages so that they never have to move. */
    LIST_OF(ValueName *) pages;
    uint32_t definition_count;
    uint32_t *buckets; /* each is the place of its newest definition, counted from 1, or 0 */
    uint32_t bucket_count;
    Table awaited, forward_references; /* names that are used and not yet defined, and each of their results */
    LIST_OF(struct ForwardReference *) all_forward_references;
    RegionScope *innermost;
} NameScopes;

void scope_open(Parser *parser, RegionScope *scope);
/* Fails on a block that was used and never defined. */
void scope_close(Parser *parser);
/* At the end of the source: fails on a value that was used and never defined. */
void scopes_check_resolved(Parser *parser);

Text name_text(const Parser *parser, HashedName name);

static inline bool names_are_equal(const Parser *parser, HashedName left, HashedName right) {
    return left.key == right.key &&
           (LIKELY(!(left.key & LONG_NAME)) || text_equal(name_text(parser, left), name_text(parser, right)));
}

enum { NAMES_A_PAGE = 128 };
static inline ValueName *scope_definition(const NameScopes *scopes, uint32_t index) {
    return &scopes->pages.items[index / NAMES_A_PAGE][index % NAMES_A_PAGE];
}

static inline uint32_t *scope_bucket(const NameScopes *scopes, HashedName name) {
    return &scopes->buckets[name_hash(name) & (scopes->bucket_count - 1)];
}

static inline const ValueName *scope_find_value(const Parser *parser, HashedName name) {
    const NameScopes *scopes = parser->scopes;
    for (uint32_t place = *scope_bucket(scopes, name); place;) {
        const ValueName *known = scope_definition(scopes, place - 1);
        if (names_are_equal(parser, known->name, name)) return known;
        place = known->older;
    }
    return NULL;
}

Value *scope_use_unusual_value(Parser *parser, HashedName name, uint32_t number, const Type *type);
/* Result `number` of that name, or a stand-in until it is defined. */
static inline Value *scope_use_value(Parser *parser, HashedName name, uint32_t number, const Type *type) {
    const ValueName *known = scope_find_value(parser, name);
    if (LIKELY(known && number < known->count && known->first[number].type == type)) return known->first + number;
    return scope_use_unusual_value(parser, name, number, type);
}

/* Names `count` values that lie next to each other. */
void scope_define_values(Parser *parser, HashedName name, Value *first, uint32_t count);
/* Fails if the name of a region's argument has been met already. */
void scope_require_fresh_argument(Parser *parser, HashedName name);
Block *scope_use_block(Parser *parser, Text name);
/* `existing` is the block to name, or NULL for a new one. */
Block *scope_define_block(Parser *parser, Text name, Block *existing);
void scopes_release(Parser *parser);
