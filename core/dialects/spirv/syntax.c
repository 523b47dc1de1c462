/* The attributes and ops whose syntax no format describes. */
#include "core/dialects/spirv/hooks.h"
#include "core/ir/syntax/parser.h"
#include "core/ir/syntax/printer.h"

/* There is only one packed format, so the attribute has no parameters. */
#define PACKED_FORMAT "PackedVectorFormat4x8Bit"

static AttributeList parse_packed_format(Parser *parser) {
    expect(parser, '<');
    expect_word(parser, PACKED_FORMAT);
    expect(parser, '>');
    return (AttributeList){0};
}

static void print_packed_format(Printer *printer, UNUSED AttributeList parameters) {
    print_string(printer, "<" PACKED_FORMAT ">");
}

const ExtensionDefinition spirv_packed_format_attribute = {"spirv.packed_vector_format", parse_packed_format,
                                                           print_packed_format};

static bool is_packed_format(const Attribute *attribute) {
    return attribute->extension == &spirv_packed_format_attribute;
}

static const Attribute *parse_packed_format_property(Parser *parser) {
    if (peek(parser, TOKEN_HASH)) return parse_attribute(parser);
    return attribute_extension(parser->context, &spirv_packed_format_attribute, parse_packed_format(parser));
}

static void print_packed_format_property(Printer *printer, const Attribute *attribute) {
    print_packed_format(printer, attribute->items);
}

const AttributeConstraint spirv_packed_format_property = {"valid SPIR-V PackedVectorFormat", is_packed_format,
                                                          parse_packed_format_property, print_packed_format_property};

static bool is_i32_list(const Attribute *attribute) {
    if (attribute->kind != ATTRIBUTE_ARRAY) return false;
    for (uint32_t index = 0; index < attribute->items.count; index++) {
        const Attribute *item = attribute->items.items[index];
        if (item->kind != ATTRIBUTE_INTEGER || !type_is_signless(item->type) || item->type->width != 32) return false;
    }
    return true;
}

const AttributeConstraint spirv_positions_property = {"32-bit integer array attribute", is_i32_list};

/* The type follows the value when the value has none, or has a tensor's in place of an array's. */
void spirv_parse_constant(Parser *parser, OperationState *state) {
    const Attribute *value = state->properties[0] = parse_attribute(parser);
    const Type *type = value->type;
    if (!type || type->kind == TYPE_NONE || type->kind == TYPE_TENSOR) {
        expect(parser, ':');
        type = parse_type(parser);
    }
    list_push(&parser->context->arena, &state->results, type);
}

void spirv_print_constant(Printer *printer, const Operation *op) {
    print_character(printer, ' ');
    print_attribute(printer, property_of(op, 0));
    if (result_type(op, 0) == property_of(op, 0)->type) return;
    print_string(printer, " : ");
    print_type(printer, result_type(op, 0));
}

const char *spirv_name_constant(Context *context, const Operation *op, UNUSED uint32_t index) {
    const Attribute *value = property_of(op, 0);
    const Type *type = result_type(op, 0);
    if (type->kind == TYPE_VECTOR)
        return arena_format(&context->arena, "cst_vec_%lldx%s", (long long)type_element_count(type),
                            type_string(context, type->element));
    if (type_is_float(type)) return arena_format(&context->arena, "cst_%s", float_name(type->float_kind));
    if (!attribute_is(value, ATTRIBUTE_INTEGER)) return "cst";
    if (type->width == 1) return value->bits.word ? "true" : "false";
    if (type->signedness == UNSIGNED)
        return arena_format(&context->arena, "cst%llu_ui%u", (unsigned long long)integer_unsigned(value->bits),
                            type->width);
    return arena_format(&context->arena, "cst%lld_%si%u", (long long)attribute_int64(value),
                        type->signedness == SIGNED ? "s" : "", type->width);
}

/* `%a, %b : !spirv.struct<(i32, i32)>` */
void spirv_parse_extended(Parser *parser, OperationState *state) {
    ReferenceList references = {0};
    parse_optional_attributes(parser, state);
    parse_references(parser, &references);
    expect(parser, ':');
    Location location = parser_location(parser);
    const Type *type = parse_type(parser);
    if (!type_is_extension(type, &spirv_struct_type) || spirv_member_count(type) != 2)
        parser_custom_error(parser, location, "expected spirv.struct type with two members");
    resolve_references_as(parser, references, spirv_member_type(type, 0), &state->operands);
    list_push(&parser->context->arena, &state->results, type);
}

void spirv_print_extended(Printer *printer, const Operation *op) {
    print_character(printer, ' ');
    print_optional_attributes(printer, op, 0);
    print_operands(printer, op, all_operands(op));
    print_string(printer, " : ");
    print_type(printer, result_type(op, 0));
}

/* `%composite[0 : i32] : type`, or `%object, %composite[0 : i32] : type into type`. */
void spirv_parse_indexed(Parser *parser, OperationState *state) {
    Context *context = parser->context;
    ReferenceList references = {0};
    parse_references(parser, &references);
    Location location = parser_location(parser);
    const Attribute *indices = state->properties[0] = parse_attribute(parser);
    if (indices->kind != ATTRIBUTE_ARRAY)
        parser_custom_error(parser, location, "expected a 32-bit integer array attribute for 'indices'");
    for (uint32_t index = 0; index < indices->items.count; index++)
        if (indices->items.items[index]->kind != ATTRIBUTE_INTEGER)
            parser_custom_error(parser, location, "expected an 32-bit integer for index, but found '%s'",
                                attribute_string(context, indices->items.items[index]));
    expect(parser, ':');
    const Type *first = parse_type(parser), *result;
    if (state->code == SPIRV_COMPOSITE_INSERT) {
        expect_word(parser, "into");
        result = parse_type(parser);
        resolve_references(parser, references, TYPES(first, result), &state->operands);
    } else {
        const char *fault;
        resolve_references(parser, references, TYPES(first), &state->operands);
        result = spirv_type_at(context, first, indices, &fault);
        if (!result) parser_custom_error(parser, location, "%s", fault);
    }
    list_push(&context->arena, &state->results, result);
}

void spirv_print_indexed(Printer *printer, const Operation *op) {
    print_character(printer, ' ');
    print_operands(printer, op, all_operands(op));
    print_attribute(printer, property_of(op, 0));
    for (uint32_t index = 0; index < op->operand_count; index++) {
        print_string(printer, index ? " into " : " : ");
        print_type(printer, operand_type(op, index));
    }
}
