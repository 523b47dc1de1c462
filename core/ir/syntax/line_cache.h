/* Most lines of a large module differ from an earlier line only in the names of their values, and so mean the same op
 * on other values. The parser caches the op that such a line gave, and then only looks up its names. Private to the
 * parser; a context's skips_line_cache turns it off. */
#pragma once

#include "core/ir/syntax/name_scopes.h"

enum { MAX_LINE_CHUNKS = 48, MAX_LINE_NAMES = 16 };

/* From an op's first token to its `loc(`, or else into the next line, whose start decides whether the op goes on. */
typedef struct ScannedLine {
    Chunk chunks[MAX_LINE_CHUNKS]; /* the text without its names */
    HashedName names[MAX_LINE_NAMES];
    uint32_t chunk_count, name_count;
    uint64_t hash;
    const char *ends[1 + MAX_LINE_NAMES]; /* its start, and then the end of each name */
    const char *end;
} ScannedLine;

/* All zeros is empty. */
typedef struct LineCache {
    Table known;
    uint16_t seen[256]; /* parts of recent hashes: a line is not worth keeping until it comes a second time */
    ScannedLine line;
    /* While `line` is read by the full parser, to be cached. */
    bool is_recording;
    size_t diagnostic_count;
    Reference resolved[MAX_LINE_NAMES];
    Value *values[MAX_LINE_NAMES];
    uint32_t resolved_count;
} LineCache;

/* At an op's first token: reads one op or more into `block`, or returns false at an op whose line is not cached. */
bool line_cache_replay(Parser *parser, Block *block);

/* The full parser tells of each operand as it is resolved, and of the op before its location is read. */
static inline void line_cache_note_operand(LineCache *cache, Reference reference, Value *value) {
    if (cache->resolved_count == MAX_LINE_NAMES) cache->is_recording = false;
    if (!cache->is_recording) return;
    cache->resolved[cache->resolved_count] = reference;
    cache->values[cache->resolved_count++] = value;
}
/* Each of `results` has as its `number` how many results it names. If they do not add up, parsing is about to fail. */
void line_cache_note_operation(Parser *parser, const Operation *op, ReferenceList results, bool is_generic);
