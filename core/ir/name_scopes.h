/* What `%names` and `^names` mean while parsing. Private to the parser. */
#pragma once

#include "core/ir/parser.h"

/* A `%name` in the source. */
typedef struct HashedName {
    const char *text;
    uint32_t length, hash;
} HashedName;

/* The name whose `%` is at `start`. Names that count up, as most do, get hashes that count up in runs of 256, so that a
 * long function goes through the table in order and not at random. */
static inline HashedName scan_name(const char *start, const char *end) {
    const char *cursor = start + 1;
    uint64_t hash = 0;
    unsigned allowed = cursor < end && character_is(*cursor, CHARACTER_DIGIT) ? CHARACTER_DIGIT : CHARACTER_IN_NAME;
    for (; cursor < end && character_is(*cursor, allowed); cursor++)
        hash = hash * (character_is(*cursor, CHARACTER_DIGIT) ? 10 : 0x9e3779b97f4a7c15U) + (uint8_t)*cursor;
    return (HashedName){start, (uint32_t)(cursor - start), (uint32_t)(hash_combine(0, hash >> 8) + (hash & 255))};
}
static inline HashedName hashed_name(Text name) { return scan_name(name.data, name.data + name.length); }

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
    LIST_OF(ValueName) definitions; /* of all open regions, innermost last */
    uint32_t *buckets;              /* each is the place of its newest definition, counted from 1, or 0 */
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

/* Names are too short to be worth a call to memcmp. */
static inline bool names_are_equal(HashedName left, HashedName right) {
    if (left.hash != right.hash || left.length != right.length) return false;
    for (uint32_t index = 1; index < left.length; index++)
        if (left.text[index] != right.text[index]) return false;
    return true;
}

static inline const ValueName *scope_find_value(const NameScopes *scopes, HashedName name) {
    for (uint32_t place = scopes->buckets[name.hash & (scopes->bucket_count - 1)]; place;) {
        const ValueName *known = &scopes->definitions.items[place - 1];
        if (names_are_equal(known->name, name)) return known;
        place = known->older;
    }
    return NULL;
}

Value *scope_use_unusual_value(Parser *parser, HashedName name, uint32_t number, const Type *type);
/* Result `number` of that name, or a stand-in until it is defined. */
static inline Value *scope_use_value(Parser *parser, HashedName name, uint32_t number, const Type *type) {
    const ValueName *known = scope_find_value(parser->scopes, name);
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
