#include "core/ir/syntax/line_cache.h"

#include "core/ir/syntax/parse_builtin.h"

enum { MAX_CACHED_LINES = 8192 }; /* more would not stay in the CPU's cache */

typedef struct CachedOperand {
    const Type *type;
    uint32_t name, number; /* which of the line's names, and which of its results */
} CachedOperand;

typedef struct CachedLine {
    const char *default_dialect;
    uint32_t chunk_count, name_count;
    uint32_t depth;         /* any deeper, and its types might pass the limit on nesting */
    uint32_t name_distance; /* to the op's name, from the end of its results' names */
    uint32_t end_distance;  /* from the op's end to the line's */
    uint32_t result_name_count;
    bool is_generic;
    bool is_before_name;           /* the line ends at the first result of the next op */
    const uint32_t *result_counts; /* for each of their names */
    const CachedOperand *operands;
    OperationImage image;
    uint8_t text[]; /* the chunks of its line */
} CachedLine;

/* False if it is too long, or too near the end of the source. */
static inline bool scan_line(ScannedLine *line, const char *cursor, const char *end) {
    if (UNLIKELY(end - cursor <= 2 * (ptrdiff_t)CHUNK_LENGTH)) return false;
    const char *limit = end - 2 * (ptrdiff_t)CHUNK_LENGTH;
    uint32_t chunk_count = 0, name_count = 0;
    uint64_t hash = *cursor == '%';
    line->ends[0] = cursor;
    prefetch_lines(cursor, PREFETCH_DISTANCE / 4, 1);
    for (bool is_next_line = false, is_at_name = *cursor == '%'; true;) {
        if (is_at_name) {
            if (UNLIKELY(name_count == MAX_LINE_NAMES)) return false;
            line->names[name_count] = scan_name(&cursor, end);
            if (UNLIKELY(!line->names[name_count].key)) return false;
            line->ends[++name_count] = cursor;
        }
        if (UNLIKELY(cursor > limit || chunk_count == MAX_LINE_CHUNKS)) return false;
        Chunk chunk = chunk_load(cursor);
        unsigned stop = chunk_first_set((ChunkFlags)((chunk == '%') | (chunk == '\n') | (chunk == '(')));
        line->chunks[chunk_count++] = chunk = chunk_through(chunk, stop);
        hash = hash_combine(hash + 3 * ((ChunkWords)chunk)[1], ((ChunkWords)chunk)[0]);
        cursor += stop;
        is_at_name = false;
        if (stop == CHUNK_LENGTH) continue;
        if (is_next_line) break;
        is_at_name = *cursor == '%';
        if (is_at_name) continue;
        if (*cursor == '(' && cursor - line->ends[0] > 4 && memcmp(cursor - 4, " loc", 4) == 0) break;
        is_next_line = *cursor++ == '\n';
    }
    line->chunk_count = chunk_count;
    line->name_count = name_count;
    line->hash = hash;
    line->end = cursor;
    return true;
}

static inline bool matches_line(const void *item, const void *key) {
    const CachedLine *cached = item;
    const Parser *parser = key;
    const ScannedLine *line = &parser->line_cache->line;
    if (cached->chunk_count != line->chunk_count || cached->name_count != line->name_count) return false;
    ChunkWords difference = {0};
    for (size_t index = 0; index < line->chunk_count; index++)
        difference |= (ChunkWords)(chunk_load(cached->text + index * CHUNK_LENGTH) ^ line->chunks[index]);
    return !(difference[0] | difference[1]) && cached->default_dialect == parser->default_dialect &&
           parser->depth <= cached->depth;
}

static size_t count_diagnostics(const Parser *parser) {
    const Diagnostics *diagnostics = &parser->context->task->diagnostics;
    return diagnostics->count + diagnostics->dropped;
}

static void record_if_seen_before(Parser *parser) {
    LineCache *cache = parser->line_cache;
    uint16_t *seen = &cache->seen[cache->line.hash % COUNT_OF(cache->seen)];
    uint16_t part = (uint16_t)(cache->line.hash >> 48);
    cache->is_recording = *seen == part && cache->known.count < MAX_CACHED_LINES;
    cache->resolved_count = 0;
    cache->diagnostic_count = count_diagnostics(parser);
    *seen = part;
}

/* Works in the order of the full parser, so that the first error is the same. */
static inline void repeat(Parser *parser, const CachedLine *cached, Block *block) {
    const ScannedLine *line = &parser->line_cache->line;
    Operation *op = operation_from_image(parser->context, cached->image);
    prefetch_lines(op, PREFETCH_DISTANCE, LINES_AN_OP); /* where later ops will go */
    for (uint32_t index = 0, count = op->operand_count; index < count; index++) {
        const CachedOperand *operand = &cached->operands[index];
        op->operands[index].owner = op;
        use_link(&op->operands[index],
                 scope_use_value(parser, line->names[operand->name], operand->number, operand->type));
    }
    op->location = parser_location_of(parser, line->ends[cached->result_name_count] + cached->name_distance);
    operation_append(op, block);
    if (cached->is_generic) list_push(&parser->context->arena, &parser->upgradable, op);
    if (!cached->is_before_name && peek_word(parser, "loc")) parse_optional_location(parser, &op->location);
    for (uint32_t index = 0, first = 0; index < cached->result_name_count; first += cached->result_counts[index++])
        scope_define_values(parser, line->names[index], result_of(op, first), cached->result_counts[index]);
}

/* From one op that has results to the next, it needs no token. */
bool line_cache_replay(Parser *parser, Block *block) {
    LineCache *cache = parser->line_cache;
    ScannedLine *line = &cache->line;
    const char *cursor = parser->token.text.data, *end = source_end(parser), *last_end = NULL;
    cache->is_recording = false;
    for (; scan_line(line, cursor, end); cursor = line->end) {
        const CachedLine *cached = table_find(&cache->known, line->hash, matches_line, parser);
        if (!cached) {
            record_if_seen_before(parser);
            break;
        }
        last_end = line->end - cached->end_distance;
        bool goes_on = cached->is_before_name && character_is(line->end[1], CHARACTER_IN_NAME);
        if (!goes_on) parser_seek(parser, last_end);
        repeat(parser, cached, block);
        if (!goes_on) return true;
        context_step(parser->context);
    }
    if (last_end) parser_seek(parser, last_end);
    return false;
}

/* Whether each name of the line is one result or operand, and not, say, part of a string. Fills `operands`. */
static bool accounts_for_names(const LineCache *cache, const Operation *op, ReferenceList results,
                               CachedOperand *operands) {
    const ScannedLine *line = &cache->line;
    if (cache->resolved_count != op->operand_count || results.count + op->operand_count != line->name_count)
        return false;
    for (uint32_t index = 0; index < results.count; index++)
        if (results.items[index].name.data != line->names[index].text) return false;
    unsigned taken = 0;
    for (uint32_t index = 0; index < op->operand_count; index++) {
        uint32_t name = results.count;
        while (name < line->name_count && line->names[name].text != cache->resolved[index].name.data) name++;
        if (name == line->name_count || (taken >> name & 1) || cache->values[index] != operand_of(op, index))
            return false;
        taken |= 1U << name;
        operands[index] = (CachedOperand){operand_type(op, index), name, cache->resolved[index].number};
    }
    return true;
}

/* Whether all that the parser looked at is in the line. Of a name after the op, it saw only that it is one. */
static bool lies_within_line(const Parser *parser, const ScannedLine *line) {
    Text next = parser->token.text;
    return next.data + (peek(parser, TOKEN_VALUE) ? 0 : next.length) <= line->end &&
           parser->previous_end >= line->ends[line->name_count];
}

void line_cache_note_operation(Parser *parser, const Operation *op, ReferenceList results, bool is_generic) {
    Arena *arena = &parser->context->arena;
    LineCache *cache = parser->line_cache;
    const ScannedLine *line = &cache->line;
    CachedOperand operands[MAX_LINE_NAMES];
    bool was_recording = cache->is_recording;
    cache->is_recording = false;
    if (!was_recording || op->region_count || op->successor_count || !lies_within_line(parser, line) ||
        count_diagnostics(parser) != cache->diagnostic_count || !accounts_for_names(cache, op, results, operands))
        return;

    uint32_t *result_counts = ARENA_ARRAY(arena, uint32_t, results.count);
    for (uint32_t index = 0; index < results.count; index++) result_counts[index] = results.items[index].number;
    const char *name = parser->context->source.text.data + location_offset(op->location);
    CachedLine *cached = arena_allocate(arena, sizeof *cached + line->chunk_count * sizeof *line->chunks);
    *cached = (CachedLine){.default_dialect = parser->default_dialect,
                           .chunk_count = line->chunk_count,
                           .name_count = line->name_count,
                           .depth = parser->depth,
                           .name_distance = (uint32_t)(name - line->ends[results.count]),
                           .end_distance = (uint32_t)(line->end - parser->previous_end),
                           .result_name_count = results.count,
                           .is_generic = is_generic,
                           .is_before_name = peek(parser, TOKEN_VALUE) && parser->token.text.data == line->end,
                           .result_counts = result_counts,
                           .operands = arena_copy(arena, operands, op->operand_count * sizeof *operands),
                           .image = operation_take_image(parser->context, op)};
    memcpy(cached->text, line->chunks, line->chunk_count * sizeof *line->chunks);
    table_insert(arena, &cache->known, line->hash, cached);
}
