#include "core/ir/precedents.h"

#include "core/ir/parse_builtin.h"

enum { MAX_PRECEDENTS = 8192 }; /* more would not stay in cache */

typedef struct PrecedentOperand {
    const Type *type;
    uint32_t name, number; /* which of the line's names, and which of its results */
} PrecedentOperand;

typedef struct Precedent {
    const char *default_dialect;
    uint32_t word_count;
    uint32_t depth;         /* any deeper, and its types might pass the limit on nesting */
    uint32_t name_distance; /* to the op's name, from the end of its results' names */
    uint32_t end_distance;  /* from the op's end to the line's */
    uint32_t result_name_count;
    bool is_generic;
    const uint32_t *result_counts; /* for each of their names */
    const PrecedentOperand *operands;
    OperationImage image;
    uint64_t words[];
} Precedent;

/* Scanning, eight bytes at a time. */

#define EVERY_BYTE UINT64_C(0x0101010101010101)

/* Sets the top bit of the first byte that is `wanted`, and of none before it. */
static inline uint64_t find_byte(uint64_t word, char wanted) {
    word ^= EVERY_BYTE * (uint8_t)wanted;
    return (word - EVERY_BYTE) & ~word & EVERY_BYTE << 7;
}

static inline uint64_t load_word(const char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? word : __builtin_bswap64(word);
}

/* False if it is too long, or too near the end of the source. */
static inline bool scan_line(Line *line, const char *cursor, const char *end) {
    uint32_t word_count = 0, name_count = 0;
    uint64_t hash = 0;
    line->start = cursor;
    for (bool is_next_line = false; true;) {
        if (UNLIKELY(end - cursor < 8 || word_count == MAX_LINE_WORDS)) return false;
        uint64_t word = load_word(cursor), stops = find_byte(word, '%') | find_byte(word, '\n') | find_byte(word, '(');
        word &= stops ^ (stops - 1);
        line->words[word_count++] = word;
        hash = (hash ^ hash >> 29 ^ word) * 0x9e3779b97f4a7c15U;
        if (!stops) {
            cursor += 8;
            continue;
        }
        cursor += __builtin_ctzll(stops) / 8;
        if (is_next_line) break;
        if (*cursor != '%') {
            if (*cursor == '(' && cursor - line->start > 4 && memcmp(cursor - 4, " loc", 4) == 0) break;
            is_next_line = *cursor++ == '\n';
            continue;
        }
        if (UNLIKELY(name_count == MAX_LINE_NAMES)) return false;
        HashedName name = line->names[name_count++] = scan_name(cursor, end);
        if (UNLIKELY(name.length == 1)) return false;
        cursor += name.length;
    }
    line->word_count = word_count;
    line->name_count = name_count;
    line->hash = hash ^ hash >> 32;
    line->end = cursor;
    return true;
}

static inline bool suits_line(const void *item, const void *key) {
    const Precedent *precedent = item;
    const Parser *parser = key;
    const Line *line = &parser->precedents->line;
    if (precedent->word_count != line->word_count) return false;
    uint64_t difference = 0;
    for (uint32_t index = 0; index < line->word_count; index++)
        difference |= precedent->words[index] ^ line->words[index];
    return !difference && precedent->default_dialect == parser->default_dialect && parser->depth <= precedent->depth;
}

static const char *end_of_names(const Line *line, uint32_t count) {
    return count ? line->names[count - 1].text + line->names[count - 1].length : line->start;
}

static size_t count_diagnostics(const Parser *parser) {
    const Diagnostics *diagnostics = &parser->context->task->diagnostics;
    return diagnostics->count + diagnostics->dropped;
}

static void watch_if_met_before(Parser *parser) {
    Precedents *precedents = parser->precedents;
    uint16_t *met = &precedents->met[precedents->line.hash % COUNT_OF(precedents->met)];
    uint16_t part = (uint16_t)(precedents->line.hash >> 48);
    precedents->is_watching = *met == part && precedents->known.count < MAX_PRECEDENTS;
    precedents->resolved_count = 0;
    precedents->diagnostic_count = count_diagnostics(parser);
    *met = part;
}

bool precedent_follow(Parser *parser, Block *block) {
    Precedents *precedents = parser->precedents;
    Line *line = &precedents->line;
    precedents->is_watching = false;
    if (!scan_line(line, parser->token.text.data, source_end(parser))) return false;
    const Precedent *precedent = table_find(&precedents->known, line->hash, suits_line, parser);
    if (!precedent) {
        watch_if_met_before(parser);
        return false;
    }

    /* In the order of the long way, which is that of its errors. */
    parser_seek(parser, line->end - precedent->end_distance);
    Value **operands = precedents->values;
    for (uint32_t index = 0; index < precedent->image.operation->operand_count; index++) {
        const PrecedentOperand *operand = &precedent->operands[index];
        operands[index] = scope_use_value(parser, line->names[operand->name], operand->number, operand->type);
    }
    Operation *op = operation_from_image(parser->context, precedent->image, operands);
    op->location =
        parser_location_of(parser, end_of_names(line, precedent->result_name_count) + precedent->name_distance);
    operation_append(op, block);
    if (precedent->is_generic) list_push(&parser->context->arena, &parser->upgradable, op);
    if (peek_word(parser, "loc")) parse_optional_location(parser, &op->location);
    for (uint32_t index = 0, first = 0; index < precedent->result_name_count;
         first += precedent->result_counts[index++])
        scope_define_values(parser, line->names[index], result_of(op, first), precedent->result_counts[index]);
    return true;
}

/* Whether each name of the line is one result or operand, and not, say, part of a string. Fills `operands`. */
static bool accounts_for_names(const Precedents *precedents, const Operation *op, ReferenceList results,
                               PrecedentOperand *operands) {
    const Line *line = &precedents->line;
    if (precedents->resolved_count != op->operand_count || results.count + op->operand_count != line->name_count)
        return false;
    for (uint32_t index = 0; index < results.count; index++)
        if (results.items[index].name.data != line->names[index].text) return false;
    unsigned taken = 0;
    for (uint32_t index = 0; index < op->operand_count; index++) {
        uint32_t name = results.count;
        while (name < line->name_count && line->names[name].text != precedents->resolved[index].name.data) name++;
        if (name == line->name_count || (taken >> name & 1) || precedents->values[index] != operand_of(op, index))
            return false;
        taken |= 1U << name;
        operands[index] = (PrecedentOperand){operand_type(op, index), name, precedents->resolved[index].number};
    }
    return true;
}

/* Whether all that the parser looked at is in the line. Of a name after the op, it saw only that it is one. */
static bool lies_within_line(const Parser *parser, const Line *line) {
    Text next = parser->token.text;
    return next.data + (peek(parser, TOKEN_VALUE) ? 0 : next.length) <= line->end &&
           parser->previous_end >= end_of_names(line, line->name_count);
}

void precedent_note_operation(Parser *parser, const Operation *op, ReferenceList results, bool is_generic) {
    Arena *arena = &parser->context->arena;
    Precedents *precedents = parser->precedents;
    const Line *line = &precedents->line;
    PrecedentOperand operands[MAX_LINE_NAMES];
    bool was_watching = precedents->is_watching;
    precedents->is_watching = false;
    if (!was_watching || op->region_count || op->successor_count || !lies_within_line(parser, line) ||
        count_diagnostics(parser) != precedents->diagnostic_count ||
        !accounts_for_names(precedents, op, results, operands))
        return;

    uint32_t *result_counts = ARENA_ARRAY(arena, uint32_t, results.count);
    for (uint32_t index = 0; index < results.count; index++) result_counts[index] = results.items[index].number;
    const char *name = parser->context->source.text.data + location_offset(op->location);
    Precedent *precedent = arena_allocate(arena, sizeof *precedent + line->word_count * sizeof *line->words);
    *precedent = (Precedent){.default_dialect = parser->default_dialect,
                             .word_count = line->word_count,
                             .depth = parser->depth,
                             .name_distance = (uint32_t)(name - end_of_names(line, results.count)),
                             .end_distance = (uint32_t)(line->end - parser->previous_end),
                             .result_name_count = results.count,
                             .is_generic = is_generic,
                             .result_counts = result_counts,
                             .operands = arena_copy(arena, operands, op->operand_count * sizeof *operands),
                             .image = operation_take_image(parser->context, op)};
    memcpy(precedent->words, line->words, line->word_count * sizeof *line->words);
    table_insert(arena, &precedents->known, line->hash, precedent);
}
