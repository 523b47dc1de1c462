#include "core/dialects/func/func.h"

#include "core/dialects/func/syntax.h"
#include "core/ir/analysis/symbols.h"
#include "core/ir/constraints.h"
#include "core/ir/rewrite/rewriter.h"
#include "core/ir/syntax/parser.h"
#include "core/ir/syntax/printer.h"
#include "core/ir/verify/verifier.h"

static bool is_function_type(const Type *type) { return type->kind == TYPE_FUNCTION; }

static bool holds_function_type(const Attribute *attribute) {
    return attribute->kind == ATTRIBUTE_TYPE && is_function_type(attribute->held_type);
}

static bool is_array_of_dictionaries(const Attribute *attribute) {
    if (attribute->kind != ATTRIBUTE_ARRAY) return false;
    for (uint32_t index = 0; index < attribute->items.count; index++)
        if (attribute->items.items[index]->kind != ATTRIBUTE_DICTIONARY) return false;
    return true;
}

static const TypeConstraint function_constraint = {"function type", is_function_type};
static const AttributeConstraint function_type_property = {"type attribute of function type", holds_function_type};
static const AttributeConstraint dictionaries_property = {"Array of dictionary attributes", is_array_of_dictionaries};

#define SIGNATURE_ATTRIBUTES                                                                                           \
    {"arg_attrs", &dictionaries_property, .optional = true}, { "res_attrs", &dictionaries_property, .optional = true }

/* func.func and func.return */

static void verify_dictionaries(Context *context, const Operation *op, size_t property, uint32_t count,
                                const char *side) {
    const Attribute *array = property_of(op, property);
    if (!array) return;
    if (array->items.count != count)
        operation_error(context, op,
                        "expects %s attribute array to have the same number of elements as the number of function "
                        "%ss, got %u, but expected %u",
                        side, side, array->items.count, count);
    for (uint32_t index = 0; index < count; index++)
        for (size_t entry = 0; entry < dictionary_count(array->items.items[index]); entry++) {
            Text name = dictionary_name(array->items.items[index], entry);
            if (!memchr(name.data, '.', name.length))
                operation_error(context, op, "%ss may only have dialect attributes", side);
        }
}

static void verify_function(Context *context, const Operation *op) {
    const Type *type = function_type(op);
    const Block *entry = function_entry(op);
    if (!entry && symbol_is_public(op))
        operation_error(context, op, "symbol declaration cannot have public visibility");
    verify_dictionaries(context, op, FUNCTION_ARGUMENT_ATTRIBUTES, type->inputs.count, "argument");
    verify_dictionaries(context, op, FUNCTION_RESULT_ATTRIBUTES, type->results.count, "result");
    if (!entry) return;
    if (entry->arguments.count != type->inputs.count)
        operation_error(context, op, "entry block must have %u arguments to match function signature",
                        type->inputs.count);
    for (uint32_t index = 0; index < type->inputs.count; index++)
        if (argument_of(entry, index)->type != type->inputs.items[index])
            operation_error(context, op,
                            "type of entry block argument #%u('%s') must match the type of the corresponding argument "
                            "in function signature('%s')",
                            index, type_string(context, argument_of(entry, index)->type),
                            type_string(context, type->inputs.items[index]));
}

static void verify_return(Context *context, const Operation *op) {
    const Operation *function = operation_parent(op);
    TypeList results = function_type(function)->results;
    if (op->operand_count != results.count)
        operation_error(context, op, "has %u operands, but enclosing function (@%s) returns %u", op->operand_count,
                        function_name(function).data, results.count);
    for (uint32_t index = 0; index < results.count; index++)
        if (operand_type(op, index) != results.items[index])
            operation_plain_error(
                context, op,
                "type of return operand %u ('%s') doesn't match function result type ('%s') in function @%s", index,
                type_string(context, operand_type(op, index)), type_string(context, results.items[index]),
                function_name(function).data);
}

/* Calls */

/* The function that property 0 names. It may come later in the module, and so be malformed still. */
static const Operation *referenced_function(const Operation *op, SymbolTables *symbols) {
    const Operation *function = symbol_resolve(symbols, op, property_of(op, 0));
    const Attribute *type = function && function->code == FUNC_FUNC ? property_of(function, FUNCTION_TYPE) : NULL;
    return type && holds_function_type(type) ? function : NULL;
}

static const char *referenced_name(const Operation *op) { return property_of(op, 0)->items.items[0]->text.data; }

static void note_types(Context *context, const Operation *op, const char *label, TypeList types) {
    const char *list = "";
    for (uint32_t index = 0; index < types.count && strlen(list) < MAX_DIAGNOSTIC_MESSAGE; index++)
        list = arena_format(&context->arena, "%s%s'%s'", list, index ? ", " : "",
                            type_string(context, types.items[index]));
    context_report(context, SEVERITY_NOTE, op->location, "%8s result types: %s", label, list);
}

static _Noreturn void fail_on_call_result(Context *context, const Operation *op, TypeList expected, uint32_t index) {
    operation_report_error(context, op, "result type mismatch at index %u", index);
    note_types(context, op, "op", result_types(context, op));
    note_types(context, op, "function", expected);
    context_escape(context, STATUS_INVALID);
}

static void verify_call(Context *context, const Operation *op, SymbolTables *symbols) {
    const Operation *function = referenced_function(op, symbols);
    if (!function) operation_error(context, op, "'%s' does not reference a valid function", referenced_name(op));
    const Type *type = function_type(function);
    if (op->operand_count != type->inputs.count)
        operation_error(context, op, "incorrect number of operands for callee");
    for (uint32_t index = 0; index < op->operand_count; index++)
        if (operand_type(op, index) != type->inputs.items[index])
            operation_error(
                context, op,
                "operand type mismatch: expected operand type '%s', but provided '%s' for operand number %u",
                type_string(context, type->inputs.items[index]), type_string(context, operand_type(op, index)), index);
    if (op->result_count != type->results.count) operation_error(context, op, "incorrect number of results for callee");
    for (uint32_t index = 0; index < op->result_count; index++)
        if (result_type(op, index) != type->results.items[index])
            fail_on_call_result(context, op, type->results, index);
}

static Range indirect_arguments(const Operation *op) { return (Range){1, op->operand_count - 1}; }

static void parse_indirect_call(Parser *parser, OperationState *state) {
    Reference callee = parse_reference(parser);
    ReferenceList arguments = {0};
    expect(parser, '(');
    parse_references(parser, &arguments);
    expect(parser, ')');
    parse_optional_attributes(parser, state);
    expect(parser, ':');
    const Type *type = parse_whole_function_type(parser);
    list_push(&parser->context->arena, &state->operands, resolve_reference(parser, callee, type));
    resolve_references(parser, arguments, type->inputs, &state->operands);
    state->results = (TypeList){type->results.items, type->results.count};
}

static void print_indirect_call(Printer *printer, const Operation *op) {
    print_character(printer, ' ');
    print_value(printer, operand_of(op, 0));
    print_character(printer, '(');
    print_operands(printer, op, indirect_arguments(op));
    print_character(printer, ')');
    print_optional_attributes(printer, op, 0);
    print_string(printer, " : ");
    print_type(printer, operand_type(op, 0));
}

static void verify_indirect_call(Context *context, const Operation *op) {
    const Type *callee = operand_type(op, 0);
    TypeList inputs = value_types(context, operand_list(context, op, indirect_arguments(op)));
    if (type_function(context, inputs, callee->results) != callee)
        operation_error(context, op, "failed to verify that callee input types match argument types");
    if (type_function(context, inputs, result_types(context, op)) != callee)
        operation_error(context, op, "failed to verify that callee result types match result types");
}

/* call_indirect (constant @f)(x) -> call @f(x) */
static bool call_directly(Rewriter *rewriter, Operation *op) {
    const Attribute *callee = value_constant(operand_of(op, 0));
    if (!attribute_is(callee, ATTRIBUTE_SYMBOL)) return false;
    Context *context = rewriter->context;
    Operation *call = BUILD(rewriter, FUNC_CALL, .operands = operand_list(context, op, indirect_arguments(op)),
                            .results = result_types(context, op), .properties = {callee});
    return rewriter_replace_with_operation(rewriter, op, call);
}

/* func.constant */

static const char *name_constant(UNUSED Context *context, UNUSED const Operation *op, UNUSED uint32_t index) {
    return "f";
}

static FoldOutcome fold_constant(Fold *fold) { return fold_to_attribute(fold, property_of(fold->op, 0)); }

static void verify_constant(Context *context, const Operation *op, SymbolTables *symbols) {
    const Operation *function = referenced_function(op, symbols);
    if (!function) operation_error(context, op, "reference to undefined function '%s'", referenced_name(op));
    if (function_type(function) != result_type(op, 0))
        operation_error(context, op, "reference to function with mismatched type");
}

static Operation *materialize_constant(Builder *builder, const Attribute *value, const Type *type) {
    if (!flat_symbol_property.accepts(value) || !is_function_type(type)) return NULL;
    return BUILD(builder, FUNC_CONSTANT, .results = TYPES(type), .properties = {value});
}

/* Builders */

Operation *build_function(Builder *builder, Text name, TypeList inputs, TypeList results) {
    Context *context = builder->context;
    const Attribute *type = attribute_type(context, type_function(context, inputs, results));
    Operation *function = BUILD(builder, FUNC_FUNC, .properties = {attribute_string_of(context, name), type});
    builder_add_block(builder, region_of(function, 0), inputs);
    return function;
}

static const OperationDefinition operations[] = {
#define OP OP_AS_ROW
#include "core/dialects/func/func.def"
#undef OP
};

const Dialect func_dialect = {.name = "func",
                              .operations = operations,
                              .operation_count = COUNT_OF(operations),
                              .materialize_constant = materialize_constant};
