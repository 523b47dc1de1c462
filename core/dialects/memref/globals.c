#include "core/dialects/memref/globals.h"

#include "core/ir/analysis/symbols.h"
#include "core/ir/syntax/parser.h"
#include "core/ir/syntax/printer.h"
#include "core/ir/verify/verifier.h"

static const Type *global_type(const Operation *op) { return property_of(op, GLOBAL_TYPE)->held_type; }

static bool is_static_memref(const Type *type) { return type->kind == TYPE_MEMREF && type_has_static_shape(type); }

static const Type *tensor_like(Context *context, const Type *memref) {
    return type_tensor(context, memref->rank, memref->shape, memref->element, NULL);
}

static bool holds_elements(const Attribute *value) {
    return value->kind == ATTRIBUTE_DENSE || value->kind == ATTRIBUTE_DENSE_STRINGS ||
           value->kind == ATTRIBUTE_DENSE_RESOURCE || value->kind == ATTRIBUTE_SPARSE;
}

void parse_global(Parser *parser, OperationState *state) {
    Context *context = parser->context;
    if (peek(parser, TOKEN_STRING)) state->properties[GLOBAL_VISIBILITY] = parse_attribute(parser);
    if (accept_word(parser, "constant")) state->properties[GLOBAL_CONSTANT] = attribute_unit(context);
    state->properties[GLOBAL_NAME] = parse_symbol_name(parser);
    expect(parser, ':');
    const Type *type = parse_type(parser);
    if (!is_static_memref(type))
        parser_custom_error(parser, state->location, "type should be static shaped memref, but got '%s'",
                            type_string(context, type));
    state->properties[GLOBAL_TYPE] = attribute_type(context, type);
    if (accept_token(parser, '=')) {
        bool is_given = !accept_word(parser, "uninitialized");
        const Attribute *value =
            is_given ? parse_attribute_of_type(parser, tensor_like(context, type)) : attribute_unit(context);
        if (is_given && !holds_elements(value))
            parser_custom_error(parser, state->location, "initial value should be a unit or elements attribute");
        state->properties[GLOBAL_INITIAL_VALUE] = value;
    }
    parse_optional_attributes(parser, state);
}

void print_global(Printer *printer, const Operation *op) {
    if (property_of(op, GLOBAL_VISIBILITY)) {
        print_character(printer, ' ');
        print_attribute(printer, property_of(op, GLOBAL_VISIBILITY));
    }
    print_string(printer, property_of(op, GLOBAL_CONSTANT) ? " constant " : " ");
    print_symbol_name(printer, property_of(op, GLOBAL_NAME)->text);
    print_string(printer, " : ");
    print_type(printer, global_type(op));
    const Attribute *value = property_of(op, GLOBAL_INITIAL_VALUE);
    if (value) print_string(printer, value->kind == ATTRIBUTE_UNIT ? " = uninitialized" : " = ");
    if (value && value->kind != ATTRIBUTE_UNIT) print_attribute_without_type(printer, value);
    print_optional_attributes(printer, op, (2U << GLOBAL_CONSTANT) - 1);
}

void verify_global(Context *context, const Operation *op) {
    const Type *type = global_type(op);
    if (!is_static_memref(type))
        operation_error(context, op, "type should be static shaped memref, but got '%s'", type_string(context, type));
    const Attribute *value = property_of(op, GLOBAL_INITIAL_VALUE);
    if (!value || value->kind == ATTRIBUTE_UNIT) return;
    if (!holds_elements(value))
        operation_error(context, op, "initial value should be a unit or elements attribute, but got %s",
                        attribute_string(context, value));
    if (tensor_like(context, value->type) != tensor_like(context, type))
        operation_error(context, op, "initial value expected to be of type '%s', but was of type '%s'",
                        type_string(context, tensor_like(context, type)), type_string(context, value->type));
}

void verify_global_use(Context *context, const Operation *op, SymbolTables *symbols) {
    const Operation *global = symbol_resolve(symbols, op, property_of(op, 0));
    const char *name = property_of(op, 0)->items.items[0]->text.data;
    if (!global || global->code != MEMREF_GLOBAL)
        operation_error(context, op, "'%s' does not reference a valid global memref", name);
    if (global_type(global) != result_type(op, 0))
        operation_error(context, op, "result type '%s' does not match type '%s' of the global memref @%s",
                        type_string(context, result_type(op, 0)), type_string(context, global_type(global)), name);
}

Operation *build_constant_global(Builder *builder, const Attribute *name, const Type *type, const Attribute *elements) {
    Context *context = builder->context;
    return BUILD(builder, MEMREF_GLOBAL,
                 .properties = {name, attribute_string_of(context, TEXT("private")), attribute_type(context, type),
                                elements, attribute_unit(context)});
}

Value *build_global_address(Builder *builder, const Operation *global) {
    const Attribute *name = attribute_get(
        builder->context, &(Attribute){ATTRIBUTE_SYMBOL, .items = ATTRIBUTES(property_of(global, GLOBAL_NAME))});
    return result_of(BUILD(builder, MEMREF_GET_GLOBAL, .results = TYPES(global_type(global)), .properties = {name}), 0);
}
