/* Most lines of a large module differ from an earlier line only in the names of their values, and so mean the same op
 * on other values. The parser remembers what such a line came to, and then only looks up its names. Private to it. */
#pragma once

#include "core/ir/syntax/name_scopes.h"

enum { MAX_LINE_CHUNKS = 48, MAX_LINE_NAMES = 16 };

/* From an op's first token to its `loc(`, or else into the next line, whose start decides whether the op goes on. */
typedef struct Line {
    Chunk chunks[MAX_LINE_CHUNKS]; /* the text without its names */
    HashedName names[MAX_LINE_NAMES];
    uint32_t chunk_count, name_count;
    uint64_t hash;
    const char *ends[1 + MAX_LINE_NAMES]; /* its start, and then the end of each name */
    const char *end;
} Line;

/* All zeros knows none. */
typedef struct Precedents {
    Table known;
    uint16_t met[256]; /* parts of recent hashes: a line is not worth keeping until it comes a second time */
    Line line;
    /* While `line` is read the long way, to be kept. */
    bool is_watching;
    size_t diagnostic_count;
    Reference resolved[MAX_LINE_NAMES];
    Value *values[MAX_LINE_NAMES];
    uint32_t resolved_count;
} Precedents;

/* At an op's first token: reads one op or more into `block`, or returns false at an op that has no precedent. */
bool precedent_follow(Parser *parser, Block *block);

/* The long way tells of each operand as it is resolved, and of the op before its location is read. */
static inline void precedent_note_operand(Precedents *precedents, Reference reference, Value *value) {
    if (precedents->resolved_count == MAX_LINE_NAMES) precedents->is_watching = false;
    if (!precedents->is_watching) return;
    precedents->resolved[precedents->resolved_count] = reference;
    precedents->values[precedents->resolved_count++] = value;
}
/* Each of `results` has as its `number` how many results it names. If they do not add up, parsing is about to fail. */
void precedent_note_operation(Parser *parser, const Operation *op, ReferenceList results, bool is_generic);
