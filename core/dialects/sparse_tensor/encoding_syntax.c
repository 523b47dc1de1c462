#include "core/dialects/complex/complex.h"
#include "core/dialects/sparse_tensor/encoding.h"
#include "core/ir/syntax/parse_builtin.h"
#include "core/ir/syntax/printer.h"

static const char *const format_words[] = {[LEVEL_DENSE] = "dense",
                                           [LEVEL_COMPRESSED] = "compressed",
                                           [LEVEL_SINGLETON] = "singleton",
                                           [LEVEL_LOOSE_COMPRESSED] = "loose_compressed",
                                           [LEVEL_BATCH] = "batch",
                                           [LEVEL_STRUCTURED] = "structured",
                                           NULL};
static const char *const property_words[] = {"nonunique", "nonordered", "soa", NULL}; /* by bit */

/* A slice of a dimension is `(offset, size, stride)`, each a number or `?`. */

static const Attribute *make_slice_numbers(Context *context, int64_t offset, int64_t size, int64_t stride) {
    return attribute_dense_array(context, type_integer(context, 64), (int64_t[]){offset, size, stride}, 3);
}

static AttributeList parse_slice(Parser *parser) {
    int64_t numbers[3];
    for (size_t index = 0; index < COUNT_OF(numbers); index++) {
        expect(parser, index ? ',' : '(');
        Location location = parser_location(parser);
        bool is_dynamic = accept_token(parser, '?');
        numbers[index] = is_dynamic ? DYNAMIC : parse_int64(parser);
        if (!is_dynamic && numbers[index] < (index > 0))
            parser_error_at(parser, location, "expect positive value or ? for slice %s",
                            numbers[index] < 0 ? "offset/size/stride"
                            : index == 1       ? "size"
                                               : "stride");
    }
    expect(parser, ')');
    AttributeList parameters = {0};
    list_push(&parser->context->arena, &parameters,
              make_slice_numbers(parser->context, numbers[0], numbers[1], numbers[2]));
    return parameters;
}

static void print_slice(Printer *printer, AttributeList parameters) {
    for (size_t index = 0; index < parameters.items[0]->count; index++) {
        print_string(printer, index ? ", " : "(");
        print_extent(printer, attribute_lane_int64(parameters.items[0], index));
    }
    print_character(printer, ')');
}

const ExtensionDefinition sparse_slice = {"sparse_tensor.slice", parse_slice, print_slice, .is_bracketed = true};

typedef struct EncodingReader {
    Parser *parser;
    Location location; /* of the whole, where a fault in its meaning is reported */
    Encoding encoding;
    LIST_OF(Level) levels;
    AffineScope scope;
    AffineScope level_names; /* declared in braces, for writing the inverse map, which is checked but not kept */
} EncodingReader;

static int64_t parse_structured_size(Parser *parser) {
    if (!peek(parser, TOKEN_INTEGER) && !peek(parser, '-'))
        parser_error(parser, "expected valid integer for structured size");
    int64_t size = parse_int64(parser);
    if (size < 0 || size > UINT8_MAX) parser_missing(parser, "expected structured size to be >= 0 and <= 255");
    return size;
}

static Level parse_level(Parser *parser) {
    if (!peek(parser, TOKEN_WORD))
        parser_error(parser, "expected valid level format (e.g. dense, compressed or singleton)");
    Level level = {(uint8_t)parse_keyword(parser, format_words, "level format")};
    if (level.format == LEVEL_STRUCTURED) {
        Location location = parser_location(parser);
        expect(parser, '[');
        int64_t kept = parse_structured_size(parser);
        expect(parser, ',');
        int64_t block = parse_structured_size(parser);
        expect(parser, ']');
        if (kept > block) parser_error_at(parser, location, "expected n <= m in n_out_of_m");
        level.kept = (uint8_t)kept;
        level.block = (uint8_t)block;
    }
    if (accept_token(parser, '('))
        FOR_EACH_LISTED (parser, ')', "in level-type")
            level.properties |= 1 << parse_keyword(parser, property_words, "level property");
    if (level.properties && (level.format == LEVEL_DENSE || level.format >= LEVEL_BATCH))
        parser_missing(parser, "invalid level type: level format doesn't support the properties");
    return level;
}

static void parse_dimensions(EncodingReader *reader) {
    Parser *parser = reader->parser;
    Context *context = parser->context;
    AttributeList slices = {0};
    const Attribute *whole =
        attribute_extension(context, &sparse_slice, ATTRIBUTES(make_slice_numbers(context, 0, DYNAMIC, 1)));
    bool is_sliced = false;
    expect_in(parser, '(', "in dimension-specifier list");
    FOR_EACH_LISTED (parser, ')', "in dimension-specifier list") {
        parse_affine_name(parser, &reader->scope, AFFINE_DIMENSION);
        if (accept_token(parser, '=')) parse_affine_expression(parser, &reader->level_names);
        const Attribute *slice = whole;
        if (accept_token(parser, ':')) {
            Location location = parser_location(parser);
            slice = parse_attribute(parser);
            if (slice->extension != &sparse_slice)
                parser_error_at(parser, location, "expected SparseTensorDimSliceAttr");
            is_sliced = true;
        }
        list_push(&context->arena, &slices, slice);
    }
    reader->encoding.slices = is_sliced ? attribute_array(context, slices) : NULL;
}

static const char *ordinal_suffix(uint64_t number) {
    static const char *const suffixes[] = {"th", "st", "nd", "rd"};
    return suffixes[number % 10 < COUNT_OF(suffixes) && number / 10 % 10 != 1 ? number % 10 : 0];
}

static void parse_level_name(EncodingReader *reader, uint32_t position) {
    Parser *parser = reader->parser;
    Text name = parser->token.text;
    const Affine *level = parse_affine_expression(parser, &reader->level_names);
    if (level->kind != AFFINE_DIMENSION) parser_missing(parser, "expected a level variable");
    if (level->value != position)
        parser_missing(parser,
                       "Level-variable ordering mismatch. The variable '%.*s' was forward-declared as the %lld%s "
                       "level; but is bound by the %u%s specification.",
                       TEXT_ARGUMENTS(name), (long long)level->value, ordinal_suffix((uint64_t)level->value), position,
                       ordinal_suffix(position));
}

static void parse_map(EncodingReader *reader) {
    Parser *parser = reader->parser;
    Context *context = parser->context;
    reader->scope = reader->level_names = (AffineScope){0};
    if (accept_token(parser, '[')) {
        FOR_EACH_LISTED (parser, ']', "in symbol binding list") {
            Parser again = *parser;
            parse_affine_name(&again, &reader->level_names, AFFINE_SYMBOL);
            parse_affine_name(parser, &reader->scope, AFFINE_SYMBOL);
        }
    }
    if (accept_token(parser, '{'))
        FOR_EACH_LISTED (parser, '}', "in level declaration list")
            parse_affine_name(parser, &reader->level_names, AFFINE_DIMENSION);
    parse_dimensions(reader);
    expect(parser, TOKEN_ARROW);

    AffineList results = {0};
    uint32_t declared = reader->level_names.dimension_count;
    reader->levels.count = 0;
    expect_in(parser, '(', "in level-specifier list");
    FOR_EACH_LISTED (parser, ')', "in level-specifier list") {
        if (declared) {
            parse_level_name(reader, results.count);
            expect(parser, '=');
        }
        list_push(&context->arena, &results, parse_affine_expression(parser, &reader->scope));
        expect(parser, ':');
        list_push(&context->arena, &reader->levels, parse_level(parser));
    }
    if (declared && declared != results.count)
        parser_missing(parser,
                       "Level-rank mismatch between forward-declarations and specifiers. Declared %u level-variables; "
                       "but got %u level-specifiers.",
                       declared, results.count);
    reader->encoding.map = attribute_affine(context, ATTRIBUTE_AFFINE_MAP, reader->scope.dimension_count,
                                            reader->scope.symbol_count, results);
}

static void parse_level_types(EncodingReader *reader) {
    Parser *parser = reader->parser;
    Location location = parser_location(parser);
    const Attribute *names = parse_attribute(parser);
    if (names->kind != ATTRIBUTE_ARRAY)
        parser_error_at(parser, location, "expected an array for dimension level types");
    reader->levels.count = 0;
    for (uint32_t index = 0; index < names->items.count; index++) {
        const Attribute *name = names->items.items[index];
        Level level = {LEVEL_DENSE};
        while (level.format <= LEVEL_SINGLETON && !text_is(name->text, format_words[level.format])) level.format++;
        if (name->kind != ATTRIBUTE_STRING || level.format > LEVEL_SINGLETON)
            parser_error_at(parser, location, "unexpected dimension level type: %s",
                            attribute_string(parser->context, name));
        list_push(&parser->context->arena, &reader->levels, level);
    }
}

static const Attribute *parse_ordering(Parser *parser) {
    Location location = parser_location(parser);
    const Attribute *map = parse_attribute(parser);
    if (map->kind != ATTRIBUTE_AFFINE_MAP || !affine_is_permutation(parser->context, map))
        parser_error_at(parser, location, "expected a permutation affine map for dimension ordering");
    return map;
}

static int64_t parse_width(EncodingReader *reader, const char *what) {
    const Attribute *width = parse_attribute(reader->parser);
    if (width->kind != ATTRIBUTE_INTEGER)
        parser_error_at(reader->parser, reader->location, "expected an integral %s bitwidth", what);
    return attribute_int64(width);
}

static const Attribute *parse_number(EncodingReader *reader, const char *key) {
    const Attribute *number = parse_attribute(reader->parser);
    if (number->kind != ATTRIBUTE_INTEGER && number->kind != ATTRIBUTE_FLOAT && number->extension != &complex_number)
        parser_error_at(reader->parser, reader->location, "expected a numeric value for %s", key);
    return number;
}

typedef enum Key {
    KEY_MAP,
    KEY_POSITIONS,
    KEY_COORDINATES,
    KEY_EXPLICIT,
    KEY_IMPLICIT,
    KEY_LEVEL_TYPES,
    KEY_ORDERING,
    KEY_POINTERS,
    KEY_INDICES
} Key;
static const char *const keys[] = {"map",          "posWidth",    "crdWidth",        "explicitVal",   "implicitVal",
                                   "dimLevelType", "dimOrdering", "pointerBitWidth", "indexBitWidth", NULL};

static Key parse_entry(EncodingReader *reader) {
    Parser *parser = reader->parser;
    Encoding *encoding = &reader->encoding;
    Key key = KEY_MAP;
    while (keys[key] && !peek_word(parser, keys[key])) key++;
    if (!keys[key])
        parser_error_at(parser, reader->location, "unexpected key: %.*s", TEXT_ARGUMENTS(parser->token.text));
    advance(parser);
    expect(parser, '=');
    switch (key) {
    case KEY_MAP: parse_map(reader); break;
    case KEY_LEVEL_TYPES: parse_level_types(reader); break;
    case KEY_ORDERING: encoding->map = parse_ordering(parser); break;
    case KEY_EXPLICIT: encoding->explicit_value = parse_number(reader, keys[key]); break;
    case KEY_IMPLICIT: encoding->implicit_value = parse_number(reader, keys[key]); break;
    case KEY_POSITIONS:
    case KEY_POINTERS: encoding->position_width = parse_width(reader, "position"); break;
    default: encoding->coordinate_width = parse_width(reader, "index");
    }
    return key;
}

static void check_width(EncodingReader *reader, const char *what, int64_t width) {
    if (width != 0 && width != 8 && width != 16 && width != 32 && width != 64)
        parser_error_at(reader->parser, reader->location, "unexpected %s bitwidth: %lld", what, (long long)width);
}

/* Returns what is wrong, if anything. In 2022 any sequence of levels was valid. */
static const char *finish_2022(Context *context, Encoding *encoding) {
    context->saw_2022_encoding = true;
    context_note_older_spelling(context);
    encoding->has_ordering = encoding->map != NULL;
    if (!encoding->map) encoding->map = affine_identity(context, encoding->level_count);
    if (encoding->level_count == 0) return "expected a non-empty array for dimension level types";
    if (encoding->map->dimension_count != encoding->level_count)
        return "unexpected mismatch in ordering and dimension level types size";
    return NULL;
}

static AttributeList parse_encoding(Parser *parser) {
    EncodingReader reader = {parser, parser_location(parser)};
    Encoding *encoding = &reader.encoding;
    bool is_2022 = false, is_current = false;
    expect(parser, '<');
    expect(parser, '{');
    while (!peek(parser, '}')) {
        *(parse_entry(&reader) >= KEY_LEVEL_TYPES ? &is_2022 : &is_current) = true;
        if (is_2022 && is_current) parser_missing(parser, "this encoding mixes today's keys with those of 2022");
        if (!accept_token(parser, ',')) break;
    }
    expect(parser, '}');
    expect(parser, '>');
    encoding->levels = reader.levels.items;
    encoding->level_count = reader.levels.count;
    encoding->has_ordering = encoding->level_count > 1;
    check_width(&reader, "position", encoding->position_width);
    check_width(&reader, "coordinate", encoding->coordinate_width);
    const char *fault = is_2022 ? finish_2022(parser->context, encoding) : encoding_fault(parser->context, encoding);
    if (fault) parser_error_at(parser, reader.location, "%s", fault);
    return encoding_parameters(parser->context, encoding);
}

static void print_level(Printer *printer, Level level) {
    print_string(printer, format_words[level.format]);
    if (level.format == LEVEL_STRUCTURED) buffer_format(printer->output, "[%d, %d]", level.kept, level.block);
    const char *separator = "(";
    for (size_t bit = 0; property_words[bit]; bit++) {
        if (!(level.properties >> bit & 1)) continue;
        print_string(printer, separator);
        print_string(printer, property_words[bit]);
        separator = ", ";
    }
    if (level.properties) print_character(printer, ')');
}

static void print_key(Printer *printer, const char *separator, Key key) {
    print_string(printer, separator);
    print_string(printer, keys[key]);
    print_string(printer, " = ");
}

static void print_width(Printer *printer, const char *separator, Key key, int64_t width) {
    print_key(printer, separator, key);
    print_int64(printer, width);
}

static void print_current(Printer *printer, const Encoding *encoding) {
    print_key(printer, "<{ ", KEY_MAP);
    if (encoding->map->symbol_count) print_affine_names(printer, AFFINE_SYMBOL, encoding->map->symbol_count);
    print_character(printer, '(');
    for (uint32_t index = 0; index < encoding->map->dimension_count; index++) {
        print_string(printer, index ? ", d" : "d");
        print_int64(printer, index);
        if (!encoding->slices) continue;
        print_string(printer, " : ");
        print_attribute(printer, encoding->slices->items.items[index]);
    }
    for (uint32_t index = 0; index < encoding->level_count; index++) {
        print_string(printer, index ? ", " : ") -> (");
        print_affine_expression(printer, affine_expressions(encoding->map).items[index]);
        print_string(printer, " : ");
        print_level(printer, encoding->levels[index]);
    }
    print_character(printer, ')');
    if (encoding->position_width) print_width(printer, ", ", KEY_POSITIONS, encoding->position_width);
    if (encoding->coordinate_width) print_width(printer, ", ", KEY_COORDINATES, encoding->coordinate_width);
    for (Key key = KEY_EXPLICIT; key <= KEY_IMPLICIT; key++) {
        const Attribute *value = key == KEY_EXPLICIT ? encoding->explicit_value : encoding->implicit_value;
        if (!value) continue;
        print_key(printer, ", ", key);
        print_attribute(printer, value);
    }
    print_string(printer, " }>");
}

/* The definition of a terse name has a line for each key, and a blank line after it. */
static void print_2022(Printer *printer, const Encoding *encoding, bool is_definition) {
    const char *separator = is_definition ? ",\n    " : ", ";
    print_key(printer, is_definition ? "<{\n    " : "<{ ", KEY_LEVEL_TYPES);
    for (uint32_t index = 0; index < encoding->level_count; index++) {
        print_string(printer, index ? "\", \"" : "[ \"");
        print_level(printer, encoding->levels[index]);
    }
    print_string(printer, "\" ]");
    if (encoding->has_ordering) {
        print_key(printer, separator, KEY_ORDERING);
        print_string(printer, "affine_map<");
        print_affine_body(printer, encoding->map);
        print_character(printer, '>');
    }
    print_width(printer, separator, KEY_POINTERS, encoding->position_width);
    print_width(printer, separator, KEY_INDICES, encoding->coordinate_width);
    print_string(printer, is_definition ? "\n}>\n" : " }>");
}

/* What 2022 had no words for keeps today's. */
static bool prints_as_2022(const Printer *printer, const Encoding *encoding) {
    if (!printer->options.syntax_2022 || encoding->explicit_value || encoding->implicit_value || encoding->slices)
        return false;
    for (uint32_t index = 0; index < encoding->level_count; index++)
        if (encoding->levels[index].format > LEVEL_SINGLETON || encoding->levels[index].properties) return false;
    return encoding->map->symbol_count == 0 && encoding->map->dimension_count == encoding->level_count;
}

static SparseLayout terse_layout(const Printer *printer, const Encoding *encoding) {
    return printer->options.terse && !printer->options.local_scope ? encoding_standard_layout(encoding) : SPARSE_OTHER;
}

static void print_encoding(Printer *printer, AttributeList parameters) {
    Encoding encoding = encoding_from_parameters(parameters);
    if (prints_as_2022(printer, &encoding))
        print_2022(printer, &encoding, terse_layout(printer, &encoding) != SPARSE_OTHER);
    else
        print_current(printer, &encoding);
}

static const char *choose_alias(const Printer *printer, AttributeList parameters, int *precedence) {
    static const char *const terse_names[] = {[SPARSE_CSR] = "CSR64", [SPARSE_CSC] = "CSC64", [SPARSE_VECTOR] = "CV64"};
    Encoding encoding = encoding_from_parameters(parameters);
    SparseLayout layout = terse_layout(printer, &encoding);
    *precedence = (int)layout;
    if (layout != SPARSE_OTHER) return terse_names[layout];
    return prints_as_2022(printer, &encoding) ? NULL : "sparse";
}

const ExtensionDefinition sparse_encoding = {"sparse_tensor.encoding", parse_encoding, print_encoding,
                                             .choose_alias = choose_alias, .check_tensor = encoding_fault_for_tensor};
