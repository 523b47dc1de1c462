/* Matrix Market: the banner, the comments and the size line. */
#include "core/formats/text/text_header.h"

typedef enum MarketField { MARKET_REAL, MARKET_INTEGER, MARKET_UNSIGNED, MARKET_COMPLEX, MARKET_PATTERN } MarketField;

enum { WORD_OBJECT, WORD_LAYOUT, WORD_FIELD, WORD_SYMMETRY, WORD_COUNT };

typedef struct Keyword {
    const char *word;
    int meaning;
} Keyword;

static const struct {
    const char *name, *choices;
    Keyword keywords[8];
} banner_words[WORD_COUNT] = {
    {"object", "matrix or vector", {{"matrix", false}, {"vector", true}}},
    {"layout", "coordinate or array", {{"coordinate", false}, {"array", true}}},
    {"field",
     "real, integer, complex or pattern",
     {{"real", MARKET_REAL},
      {"double", MARKET_REAL},
      {"float", MARKET_REAL},
      {"integer", MARKET_INTEGER},
      {"unsigned-integer", MARKET_UNSIGNED},
      {"complex", MARKET_COMPLEX},
      {"pattern", MARKET_PATTERN}}},
    {"symmetry",
     "general, symmetric, skew-symmetric or hermitian",
     {{"general", SYMMETRY_GENERAL},
      {"symmetric", SYMMETRY_SYMMETRIC},
      {"skew-symmetric", SYMMETRY_SKEW},
      {"hermitian", SYMMETRY_HERMITIAN}}},
};

static const struct {
    ValueType type;
    int value_fields;
} market_fields[] = {
    [MARKET_REAL] = {VALUE_F64, 1},     [MARKET_INTEGER] = {VALUE_I64, 1}, [MARKET_UNSIGNED] = {VALUE_U64, 1},
    [MARKET_COMPLEX] = {VALUE_C128, 2}, [MARKET_PATTERN] = {VALUE_I64, 0},
};

/* All zeros is "matrix coordinate real general". */
typedef struct Banner {
    bool is_present;
    int meanings[WORD_COUNT];
    const ValueDomain *domain; /* from the type comment, if any */
} Banner;

static bool skip_banner_tag(Text *line) {
    return field_skip_words(line, "%%MatrixMarket") || field_skip_words(line, "%MatrixMarket");
}

/* "%MatrixMarket file written by ..." is a comment. */
bool market_is_banner(Text line) {
    bool is_standard = text_starts_with(line, "%%");
    return skip_banner_tag(&line) &&
           (is_standard || field_skip_words(&line, "matrix") || field_skip_words(&line, "vector"));
}

static Status read_banner(Lines *lines, Text line, Banner *banner) {
    Text rest = line;
    if (banner->is_present) return lines_refuse(lines, line, "a second banner: %s", quote(line).text);
    banner->is_present = skip_banner_tag(&rest);
    for (int index = 0; index < WORD_COUNT; index++) {
        Text word = field_next(&rest);
        const Keyword *keyword = banner_words[index].keywords;
        while (keyword->word && !field_is_word(word, keyword->word)) keyword++;
        if (word.length == 0)
            return lines_refuse(lines, word, "the banner %s lacks its %s: %s", quote(line).text,
                                banner_words[index].name, banner_words[index].choices);
        if (!keyword->word)
            return lines_refuse(lines, word, "unknown %s %s in the banner; expected %s", banner_words[index].name,
                                quote(word).text, banner_words[index].choices);
        banner->meanings[index] = keyword->meaning;
    }
    Text extra = field_next(&rest);
    return extra.length ? lines_refuse(lines, extra, "unknown word %s after the banner", quote(extra).text) : STATUS_OK;
}

static Status read_comment(Lines *lines, Text line, bool is_first, Banner *banner) {
    Text rest = line;
    if (market_is_banner(line) || (is_first && skip_banner_tag(&rest))) return read_banner(lines, line, banner);
    if (is_first && text_starts_with(line, "%%"))
        return lines_refuse(lines, line, "%s is not a banner; expected %%%%MatrixMarket and four keywords",
                            quote(line).text);
    if (!field_skip_words(&rest, MARKET_TYPE_COMMENT)) return STATUS_OK;
    for (banner->domain = domains; banner->domain < domains + DOMAIN_COUNT; banner->domain++) {
        Text after = rest;
        if (field_skip_words(&after, banner->domain->name) && field_count(after) == 0) return STATUS_OK;
    }
    rest = text_trim(rest);
    return lines_refuse(lines, rest, "unknown GraphBLAS type %s", quote(rest).text);
}

static Offset count_array_values(const TextLayout *layout) {
    uint64_t rows = layout->shape.sizes[0];
    if (layout->symmetry == SYMMETRY_GENERAL) return saturating_multiply(rows, layout->shape.sizes[1]);
    return saturating_multiply(rows, layout->symmetry == SYMMETRY_SKEW ? rows - 1 : rows + 1) / 2;
}

static Status read_size_line(Lines *lines, Text line, const Banner *banner, TextLayout *layout) {
    static const char *const expected[2][2] = {{"rows, columns and entries", "rows and columns"},
                                               {"length and entries", "length"}};
    bool is_vector = banner->meanings[WORD_OBJECT];
    int dimensions = is_vector ? 1 : 2, width = dimensions + !layout->is_array;
    if (line.length == 0) return lines_refuse(lines, line, "the file ends before its size line");
    uint64_t numbers[3] = {0};
    if (field_count(line) != (size_t)width)
        return lines_refuse(lines, line, "expected a size line with %s, separated by blanks, but found %s%s",
                            expected[is_vector][layout->is_array], quote(line).text,
                            banner->is_present ? "" : ", and there is no banner");
    TRY(lines_read_sizes(lines, line, "size line's number", numbers, width));
    layout->shape = (Shape){2, {numbers[0], is_vector ? 1 : numbers[1]}};
    layout->is_vector = is_vector;
    layout->count = layout->is_array ? count_array_values(layout) : numbers[dimensions];
    layout->index_fields = layout->is_array ? 0 : dimensions;
    if (layout->symmetry != SYMMETRY_GENERAL && (is_vector || numbers[0] != numbers[1]))
        return lines_refuse(lines, line, "the banner declares a symmetry, but a %s of %s is not square",
                            is_vector ? "vector" : "matrix", shape_text(&layout->shape).text);
    lines_skip_past(lines, line);
    return options_check_shape(lines->input, &layout->shape);
}

/* Graph collections often put weights or times after a pattern's indices. The first entry shows whether. */
static Status choose_pattern_use(Lines *lines, TextLayout *layout) {
    const ReadOptions *options = &lines->input->file->options;
    Text line;
    TRY(lines_peek(lines, '%', &line, 1));
    size_t width = field_count(line), extra = width - MINIMUM(width, (size_t)layout->index_fields);
    layout->use = VALUES_IGNORED;
    layout->values.is_boolean = true;
    if (extra == 0) return STATUS_OK;
    if (extra > 1 && !options->drops_values)
        return lines_refuse(lines, line,
                            "a pattern entry has %d columns, but %s has %zu; the others may be weights, "
                            "and %stype=pattern drops them",
                            layout->index_fields, quote(line).text, width, input_prefix(lines->input));
    layout->value_fields = (int)MINIMUM(extra, MAX_ORDER);
    if (!options->drops_values) layout->use = options->has_type ? VALUES_READ : VALUES_ALL_ONE;
    layout->values.is_boolean = layout->use != VALUES_READ;
    return STATUS_OK;
}

static Status choose_values(Lines *lines, const Banner *banner, TextLayout *layout) {
    const Input *input = lines->input;
    MarketField field = banner->meanings[WORD_FIELD];
    ValueDomain domain = banner->is_present ? domain_of_type(market_fields[field].type) : ASSUMED_DOMAIN;
    if (banner->domain) domain = *banner->domain;
    layout->value_fields = market_fields[field].value_fields;
    if (field == MARKET_COMPLEX && domain.type != VALUE_C128)
        return input_refuse(input, "the banner says complex, which contradicts the GraphBLAS type %s", domain.name);
    if (field == MARKET_PATTERN && layout->is_array)
        return input_refuse(input, "the banner says array and pattern, but an array has nothing but values");
    TRY(options_choose_values(input, domain, false, &layout->values));
    bool is_unsigned = domain_is_unsigned(&domain) || domain_is_unsigned(&layout->values.domain);
    if (layout->symmetry == SYMMETRY_SKEW && (field == MARKET_PATTERN || is_unsigned))
        return input_refuse(input, "skew-symmetric needs negative values, which contradicts %s",
                            field == MARKET_PATTERN ? "the field pattern" : "an unsigned type");
    if (layout->values.is_ignored) layout->use = VALUES_IGNORED;
    if (field == MARKET_PATTERN) TRY(choose_pattern_use(lines, layout));
    if (layout->use != VALUES_READ && !input->file->options.drops_values) layout->values.drops_zeros = false;
    if (layout->symmetry == SYMMETRY_HERMITIAN && (field != MARKET_COMPLEX || layout->use != VALUES_READ))
        layout->symmetry = SYMMETRY_SYMMETRIC;
    return STATUS_OK;
}

Status market_read_header(Lines *lines, TextLayout *layout) {
    Banner banner = {0};
    Text line;
    for (bool is_first = true;; is_first = false) {
        TRY(lines_peek(lines, 0, &line, 1));
        if (!text_starts_with(line, "%")) break;
        TRY(read_comment(lines, line, is_first, &banner));
        lines_skip_past(lines, line);
    }
    *layout = (TextLayout){.comment = '%',
                           .has_sizes = true,
                           .has_count = true,
                           .is_array = banner.meanings[WORD_LAYOUT],
                           .lacks_banner = !banner.is_present,
                           .symmetry = banner.meanings[WORD_SYMMETRY]};
    TRY(read_size_line(lines, line, &banner, layout));
    return choose_values(lines, &banner, layout);
}
