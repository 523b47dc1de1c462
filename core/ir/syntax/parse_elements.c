/* dense<...>, sparse<...>, dense_resource<...> and array<...>. The type comes after the elements, so they are read
 * twice: first for their shape, and then straight into packed storage. */
#include "core/ir/syntax/parse_builtin.h"
#include "core/ir/syntax/printer.h"
#include "core/numbers/words.h"

typedef struct Elements {
    Token first; /* of no kind if nothing was written */
    size_t literal_count;
    NumberList shape; /* empty for a lone element */
} Elements;

static bool peek_boolean(const Parser *parser) { return peek_word(parser, "true") || peek_word(parser, "false"); }

static void scan_element(Parser *parser, Elements *elements) {
    context_step(parser->context);
    if (accept_token(parser, '(')) {
        parser_enter(parser);
        scan_element(parser, elements);
        expect_in(parser, ',', "between complex elements");
        scan_element(parser, elements);
        expect_in(parser, ')', "after complex elements");
        parser_leave(parser);
        return;
    }
    bool negative = accept_token(parser, '-');
    if (!peek(parser, TOKEN_INTEGER) && !peek(parser, TOKEN_FLOAT)) {
        if (negative) parser_error(parser, "expected integer or floating point literal");
        if (!peek(parser, TOKEN_STRING) && !peek_boolean(parser))
            parser_error(parser, "expected element literal of primitive type");
    }
    advance(parser);
    elements->literal_count++;
}

/* Appends the list's extents to the shape, innermost first. */
static void scan_list(Parser *parser, Elements *elements) {
    NumberList *shape = &elements->shape;
    uint32_t start = shape->count, item_rank = 0;
    int64_t count = 0;
    parser_enter(parser);
    advance(parser);
    FOR_EACH_LISTED (parser, ']', "or ',' in elements") {
        (peek(parser, '[') ? scan_list : scan_element)(parser, elements);
        if (count++ == 0) {
            item_rank = shape->count - start;
            continue;
        }
        if (shape->count != start + 2 * item_rank ||
            (item_rank &&
             memcmp(shape->items + start, shape->items + start + item_rank, item_rank * sizeof(int64_t)) != 0))
            parser_error(parser, "tensor literal is invalid; ranks are not consistent between elements");
        shape->count -= item_rank;
    }
    list_push(&parser->context->arena, shape, count);
    parser_leave(parser);
}

static Elements scan_elements(Parser *parser) {
    Elements elements = {.first = parser->token};
    (peek(parser, '[') ? scan_list : scan_element)(parser, &elements);
    int64_t *extents = elements.shape.items;
    for (uint32_t low = 0, high = elements.shape.count; low + 1 < high; low++, high--) {
        int64_t extent = extents[low];
        extents[low] = extents[high - 1];
        extents[high - 1] = extent;
    }
    return elements;
}

/* In elements that have been scanned. */
static Literal next_literal(Parser *reader) {
    context_step(reader->context);
    while (reader->token.kind < TOKEN_END && !peek(reader, '-')) advance(reader);
    bool negative = accept_token(reader, '-');
    return (Literal){advance(reader), negative, .is_element = true};
}

bool token_hex_bytes(Parser *parser, Token token, Text *bytes) {
    if (token.kind != TOKEN_STRING || !text_starts_with(token.text, "\"0x") || token.text.length % 2) return false;
    size_t count = (token.text.length - 4) / 2;
    char *data = arena_allocate(&parser->context->arena, count);
    for (size_t index = 0; index < count; index++) {
        int high = digit_value(token.text.data[3 + 2 * index]), low = digit_value(token.text.data[4 + 2 * index]);
        if (high < 0 || low < 0) return false;
        data[index] = (char)(high << 4 | low);
        if (index % KIBIBYTE == 0) context_step(parser->context);
    }
    *bytes = (Text){data, count};
    return true;
}

/* Booleans are written eight to a byte; a lone 00 or FF is a splat. */
static bool unpack_booleans(Context *context, Text *bytes, size_t count) {
    if (bytes->length == 1 && (count == 1 || bytes->data[0] == 0 || bytes->data[0] == (char)0xFF)) {
        *bytes = bytes->data[0] ? TEXT("\1") : TEXT("\0");
        return true;
    }
    if (bytes->length != (count + 7) / 8) return false;
    char *lanes = arena_allocate(&context->arena, count);
    for (size_t index = 0; index < count; index++) lanes[index] = (char)(bytes->data[index / 8] >> (index % 8) & 1);
    *bytes = (Text){lanes, count};
    return true;
}

static const Attribute *build_from_hex(Parser *parser, Token token, const Type *type, Location location) {
    const Type *lane = dense_lane_type(type->element);
    size_t lane_size = dense_lane_bytes(lane), size = lane_size * dense_lanes_per_element(type->element);
    size_t count = (size_t)type_element_count(type);
    Text bytes;
    if (!token_hex_bytes(parser, token, &bytes))
        parser_error_at(parser, parser_location_of(parser, token.text.data),
                        "expected string containing hex digits starting with `0x`");
    if (type->element->width == 1 ? !unpack_booleans(parser->context, &bytes, count)
                                  : bytes.length != size && bytes.length != saturating_multiply(count, size))
        parser_error_at(parser, location, "elements hex data size is invalid for provided type: '%s'",
                        type_string(parser->context, type));
    if (lane->width % 8 && type->element->width != 1) /* so that equal values have equal bytes */
        for (size_t end = lane_size; end <= bytes.length; end += lane_size)
            ((char *)bytes.data)[end - 1] &= (char)((1 << lane->width % 8) - 1);
    return attribute_dense_packed(parser->context, type, bytes);
}

static const Attribute *build_strings(Parser *reader, size_t count, const Type *type) {
    Context *context = reader->context;
    AttributeList strings = {0};
    while (strings.count < count) {
        Token token = next_literal(reader).token;
        if (token.kind != TOKEN_STRING)
            parser_error_at(reader, parser_location_of(reader, token.text.data), "expected string token, got %.*s",
                            TEXT_ARGUMENTS(token.text));
        list_push(&context->arena, &strings, attribute_string_of(context, token_string_value(context, token)));
    }
    return attribute_dense_strings(context, type, strings);
}

static Text pack_literals(Parser *reader, size_t count, const Type *lane) {
    size_t size = dense_lane_bytes(lane), total = saturating_multiply(count, size);
    char *bytes = arena_borrow(&reader->context->arena, total);
    for (size_t index = 0; index < count; index++) {
        Integer bits = literal_bits(reader, next_literal(reader), lane);
        memcpy(bytes + index * size, integer_words(&bits), size);
    }
    return (Text){bytes, total};
}

/* `[2, 3]`, cut off where a message would be. */
static const char *numbers_string(Context *context, const int64_t *numbers, size_t count) {
    const char *text = "";
    for (size_t index = 0; index < count && strlen(text) < MAX_DIAGNOSTIC_MESSAGE; index++)
        text = arena_format(&context->arena, "%s%s%lld", text, index ? ", " : "", (long long)numbers[index]);
    return arena_format(&context->arena, "[%s]", text);
}

static const char *shape_string(Context *context, const Type *type) {
    return numbers_string(context, type->shape, type->rank);
}

static const Attribute *build_elements(Parser *parser, const Elements *elements, const Type *type, Location location) {
    Context *context = parser->context;
    const Type *lane = dense_lane_type(type->element);
    bool is_numeric = lane->kind == TYPE_INTEGER || type_is_index(lane) || type_is_float(lane);
    if (elements->first.kind == TOKEN_STRING && is_numeric)
        return build_from_hex(parser, elements->first, type, location);
    if (elements->shape.count &&
        !text_equal(LIST_BYTES(elements->shape), (Text){(const char *)type->shape, type->rank * sizeof(int64_t)}))
        parser_error_at(parser, location, "inferred shape of elements literal (%s) does not match type (%s)",
                        numbers_string(context, elements->shape.items, elements->shape.count),
                        shape_string(context, type));
    bool is_splat = elements->first.kind && !elements->shape.count;
    size_t count =
        saturating_multiply(is_splat ? 1 : (size_t)type_element_count(type), dense_lanes_per_element(type->element));
    if (elements->literal_count == 0 && count)
        parser_error_at(parser, location, "parsed zero elements, but type ('%s') expected at least 1",
                        type_string(context, type));
    if (elements->literal_count != count)
        parser_error_at(parser, location, "parsed %zu elements, but type ('%s') expected %zu elements",
                        elements->literal_count, type_string(context, is_splat ? type->element : type), count);

    Parser reader = *parser;
    reader.token = elements->first;
    if (!is_numeric) return build_strings(&reader, count, type);
    Text bytes = pack_literals(&reader, count, lane);
    const Attribute *dense = attribute_dense_packed(context, type, bytes);
    arena_give_back(&context->arena, (void *)bytes.data, bytes.length);
    return dense;
}

static const Type *parse_elements_type(Parser *parser, const Type *type, Location location) {
    if (!type) {
        expect(parser, ':');
        type = parse_type(parser);
    }
    if (!type_is_shaped(type)) parser_error_at(parser, location, "elements literal must be a shaped type");
    if (!type_has_static_shape(type)) parser_error_at(parser, location, "elements literal type must have static shape");
    return type;
}

const Attribute *parse_dense(Parser *parser, const Type *type) {
    Location location = parser_location_of(parser, advance(parser).text.data);
    expect_in(parser, '<', "after 'dense'");
    Elements elements = peek(parser, '>') ? (Elements){0} : scan_elements(parser);
    expect(parser, '>');
    const Attribute *dense = build_elements(parser, &elements, parse_elements_type(parser, type, location), location);
    list_release(&parser->context->arena, &elements.shape);
    return dense;
}

static void check_sparse(Parser *parser, const Type *type, const Attribute *indices, const Attribute *values,
                         Location location) {
    Context *context = parser->context;
    const Type *table = indices->type;
    if (values->type->rank != 1) parser_error_at(parser, location, "expected 1-d tensor for sparse element values");
    bool is_table = table->rank == 2 ? table->shape[1] == type->rank : table->rank == 1 && type->rank == 1;
    if (!is_table || table->shape[0] != values->type->shape[0])
        parser_error_at(
            parser, location,
            "expected shape (%s); inferred shape of indices literal (%s); inferred shape of values literal (%s)",
            shape_string(context, type), shape_string(context, table), shape_string(context, values->type));
    for (size_t index = 0; index < (size_t)type_element_count(table); index++) {
        if ((uint64_t)attribute_lane_int64(indices, index) < (uint64_t)type->shape[index % type->rank]) continue;
        int64_t *position = ARENA_ARRAY(&context->arena, int64_t, type->rank);
        for (size_t axis = 0; axis < type->rank; axis++)
            position[axis] = attribute_lane_int64(indices, index - index % type->rank + axis);
        parser_error_at(parser, location,
                        "sparse index #%zu is not contained within the value shape, with index=%s, and type='%s'",
                        index / type->rank, numbers_string(context, position, type->rank), type_string(context, type));
    }
}

/* A tensor in the shape that was written, or else in this one. */
static const Type *written_type(Context *context, const Elements *elements, NumberList shape, const Type *element) {
    if (elements->shape.count) shape = elements->shape;
    return type_tensor(context, shape.count, shape.items, element, NULL);
}

const Attribute *parse_sparse(Parser *parser, const Type *type) {
    Context *context = parser->context;
    Location location = parser_location_of(parser, advance(parser).text.data);
    Elements indices = {0}, values = {0};
    expect_in(parser, '<', "after 'sparse'");
    if (!peek(parser, '>')) {
        if (peek(parser, TOKEN_STRING)) parser_error(parser, "expected integer elements, but parsed a string");
        indices = scan_elements(parser);
        expect(parser, ',');
        values = scan_elements(parser);
    }
    expect(parser, '>');
    type = parse_elements_type(parser, type, location);

    NumberList lone_index = LIST_LITERAL(NumberList, int64_t, indices.first.kind != 0, type->rank);
    const Type *table = written_type(context, &indices, lone_index, type_integer(context, 64));
    const Type *column =
        written_type(context, &values, LIST_LITERAL(NumberList, int64_t, table->shape[0]), type->element);
    const Attribute *index_table = build_elements(parser, &indices, table, location);
    const Attribute *value_column = build_elements(parser, &values, column, location);
    check_sparse(parser, type, index_table, value_column, location);
    return attribute_get(context, &(Attribute){ATTRIBUTE_SPARSE, type, .items = ATTRIBUTES(index_table, value_column)});
}

const Attribute *parse_dense_resource(Parser *parser, const Type *type) {
    Context *context = parser->context;
    advance(parser);
    expect_in(parser, '<', "after 'dense_resource'");
    if (!peek(parser, TOKEN_WORD) && !peek(parser, TOKEN_STRING))
        parser_error(parser, "expected identifier key for 'resource' entry");
    Token key = advance(parser);
    const Attribute *name =
        attribute_string_of(context, key.kind == TOKEN_WORD ? key.text : token_string_value(context, key));
    expect(parser, '>');
    Location location = parser_location(parser);
    if (!type) {
        expect(parser, ':');
        type = parse_type(parser);
    }
    if (!type_is_shaped(type)) parser_error_at(parser, location, "`dense_resource` expected a shaped type");
    return attribute_get(context, &(Attribute){ATTRIBUTE_DENSE_RESOURCE, type, .items = ATTRIBUTES(name)});
}

static void check_array_element(Parser *parser, const Type *element) {
    if (peek_boolean(parser)) return; /* literal_bits checks its type */
    if (element->width == 1) parser_error(parser, "expected 'true' or 'false' values for i1 type");
    if (peek(parser, TOKEN_INTEGER) || peek(parser, '-')) return;
    if (!type_is_float(element)) parser_error(parser, "expected integer literal");
    if (!peek(parser, TOKEN_FLOAT)) parser_error(parser, "expected floating point literal");
}

const Attribute *parse_dense_array(Parser *parser, UNUSED const Type *type) {
    advance(parser);
    expect_in(parser, '<', "after 'array'");
    Location location = parser_location(parser);
    const Type *element = parse_type(parser);
    if (element->kind != TYPE_INTEGER && !type_is_float(element))
        parser_error_at(parser, location, "expected integer or float type, got: '%s'",
                        type_string(parser->context, element));
    if (element->width != 1 && element->width % 8)
        parser_error_at(parser, location, "element type bitwidth must be a multiple of 8");
    Elements elements = {0};
    Parser reader = *parser;
    if (!peek(parser, '>')) {
        expect_in(parser, ':', "after dense array type");
        do {
            check_array_element(parser, element);
            scan_element(parser, &elements);
        } while (accept_token(parser, ','));
    }
    Text bytes = pack_literals(&reader, elements.literal_count, element);
    expect_in(parser, '>', "to close an array attribute");
    const Attribute *array =
        attribute_get(parser->context, &(Attribute){ATTRIBUTE_DENSE_ARRAY, .text = bytes, .held_type = element,
                                                    .count = elements.literal_count});
    arena_give_back(&parser->context->arena, (void *)bytes.data, bytes.length);
    return array;
}
