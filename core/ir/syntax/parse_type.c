#include "core/ir/affine.h"
#include "core/ir/syntax/parse_builtin.h"
#include "core/ir/syntax/printer.h"

/* Whether `word` is like i32, si8 or ui64. A width past the limit comes out as some such width. */
static bool read_integer_type(Text word, uint32_t *width, Signedness *signedness) {
    *signedness = word.data[0] == 's' ? SIGNED : word.data[0] == 'u' ? UNSIGNED : SIGNLESS;
    size_t start = *signedness == SIGNLESS ? 1 : 2;
    if (word.length <= start || word.data[start - 1] != 'i') return false;
    *width = 0;
    for (size_t index = start; index < word.length; index++) {
        uint32_t digit = (uint32_t)(word.data[index] - '0');
        if (digit > 9) return false;
        if (*width <= MAX_INTEGER_WIDTH) *width = *width * 10 + digit;
    }
    return true;
}

/* FLOAT_KIND_COUNT if it names none. */
static FloatKind read_float_type(Text word) {
    if (text_is(word, "f64")) return FLOAT_F64;
    if (text_is(word, "f32")) return FLOAT_F32;
    if (word.length < 3 || (word.data[0] != 'f' && word.data[1] != 'f')) return FLOAT_KIND_COUNT;
    FloatKind kind = 0;
    while (kind < FLOAT_KIND_COUNT && !text_is(word, float_name(kind))) kind++;
    return kind;
}

static bool is_number(const Type *type) {
    return type->kind == TYPE_INTEGER || type->kind == TYPE_INDEX || type->kind == TYPE_FLOAT;
}

static bool can_hold(TypeKind container, const Type *element) {
    if (is_number(element)) return container != TYPE_COMPLEX || !type_is_index(element);
    switch (element->kind) {
    case TYPE_COMPLEX:
    case TYPE_VECTOR: return container == TYPE_TENSOR || container == TYPE_MEMREF;
    case TYPE_MEMREF: return container == TYPE_MEMREF;
    case TYPE_EXTENSION:
        return container == TYPE_TENSOR || (container == TYPE_VECTOR && element->extension->is_pointer);
    case TYPE_OPAQUE: return container == TYPE_TENSOR;
    default: return false;
    }
}

static void check_element(Parser *parser, const Type *container, const char *fault, Location location) {
    if (!can_hold(container->kind, container->element))
        parser_error_at(parser, location, "%s: '%s'", fault, type_string(parser->context, container->element));
}

/* Moves past the `x` at or after `cursor`. The lexer would take `x8xf32` for one word. */
static void skip_times(Parser *parser, const char *cursor) {
    if (cursor == source_end(parser) || *cursor != 'x') {
        parser_seek(parser, cursor);
        cursor = parser->token.text.data;
        if (!peek(parser, TOKEN_WORD) || *cursor != 'x') parser_missing(parser, "expected 'x' in dimension list");
    }
    parser_seek(parser, cursor + 1);
}

/* Reads the current token without moving, and returns its end. In `0xf32`, the extent is the 0. */
static const char *read_extent(Parser *parser, NumberList *shape) {
    Text text = parser->token.text;
    int64_t extent = DYNAMIC;
    if (text.length > 1 && text.data[1] == 'x') text.length = 1;
    if (!peek(parser, '?') && !(peek(parser, TOKEN_INTEGER) && token_int64(parser, text, &extent)))
        parser_error(parser, "invalid dimension");
    list_push(&parser->context->arena, shape, extent);
    return text.data + text.length;
}

static void parse_shape(Parser *parser, Type *type, NumberList *shape) {
    type->is_unranked = peek(parser, '*');
    if (type->is_unranked)
        skip_times(parser, parser->token.text.data + 1);
    else
        while (peek(parser, TOKEN_INTEGER) || peek(parser, '?')) skip_times(parser, read_extent(parser, shape));
    type->rank = shape->count;
    type->shape = shape->items;
}

static const Type *parse_vector(Parser *parser, NumberList *shape) {
    Location location = parser_location(parser);
    LIST_OF(bool) scalable = {0};
    bool is_scalable = false;
    expect_in(parser, '<', "in vector type");
    while (peek(parser, TOKEN_INTEGER) || peek(parser, '[')) {
        list_push(&parser->context->arena, &scalable, accept_token(parser, '['));
        const char *end = read_extent(parser, shape);
        if (list_last(&scalable)) {
            is_scalable = true;
            parser_seek(parser, end);
            if (!peek(parser, ']')) parser_missing(parser, "missing ']' closing scalable dimension");
            end = parser->token.text.data + 1;
        }
        skip_times(parser, end);
    }
    Type vector = {TYPE_VECTOR, .element = parse_type(parser), .rank = shape->count, .shape = shape->items,
                   .scalable = is_scalable ? scalable.items : NULL};
    expect_in(parser, '>', "in vector type");
    check_element(parser, &vector, "failed to verify 'elementType': VectorElementTypeInterface instance", location);
    for (uint32_t dimension = 0; dimension < vector.rank; dimension++)
        if (vector.shape[dimension] <= 0)
            parser_error_at(parser, location, "vector types must have positive constant sizes but got %lld",
                            (long long)vector.shape[dimension]);
    const Type *type = type_get(parser->context, &vector);
    list_release(&parser->context->arena, &scalable);
    return type;
}

static const Type *parse_tensor(Parser *parser, NumberList *shape) {
    Type tensor = {TYPE_TENSOR};
    expect_in(parser, '<', "in tensor type");
    parse_shape(parser, &tensor, shape);
    Location location = parser_location(parser);
    tensor.element = parse_type(parser);
    if (accept_token(parser, ',') && peek_attribute(parser)) {
        tensor.encoding = parse_attribute(parser);
        const ExtensionDefinition *extension = tensor.encoding->extension;
        const char *fault = extension && extension->check_tensor && !tensor.is_unranked
                                ? extension->check_tensor(parser->context, tensor.encoding->items, &tensor)
                                : NULL;
        if (fault) parser_error(parser, "%s", fault);
    }
    expect_in(parser, '>', "in tensor type");
    check_element(parser, &tensor, "invalid tensor element type", location);
    if (tensor.is_unranked && tensor.encoding) parser_error(parser, "cannot apply encoding to unranked tensor");
    return type_get(parser->context, &tensor);
}

static void parse_layout_or_space(Parser *parser, Type *memref) {
    if (peek(parser, '>')) parser_missing(parser, "expected list element");
    const Attribute *attribute = parse_attribute(parser);
    if (attribute->kind != ATTRIBUTE_AFFINE_MAP && attribute->kind != ATTRIBUTE_STRIDED_LAYOUT) {
        if (memref->memory_space) parser_error(parser, "multiple memory spaces specified in memref type");
        memref->memory_space = attribute;
        return;
    }
    if (memref->is_unranked) parser_error(parser, "cannot have affine map for unranked memref type");
    if (memref->memory_space) parser_error(parser, "expected memory space to be last in memref type");
    memref->layout = attribute;
}

/* Checks the layout and the memory space, and drops each that is the default. */
static void settle_memref(Parser *parser, Type *memref, Location location) {
    const Attribute *layout = memref->layout, *space = memref->memory_space;
    if (attribute_is(layout, ATTRIBUTE_AFFINE_MAP)) {
        if (layout->dimension_count != memref->rank)
            parser_error_at(parser, location, "memref layout mismatch between rank and affine map: %u != %u",
                            memref->rank, layout->dimension_count);
        if (affine_is_identity(layout)) memref->layout = NULL;
    } else if (layout && attribute_number_count(layout) - 1 != memref->rank) {
        parser_error_at(parser, location, "expected the number of strides to match the rank");
    }
    if (attribute_is(space, ATTRIBUTE_INTEGER)) {
        if (integer_is_zero(space->bits)) memref->memory_space = NULL;
    } else if (space && space->kind != ATTRIBUTE_STRING && space->kind != ATTRIBUTE_DICTIONARY &&
               space->kind != ATTRIBUTE_EXTENSION && space->kind != ATTRIBUTE_OPAQUE) {
        parser_error_at(parser, location, "unsupported memory space Attribute");
    }
}

static const Type *parse_memref(Parser *parser, NumberList *shape) {
    Location location = parser_location_of(parser, parser->previous_end);
    Type memref = {TYPE_MEMREF};
    expect_in(parser, '<', "in memref type");
    parse_shape(parser, &memref, shape);
    Location element_location = parser_location(parser);
    memref.element = parse_type(parser);
    check_element(parser, &memref, "invalid memref element type", element_location);
    while (accept_token(parser, ',')) parse_layout_or_space(parser, &memref);
    if (!accept_token(parser, '>')) parser_missing(parser, "expected ',' or '>' in memref type");
    settle_memref(parser, &memref, location);
    return type_get(parser->context, &memref);
}

static const Type *parse_complex(Parser *parser, UNUSED NumberList *shape) {
    expect_in(parser, '<', "in complex type");
    Location location = parser_location(parser);
    Type description = {TYPE_COMPLEX, .element = parse_type(parser)};
    expect_in(parser, '>', "in complex type");
    check_element(parser, &description, "invalid element type for complex", location);
    return type_get(parser->context, &description);
}

static const Type *parse_tuple(Parser *parser, UNUSED NumberList *shape) {
    Type tuple = {TYPE_TUPLE};
    expect_in(parser, '<', "in tuple type");
    if (!peek(parser, '>')) parse_types(parser, &tuple.inputs);
    expect_in(parser, '>', "in tuple type");
    const Type *type = type_get(parser->context, &tuple);
    list_release(&parser->context->arena, &tuple.inputs);
    return type;
}

static const Type *parse_none(Parser *parser, UNUSED NumberList *shape) {
    return type_get(parser->context, &(Type){TYPE_NONE});
}

/* Each parser stands after its keyword, and is lent a list for extents. */
typedef struct TypeKeyword {
    const char *word;
    const Type *(*parse)(Parser *parser, NumberList *shape);
} TypeKeyword;

static const TypeKeyword *find_keyword(Text word) {
    static const TypeKeyword keywords[] = {{"tensor", parse_tensor}, {"memref", parse_memref},
                                           {"vector", parse_vector}, {"complex", parse_complex},
                                           {"tuple", parse_tuple},   {"none", parse_none}};
    for (size_t index = 0; index < COUNT_OF(keywords); index++)
        if (word.data[0] == keywords[index].word[0] && text_is(word, keywords[index].word)) return &keywords[index];
    return NULL;
}

static const Type *parse_function_type(Parser *parser) {
    TypeList inputs = {0}, results = {0};
    parse_result_types(parser, &inputs);
    expect_in(parser, TOKEN_ARROW, "in function type");
    parse_result_types(parser, &results);
    const Type *type = type_function(parser->context, inputs, results);
    list_release(&parser->context->arena, &inputs);
    list_release(&parser->context->arena, &results);
    return type;
}

static NEVER_INLINE const Type *parse_compound_type(Parser *parser) {
    const TypeKeyword *keyword = peek(parser, TOKEN_WORD) ? find_keyword(parser->token.text) : NULL;
    if (!keyword && !peek(parser, '(') && !peek(parser, TOKEN_BANG))
        parser_missing(parser, "expected non-function type");
    const Type *type;
    parser_enter_compound(parser);
    if (keyword) {
        NumberList shape = {0};
        advance(parser);
        type = keyword->parse(parser, &shape);
        list_release(&parser->context->arena, &shape);
    } else {
        type = peek(parser, '(') ? parse_function_type(parser) : parse_named_type(parser);
    }
    parser_leave(parser);
    return type;
}

const Type *parse_type(Parser *parser) {
    if (!peek(parser, TOKEN_WORD)) return parse_compound_type(parser);
    Text word = parser->token.text;
    const Type *type;
    uint32_t width;
    Signedness signedness;
    FloatKind kind;
    if (read_integer_type(word, &width, &signedness)) {
        if (width > MAX_INTEGER_WIDTH)
            parser_error(parser, "integer bitwidth is limited to %d bits", MAX_INTEGER_WIDTH);
        type = type_integer_with_sign(parser->context, width, signedness);
    } else if (text_is(word, "index")) {
        type = type_index(parser->context);
    } else if ((kind = read_float_type(word)) != FLOAT_KIND_COUNT) {
        type = type_float(parser->context, kind);
    } else {
        return parse_compound_type(parser);
    }
    advance(parser);
    return type;
}

const Type *parse_type_of_kind(Parser *parser, WrittenKind kind) {
    Location location = parser_location(parser);
    const Type *type = parse_type(parser);
    if (!kind.accepts || kind.accepts(type)) return type;
    if (!kind.name) parser_custom_error(parser, location, "invalid kind of type specified");
    parser_custom_error(parser, location, "invalid kind of type specified: expected %s, but found '%s'", kind.name,
                        type_string(parser->context, type));
}

static bool is_function(const Type *type) { return type->kind == TYPE_FUNCTION; }

const Type *parse_whole_function_type(Parser *parser) {
    return parse_type_of_kind(parser, (WrittenKind){is_function, "builtin.function"});
}

bool peek_type(const Parser *parser) {
    if (!peek(parser, TOKEN_WORD)) return peek(parser, '(') || peek(parser, TOKEN_BANG);
    Text word = parser->token.text;
    uint32_t width;
    Signedness signedness;
    return read_integer_type(word, &width, &signedness) || text_is(word, "index") || find_keyword(word) ||
           read_float_type(word) != FLOAT_KIND_COUNT;
}

void parse_types(Parser *parser, TypeList *types) {
    do list_push(&parser->context->arena, types, parse_type(parser));
    while (accept_token(parser, ','));
}

void parse_result_types(Parser *parser, TypeList *types) {
    if (!accept_token(parser, '(')) {
        list_push(&parser->context->arena, types, parse_type(parser));
        return;
    }
    if (!peek(parser, ')')) parse_types(parser, types);
    expect(parser, ')');
}
