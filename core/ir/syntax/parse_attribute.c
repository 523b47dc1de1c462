#include "core/ir/affine.h"
#include "core/ir/syntax/parse_builtin.h"
#include "core/ir/syntax/printer.h"
#include "core/numbers/number_text.h"

static Integer float_literal_bits(Parser *parser, Literal literal, const Type *type, Location location) {
    Arena *arena = &parser->context->arena;
    Text text = literal.token.text;
    if (literal.token.kind == TOKEN_FLOAT) {
        double value = 0; /* upstream reads every float type through f64 */
        number_scan_double(text.data, text.data + text.length, &value);
        return float_from_double(arena, type->float_kind, literal.negative ? -value : value);
    }
    Integer bits;
    if (literal.token.kind != TOKEN_INTEGER) parser_error_at(parser, location, "expected floating point literal");
    if (!text_starts_with(text, "0x")) {
        context_report(parser->context, SEVERITY_ERROR, location,
                       "unexpected decimal integer literal for a floating point value");
        context_end_with_note(parser->context, location, "add a trailing dot to make the literal a float");
    }
    if (literal.negative)
        parser_error_at(parser, location, "hexadecimal float literal should not have a leading minus");
    if (!integer_read(arena, text, type->width, &bits))
        parser_error_at(parser, location, "hexadecimal float constant out of range for type");
    return bits;
}

Integer literal_bits(Parser *parser, Literal literal, const Type *type) {
    Arena *arena = &parser->context->arena;
    Location location = parser_location_of(parser, literal.token.text.data);
    if (type_is_float(type)) return float_literal_bits(parser, literal, type, location);
    if (literal.token.kind == TOKEN_WORD) {
        if (type->width != 1) parser_error_at(parser, location, "expected i1 type for 'true' or 'false' values");
        return integer_narrow(1, text_is(literal.token.text, "true"));
    }
    if (literal.token.kind != TOKEN_INTEGER)
        parser_error_at(parser, location, "expected integer elements, but parsed %s",
                        literal.token.kind == TOKEN_FLOAT ? "floating-point" : "a string");
    if (literal.negative && type->signedness == UNSIGNED)
        parser_error_at(parser, location,
                        literal.is_element ? "expected unsigned integer elements, but parsed negative value"
                                           : "negative integer literal not valid for unsigned integer type");
    Integer bits;
    bool fits = integer_read(arena, literal.token.text, type->width, &bits);
    if (!fits && type->width > MAX_SIGNIFICANT_BITS)
        context_fail(parser->context, STATUS_TOO_LARGE, location,
                     "integer constant has more significant bits than the limit of %d", MAX_SIGNIFICANT_BITS);
    if (fits && literal.negative) bits = integer_negate(arena, bits);
    if (fits && (literal.negative || type->signedness == SIGNED || type_is_index(type)))
        fits = integer_is_negative(bits) == literal.negative;
    if (!fits)
        parser_error_at(parser, location, "integer constant out of range for %s",
                        literal.is_element ? "type" : "attribute");
    return bits;
}

static const Attribute *parse_number(Parser *parser, const Type *type) {
    Context *context = parser->context;
    Literal literal = {.negative = accept_token(parser, '-')};
    bool is_float = peek(parser, TOKEN_FLOAT);
    if (!is_float && !peek(parser, TOKEN_INTEGER))
        parser_missing(parser, "expected constant integer or floating point value");
    literal.token = advance(parser);
    if (!type && accept_token(parser, ':')) type = parse_type(parser);
    if (!type) type = is_float ? type_float(context, FLOAT_F64) : type_integer(context, 64);
    if (is_float && !type_is_float(type)) parser_error(parser, "floating point value not valid for specified type");
    if (!type_is_float(type) && type->kind != TYPE_INTEGER && !type_is_index(type))
        parser_error_at(parser, parser_location_of(parser, literal.token.text.data),
                        "integer literal not valid for specified type");
    return attribute_scalar(context, type, literal_bits(parser, literal, type));
}

static const Attribute *parse_string(Parser *parser, const Type *type) {
    Text text = token_string_value(parser->context, advance(parser));
    if (!type && accept_token(parser, ':')) type = parse_type(parser);
    if (type && type->kind == TYPE_NONE) type = NULL;
    return attribute_get(parser->context, &(Attribute){ATTRIBUTE_STRING, type, .text = text});
}

/* Uniques a list that the parser has grown, and releases it. */
static const Attribute *finish_list(Parser *parser, AttributeKind kind, AttributeList *items) {
    const Attribute *attribute = attribute_get(parser->context, &(Attribute){kind, .items = *items});
    list_release(&parser->context->arena, items);
    return attribute;
}

const Attribute *parse_symbol_name(Parser *parser) {
    if (!peek(parser, TOKEN_SYMBOL))
        parser_custom_error(parser, parser_location(parser), "expected valid '@'-identifier for symbol name");
    return attribute_string_of(parser->context, token_string_value(parser->context, advance(parser)));
}

static const Attribute *parse_symbol_reference(Parser *parser) {
    AttributeList names = {0};
    for (;;) {
        list_push(&parser->context->arena, &names, parse_symbol_name(parser));
        if (!peek(parser, ':') || lex_token(parser->context, parser->token.text.data + 1).kind != ':') break;
        advance(parser);
        advance(parser);
        if (!peek(parser, TOKEN_SYMBOL)) parser_error(parser, "expected nested symbol reference identifier");
    }
    return finish_list(parser, ATTRIBUTE_SYMBOL, &names);
}

static const Attribute *parse_array(Parser *parser) {
    AttributeList items = {0};
    advance(parser);
    for (bool more = !peek(parser, ']'); more; more = accept_token(parser, ','))
        list_push(&parser->context->arena, &items, parse_attribute(parser));
    if (!accept_token(parser, ']')) parser_missing(parser, "expected ',' or ']'");
    return finish_list(parser, ATTRIBUTE_ARRAY, &items);
}

static const Attribute *parse_key(Parser *parser, Map *seen) {
    Context *context = parser->context;
    if (!peek(parser, TOKEN_WORD) && !peek(parser, TOKEN_STRING)) parser_missing(parser, "expected attribute name");
    Text text = peek(parser, TOKEN_WORD) ? parser->token.text : token_string_value(context, parser->token);
    if (text.length == 0) parser_error(parser, "expected valid attribute name");
    const Attribute *name = attribute_string_of(context, text);
    if (map_get(seen, name)) parser_error(parser, "duplicate key '%s' in dictionary attribute", name->text.data);
    map_put(&context->arena, seen, name, name);
    advance(parser);
    return name;
}

const Attribute *parse_dictionary(Parser *parser) {
    Context *context = parser->context;
    AttributeList entries = {0};
    Map seen = {0};
    expect_in(parser, '{', "in attribute dictionary");
    FOR_EACH_LISTED (parser, '}', "in attribute dictionary") {
        list_push(&context->arena, &entries, parse_key(parser, &seen));
        list_push(&context->arena, &entries,
                  accept_token(parser, '=') ? parse_attribute(parser) : attribute_unit(context));
    }
    const Attribute *dictionary = attribute_dictionary(context, entries);
    list_release(&context->arena, &entries);
    map_release(&context->arena, &seen);
    return dictionary;
}

static const Attribute *parse_keyword_constant(Parser *parser, UNUSED const Type *type) {
    Text word = advance(parser).text;
    return text_is(word, "unit") ? attribute_unit(parser->context)
                                 : attribute_boolean(parser->context, text_is(word, "true"));
}

static const Attribute *parse_affine(Parser *parser, UNUSED const Type *type) {
    bool wants_map = text_is(advance(parser).text, "affine_map");
    const char *where = wants_map ? "in affine map" : "in integer set";
    expect_in(parser, '<', where);
    Location location = parser_location(parser);
    const Attribute *attribute = parse_affine_body(parser);
    if (wants_map != (attribute->kind == ATTRIBUTE_AFFINE_MAP))
        parser_error_at(parser, location,
                        wants_map ? "expected AffineMap, but got IntegerSet"
                                  : "expected IntegerSet, but got AffineMap");
    expect_in(parser, '>', where);
    return attribute;
}

static int64_t parse_stride(Parser *parser) {
    if (accept_token(parser, '?')) return DYNAMIC;
    Location location = parser_location(parser);
    bool negative = accept_token(parser, '-');
    int64_t value;
    if (!peek(parser, TOKEN_INTEGER) || !token_int64(parser, parser->token.text, &value))
        parser_error_at(parser, location, "expected a 64-bit signed integer or '?'");
    advance(parser);
    return negative ? -value : value;
}

static const Attribute *parse_strided(Parser *parser, UNUSED const Type *type) {
    Arena *arena = &parser->context->arena;
    NumberList numbers = {0};
    list_push(arena, &numbers, 0);
    advance(parser);
    expect_in(parser, '<', "after 'strided'");
    expect(parser, '[');
    FOR_EACH_LISTED (parser, ']', "after strides") list_push(arena, &numbers, parse_stride(parser));
    if (accept_token(parser, ',')) {
        if (!accept_word(parser, "offset")) parser_missing(parser, "expected 'offset' after comma");
        expect_in(parser, ':', "after 'offset'");
        numbers.items[0] = parse_stride(parser);
    }
    expect(parser, '>');
    const Attribute *layout =
        attribute_get(parser->context, &(Attribute){ATTRIBUTE_STRIDED_LAYOUT, .text = LIST_BYTES(numbers)});
    list_release(arena, &numbers);
    return layout;
}

static const Attribute *parse_distinct(Parser *parser, const Type *type) {
    Context *context = parser->context;
    Location location = parser_location_of(parser, advance(parser).text.data);
    if (context->parent) context_give_up(context); /* its number holds for the whole source */
    expect_in(parser, '[', "after 'distinct'");
    if (!peek(parser, TOKEN_INTEGER)) parser_missing(parser, "expected distinct ID");
    Integer number;
    if (!integer_read(&context->arena, advance(parser).text, 64, &number))
        parser_error(parser, "expected an unsigned 64-bit integer");
    expect_in(parser, ']', "to close distinct ID");
    expect_in(parser, '<', "after distinct ID");
    const Attribute *referenced = peek(parser, '>') ? attribute_unit(context) : parse_attribute_of_type(parser, type);
    expect_in(parser, '>', "to close distinct attribute");

    Map *known = &parsed_aliases(parser)->distinct;
    const Attribute *key = attribute_i64(context, integer_signed(number)), *distinct = map_get(known, key);
    if (distinct && distinct->items.items[0] != referenced)
        parser_error_at(parser, location, "referenced attribute does not match previous definition: %s",
                        attribute_string(context, distinct->items.items[0]));
    if (distinct) return distinct;
    distinct = attribute_get(context, &(Attribute){ATTRIBUTE_DISTINCT, .items = ATTRIBUTES(referenced),
                                                   .count = context->uniquer->distinct_count++});
    map_put(&context->arena, known, key, distinct);
    return distinct;
}

typedef struct AttributeKeyword {
    const char *word;
    const Attribute *(*parse)(Parser *parser, const Type *type);
} AttributeKeyword;

static const AttributeKeyword *peek_keyword(const Parser *parser) {
    static const AttributeKeyword keywords[] = {
        {"true", parse_keyword_constant}, {"false", parse_keyword_constant}, {"unit", parse_keyword_constant},
        {"dense", parse_dense},           {"array", parse_dense_array},      {"affine_map", parse_affine},
        {"affine_set", parse_affine},     {"loc", parse_location_attribute}, {"strided", parse_strided},
        {"sparse", parse_sparse},         {"distinct", parse_distinct},      {"dense_resource", parse_dense_resource},
    };
    for (size_t index = 0; index < COUNT_OF(keywords) && peek(parser, TOKEN_WORD); index++)
        if (parser->token.text.data[0] == keywords[index].word[0] && peek_word(parser, keywords[index].word))
            return &keywords[index];
    return NULL;
}

static const Attribute *parse_compound_attribute(Parser *parser, const Type *type) {
    switch (parser->token.kind) {
    case TOKEN_STRING: return parse_string(parser, type);
    case TOKEN_SYMBOL: return parse_symbol_reference(parser);
    case TOKEN_HASH: return parse_named_attribute(parser, type);
    case '[': return parse_array(parser);
    case '{': return parse_dictionary(parser);
    default: break;
    }
    const AttributeKeyword *keyword = peek_keyword(parser);
    if (keyword) return keyword->parse(parser, type);
    if (!peek_type(parser)) parser_missing(parser, "expected attribute value");
    return attribute_type(parser->context, parse_type(parser));
}

static bool peek_number(const Parser *parser) {
    return peek(parser, TOKEN_INTEGER) || peek(parser, TOKEN_FLOAT) || peek(parser, '-');
}

const Attribute *parse_attribute_of_type(Parser *parser, const Type *type) {
    if (peek_number(parser)) return parse_number(parser, type);
    parser_enter_compound(parser);
    const Attribute *attribute = parse_compound_attribute(parser, type);
    parser_leave(parser);
    if (attribute_is_location(attribute)) parser->context->uniquer->may_need_aliases = true;
    return attribute;
}

const Attribute *parse_attribute(Parser *parser) { return parse_attribute_of_type(parser, NULL); }

bool peek_attribute(const Parser *parser) {
    return peek_number(parser) || peek(parser, TOKEN_STRING) || peek(parser, TOKEN_SYMBOL) ||
           peek(parser, TOKEN_HASH) || peek(parser, '[') || peek(parser, '{') || peek_keyword(parser) ||
           peek_type(parser);
}
