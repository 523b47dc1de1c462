#include "core/dialects/spirv/types.h"

#include "core/ir/syntax/parser.h"
#include "core/ir/syntax/printer.h"

/* Constraints. */

static bool is_integer(const Type *type) {
    uint32_t width = type->width;
    return type->kind == TYPE_INTEGER && (width == 8 || width == 16 || width == 32 || width == 64);
}
static bool is_float_of(const Type *type, FloatKind kind) { return type_is_float(type) && type->float_kind == kind; }
static bool is_f32(const Type *type) { return is_float_of(type, FLOAT_F32); }
static bool is_i16(const Type *type) { return is_integer(type) && type->width == 16; }
static bool is_float(const Type *type) {
    return is_float_of(type, FLOAT_F16) || is_f32(type) || is_float_of(type, FLOAT_F64);
}
static bool is_any_float(const Type *type) { return is_float(type) || is_float_of(type, FLOAT_BF16); }
static bool is_number(const Type *type) { return is_integer(type) || is_any_float(type); }
static bool is_scalar(const Type *type) { return is_number(type) || type_is_boolean(type); }

static bool is_vector_of(const Type *type, bool (*accepts)(const Type *)) {
    if (type->kind != TYPE_VECTOR || type->rank != 1 || type->scalable) return false;
    int64_t length = type->shape[0];
    return ((length >= 2 && length <= 4) || length == 8 || length == 16) && accepts(type->element);
}
static bool has_lanes_of(const Type *type, bool (*accepts)(const Type *)) {
    return accepts(type) || is_vector_of(type, accepts);
}
static bool is_operand_of(const Type *type, bool (*accepts)(const Type *)) {
    return type_is_extension(type, &spirv_cooperative_matrix_type) ? accepts(spirv_scalar_type(type))
                                                                   : has_lanes_of(type, accepts);
}
static bool is_pointer(const Type *type) { return type_is_extension(type, &spirv_pointer_type); }
static bool is_matrix(const Type *type) { return type_is_extension(type, &spirv_matrix_type); }
static bool is_own_type(const Type *type) {
    return type->extension && text_starts_with(text_from(type->extension->name), "spirv.");
}
/* Images and the like pass through as opaque types. */
static bool is_passed_through(const Type *type) { return type->kind == TYPE_OPAQUE && text_is(type->dialect, "spirv"); }

#define DEFINE_CONSTRAINT(name, description, condition)                                                                \
    static bool accepts_##name(const Type *type) { return condition; }                                                 \
    const TypeConstraint spirv_##name = {description, accepts_##name};
#define INTEGER "8/16/32/64-bit integer"
#define FLOAT "16/32/64-bit float"
#define ANY_FLOAT FLOAT " or BFloat16"
#define VECTOR_OF(scalar) "fixed-length vector of " scalar " values of length 2/3/4/8/16"
#define ANY_VECTOR "vector of bool or " INTEGER " or " ANY_FLOAT " values of length 2/3/4/8/16"
#define LANES_OF(scalar) scalar " or " VECTOR_OF(scalar)
#define OPERAND_OF(scalar) LANES_OF(scalar) " or Cooperative Matrix of " scalar " values"

DEFINE_CONSTRAINT(any, "any SPIR-V type",
                  has_lanes_of(type, is_scalar) || is_own_type(type) || is_passed_through(type) ||
                      type->kind == TYPE_NONE)
DEFINE_CONSTRAINT(composite, "any SPIR-V composite type",
                  is_vector_of(type, is_scalar) || (is_own_type(type) && !is_pointer(type)))
DEFINE_CONSTRAINT(vector, ANY_VECTOR, is_vector_of(type, is_scalar))
DEFINE_CONSTRAINT(matrix, "any SPIR-V matrix type", is_matrix(type))
DEFINE_CONSTRAINT(any_matrix, "any SPIR-V matrix type or Cooperative Matrix of " FLOAT " values",
                  is_matrix(type) ||
                      (type_is_extension(type, &spirv_cooperative_matrix_type) && is_float(spirv_scalar_type(type))))
DEFINE_CONSTRAINT(pointer, "any SPIR-V pointer type", is_pointer(type))
DEFINE_CONSTRAINT(selectable, INTEGER " or " ANY_FLOAT " or bool or " ANY_VECTOR " or any SPIR-V pointer type",
                  has_lanes_of(type, is_scalar) || is_pointer(type))
DEFINE_CONSTRAINT(plain_float, FLOAT, is_float(type))
DEFINE_CONSTRAINT(short_float_vector, "vector of " FLOAT " values of length 2/3/4",
                  is_vector_of(type, is_float) && type->shape[0] <= 4)
DEFINE_CONSTRAINT(booleans, LANES_OF("bool"), has_lanes_of(type, type_is_boolean))
DEFINE_CONSTRAINT(integer_scalar, INTEGER, is_integer(type))
DEFINE_CONSTRAINT(integers, LANES_OF(INTEGER), has_lanes_of(type, is_integer))
DEFINE_CONSTRAINT(integer_operand, OPERAND_OF(INTEGER), is_operand_of(type, is_integer))
DEFINE_CONSTRAINT(float_scalar, ANY_FLOAT, is_any_float(type))
DEFINE_CONSTRAINT(float_vector, VECTOR_OF(ANY_FLOAT), is_vector_of(type, is_any_float))
DEFINE_CONSTRAINT(floats, LANES_OF(FLOAT), has_lanes_of(type, is_float))
DEFINE_CONSTRAINT(float_operand, OPERAND_OF(FLOAT), is_operand_of(type, is_float))
DEFINE_CONSTRAINT(convertible_floats, OPERAND_OF(ANY_FLOAT), is_operand_of(type, is_any_float))
DEFINE_CONSTRAINT(f32_lanes, LANES_OF("Float32"), has_lanes_of(type, is_f32))
DEFINE_CONSTRAINT(i16_lanes, LANES_OF("Int16"), has_lanes_of(type, is_i16))

/* Members. */

/* A struct's parameters: its name, its own decorations, and then each member's type and decorations. Decorations are
 * kept as the text that they print as. A reference to an enclosing struct has only the name. */
enum { STRUCT_NAME, STRUCT_DECORATIONS, STRUCT_MEMBERS };

int64_t spirv_member_count(const Type *composite) {
    AttributeList parameters = composite->parameters;
    if (composite->kind == TYPE_VECTOR) return composite->shape[0];
    if (type_is_extension(composite, &spirv_struct_type))
        return parameters.count > STRUCT_MEMBERS ? (parameters.count - STRUCT_MEMBERS) / 2 : 0;
    bool is_sized = type_is_extension(composite, &spirv_array_type) || is_matrix(composite);
    return is_sized ? attribute_int64(parameters.items[1]) : DYNAMIC;
}

const Type *spirv_member_type(const Type *composite, size_t index) {
    if (composite->kind == TYPE_VECTOR) return composite->element;
    bool is_struct = type_is_extension(composite, &spirv_struct_type);
    return composite->parameters.items[is_struct ? STRUCT_MEMBERS + 2 * index : 0]->held_type;
}

const Type *spirv_scalar_type(const Type *type) {
    return type_lane(
        is_matrix(type) || type_is_extension(type, &spirv_cooperative_matrix_type) ? spirv_member_type(type, 0) : type);
}

const Type *spirv_type_at(Context *context, const Type *composite, const Attribute *indices, const char **fault) {
    *fault = "expected at least one index for spirv.CompositeExtract";
    for (uint32_t depth = 0; depth < indices->items.count; depth++) {
        int64_t index = attribute_int64(indices->items.items[depth]);
        if (!accepts_composite(composite)) {
            *fault = arena_format(&context->arena, "cannot extract from non-composite type '%s' with index %lld",
                                  type_string(context, composite), (long long)index);
            return NULL;
        }
        int64_t count = spirv_member_count(composite);
        if (count != DYNAMIC && (index < 0 || index >= count)) {
            *fault = arena_format(&context->arena, "index %lld out of bounds for '%s'", (long long)index,
                                  type_string(context, composite));
            return NULL;
        }
        composite = spirv_member_type(composite, (size_t)index);
    }
    return indices->items.count ? composite : NULL;
}

/* Parsing. */

static void add_parameter(Parser *parser, AttributeList *parameters, const Attribute *parameter) {
    list_push(&parser->context->arena, parameters, parameter);
}

static AttributeList parameters_of(Parser *parser, AttributeList borrowed) {
    size_t bytes = borrowed.count * sizeof *borrowed.items;
    return (AttributeList){arena_copy(&parser->context->arena, borrowed.items, bytes), borrowed.count};
}
#define PARAMETERS(...) parameters_of(parser, ATTRIBUTES(__VA_ARGS__))

static const Attribute *parse_member(Parser *parser) {
    Location location = parser_location(parser);
    const Type *type = parse_type(parser);
    if (type->kind == TYPE_INTEGER && !is_scalar(type))
        parser_error_at(parser, location, "only 1/8/16/32/64-bit integer type allowed but found '%s'",
                        type_string(parser->context, type));
    if (type->kind == TYPE_VECTOR && type->rank != 1)
        parser_error_at(parser, location, "only 1-D vector allowed but found '%s'", type_string(parser->context, type));
    if (type->kind == TYPE_VECTOR && type->shape[0] > 4)
        parser_error_at(parser, location, "vector length has to be less than or equal to 4 but found %lld",
                        (long long)type->shape[0]);
    bool is_vector = type->kind == TYPE_VECTOR && type->shape[0] >= 2;
    if (!is_scalar(type) && !is_vector && !is_own_type(type) && !is_passed_through(type))
        parser_error_at(parser, location, "cannot use '%s' to compose SPIR-V types",
                        type_string(parser->context, type));
    return attribute_type(parser->context, type);
}

/* `4 x`. The lexer would take the `x` of `4xf32` together with what follows it. */
static const Attribute *parse_extent(Parser *parser) {
    if (!peek(parser, TOKEN_INTEGER)) parser_error(parser, "expected single integer for array element count");
    int64_t extent = parse_int64(parser);
    if (extent <= 0 || extent > UINT32_MAX)
        parser_missing(parser, "expected array length greater than 0 and less than 2^32");
    if (!peek(parser, TOKEN_WORD) || parser->token.text.data[0] != 'x')
        parser_missing(parser, "expected 'x' in dimension list");
    parser_seek(parser, parser->token.text.data + 1);
    return attribute_i64(parser->context, extent);
}

/* `, stride=4>` or `>`; 0 stands for no stride. */
static const Attribute *parse_stride_and_end(Parser *parser) {
    int64_t stride = 0;
    if (accept_token(parser, ',')) {
        expect_word(parser, "stride");
        expect(parser, '=');
        stride = parse_int64(parser);
        if (stride <= 0) parser_missing(parser, "ArrayStride must be greater than zero");
    }
    expect(parser, '>');
    return attribute_i64(parser->context, stride);
}

static const Attribute *parse_next_keyword(Parser *parser, const char *const *words, const char *what) {
    expect(parser, ',');
    return attribute_string_of(parser->context, text_from(words[parse_keyword(parser, words, what)]));
}

static AttributeList parse_array(Parser *parser) {
    expect(parser, '<');
    const Attribute *count = parse_extent(parser), *element = parse_member(parser);
    return PARAMETERS(element, count, parse_stride_and_end(parser));
}

static AttributeList parse_runtime_array(Parser *parser) {
    expect(parser, '<');
    const Attribute *element = parse_member(parser);
    return PARAMETERS(element, parse_stride_and_end(parser));
}

static AttributeList parse_pointer(Parser *parser) {
    static const char *const classes[] = {"UniformConstant",
                                          "Input",
                                          "Uniform",
                                          "Output",
                                          "Workgroup",
                                          "CrossWorkgroup",
                                          "Private",
                                          "Function",
                                          "Generic",
                                          "PushConstant",
                                          "AtomicCounter",
                                          "Image",
                                          "StorageBuffer",
                                          "CallableDataKHR",
                                          "IncomingCallableDataKHR",
                                          "RayPayloadKHR",
                                          "HitAttributeKHR",
                                          "IncomingRayPayloadKHR",
                                          "ShaderRecordBufferKHR",
                                          "PhysicalStorageBuffer",
                                          "CodeSectionINTEL",
                                          "DeviceOnlyINTEL",
                                          "HostOnlyINTEL",
                                          NULL};
    expect(parser, '<');
    const Attribute *pointee = parse_member(parser), *storage = parse_next_keyword(parser, classes, "storage class");
    expect(parser, '>');
    return PARAMETERS(pointee, storage);
}

static AttributeList parse_matrix(Parser *parser) {
    expect(parser, '<');
    const Attribute *count = parse_extent(parser), *column = parse_member(parser);
    if (count->bits.word < 2 || count->bits.word > 4)
        parser_missing(parser, "matrix is expected to have 2, 3, or 4 columns");
    if (column->held_type->kind != TYPE_VECTOR)
        parser_missing(parser, "matrix must be composed using vector type, got '%s'",
                       type_string(parser->context, column->held_type));
    if (!accepts_float_vector(column->held_type))
        parser_missing(parser, "matrix columns' elements must be of Float type, got '%s'",
                       type_string(parser->context, column->held_type->element));
    expect(parser, '>');
    return PARAMETERS(column, count);
}

static AttributeList parse_cooperative_matrix(Parser *parser) {
    static const char *const scopes[] = {"CrossDevice", "Device",      "Workgroup",     "Subgroup",
                                         "Invocation",  "QueueFamily", "ShaderCallKHR", NULL};
    static const char *const uses[] = {"MatrixA", "MatrixB", "MatrixAcc", NULL};
    expect(parser, '<');
    const Attribute *rows = parse_extent(parser), *columns = parse_extent(parser), *element = parse_member(parser);
    const Attribute *scope = parse_next_keyword(parser, scopes, "scope"),
                    *use = parse_next_keyword(parser, uses, "use");
    expect(parser, '>');
    return PARAMETERS(element, rows, columns, scope, use);
}

/* A member has few decorations; the bound keeps joining their text linear. */
enum { MAX_DECORATIONS = 64 };

/* An offset, `Name` or `Name=value`, once or more. */
static const Attribute *parse_decorations(Parser *parser) {
    Context *context = parser->context;
    const char *text = "";
    size_t count = 0;
    do {
        if (++count > MAX_DECORATIONS) parser_error(parser, "more than %d decorations", MAX_DECORATIONS);
        if (count == 1 && peek(parser, TOKEN_INTEGER)) {
            text = arena_format(&context->arena, "%lld", (long long)parse_int64(parser));
            continue;
        }
        Text name = expect(parser, TOKEN_WORD).text;
        text = arena_format(&context->arena, "%s%s%.*s", text, *text ? ", " : "", TEXT_ARGUMENTS(name));
        if (accept_token(parser, '='))
            text = arena_format(&context->arena, "%s=%lld", text, (long long)parse_int64(parser));
        if (accept_token(parser, ':')) parse_type(parser);
    } while (accept_token(parser, ','));
    return attribute_string_of(context, text_from(text));
}

static AttributeList parse_struct(Parser *parser) {
    const Attribute *nothing = attribute_string_of(parser->context, TEXT("")), *name = nothing;
    expect(parser, '<');
    if (peek(parser, TOKEN_WORD)) {
        name = attribute_string_of(parser->context, advance(parser).text);
        if (accept_token(parser, '>')) return PARAMETERS(name);
        expect(parser, ',');
    }
    AttributeList parameters = PARAMETERS(name, nothing);
    expect(parser, '(');
    size_t offsets = 0, members = 0;
    for (bool more = !peek(parser, ')'); more; more = accept_token(parser, ','), members++) {
        add_parameter(parser, &parameters, parse_member(parser));
        bool has_brackets = accept_token(parser, '[');
        offsets += has_brackets && peek(parser, TOKEN_INTEGER);
        add_parameter(parser, &parameters, has_brackets && !peek(parser, ']') ? parse_decorations(parser) : nothing);
        if (has_brackets) expect(parser, ']');
    }
    if (offsets && offsets != members) parser_missing(parser, "offset specification must be given for all members");
    expect(parser, ')');
    if (accept_token(parser, ',')) parameters.items[STRUCT_DECORATIONS] = parse_decorations(parser);
    expect(parser, '>');
    return parameters;
}

/* Printing. */

/* A digit in `layout` stands for that parameter. */
static void print_layout(Printer *printer, const char *layout, const Attribute *const *parameters) {
    for (; *layout; layout++) {
        const Attribute *parameter = *layout >= '0' && *layout <= '9' ? parameters[*layout - '0'] : NULL;
        if (!parameter)
            print_character(printer, *layout);
        else if (parameter->kind == ATTRIBUTE_TYPE)
            print_type(printer, parameter->held_type);
        else if (parameter->kind == ATTRIBUTE_STRING)
            print_text(printer, parameter->text);
        else
            print_int64(printer, attribute_int64(parameter));
    }
}

static void print_array(Printer *printer, AttributeList parameters) {
    print_layout(printer, parameters.items[2]->bits.word ? "<1 x 0, stride=2>" : "<1 x 0>", parameters.items);
}
static void print_runtime_array(Printer *printer, AttributeList parameters) {
    print_layout(printer, parameters.items[1]->bits.word ? "<0, stride=1>" : "<0>", parameters.items);
}
static void print_pointer(Printer *printer, AttributeList parameters) {
    print_layout(printer, "<0, 1>", parameters.items);
}
static void print_matrix(Printer *printer, AttributeList parameters) {
    print_layout(printer, "<1 x 0>", parameters.items);
}
static void print_cooperative_matrix(Printer *printer, AttributeList parameters) {
    print_layout(printer, "<1x2x0, 3, 4>", parameters.items);
}

static void print_struct(Printer *printer, AttributeList parameters) {
    const Attribute **items = parameters.items;
    if (parameters.count == 1) {
        print_layout(printer, "<0>", items);
        return;
    }
    print_layout(printer, items[STRUCT_NAME]->text.length ? "<0, (" : "<(", items);
    for (uint32_t index = STRUCT_MEMBERS; index < parameters.count; index += 2) {
        if (index > STRUCT_MEMBERS) print_string(printer, ", ");
        print_layout(printer, items[index + 1]->text.length ? "0 [1]" : "0", items + index);
    }
    print_layout(printer, items[STRUCT_DECORATIONS]->text.length ? "), 1>" : ")>", items);
}

const ExtensionDefinition spirv_array_type = {"spirv.array", parse_array, print_array};
const ExtensionDefinition spirv_runtime_array_type = {"spirv.rtarray", parse_runtime_array, print_runtime_array};
const ExtensionDefinition spirv_pointer_type = {"spirv.ptr", parse_pointer, print_pointer, .is_pointer = true};
const ExtensionDefinition spirv_matrix_type = {"spirv.matrix", parse_matrix, print_matrix};
const ExtensionDefinition spirv_cooperative_matrix_type = {"spirv.coopmatrix", parse_cooperative_matrix,
                                                           print_cooperative_matrix};
const ExtensionDefinition spirv_struct_type = {"spirv.struct", parse_struct, print_struct};
