#include "core/dialects/legacy/upgrade.h"

#include "core/dialects/arith/arith.h"
#include "core/dialects/legacy/upgrade_loops.h"
#include "core/dialects/scf/scf.h"
#include "core/dialects/shape/shape.h"
#include "core/ir/syntax/format.h"

typedef struct NameChange {
    const char *old, *current;
} NameChange;

static const NameChange renamed_dialects[] = {{"loop.", "scf."}, {"spv.", "spirv."}, {"std.", ""}};

/* Looked up once the dialect is renamed. */
static const NameChange renamed_operations[] = {
    {"builtin.func", "func.func"},
    {"constant", "arith.constant"},
    {"and", "arith.andi"},
    {"or", "arith.ori"},
    {"xor", "arith.xori"},
    {"divi_signed", "arith.divsi"},
    {"divi_unsigned", "arith.divui"},
    {"divis", "arith.divsi"},
    {"diviu", "arith.divui"},
    {"remi_signed", "arith.remsi"},
    {"remi_unsigned", "arith.remui"},
    {"remis", "arith.remsi"},
    {"remiu", "arith.remui"},
    {"ceildivi_signed", "arith.ceildivsi"},
    {"floordivi_signed", "arith.floordivsi"},
    {"shift_left", "arith.shli"},
    {"shift_right_signed", "arith.shrsi"},
    {"shift_right_unsigned", "arith.shrui"},
    {"sexti", "arith.extsi"},
    {"zexti", "arith.extui"},
    {"fpext", "arith.extf"},
    {"fptrunc", "arith.truncf"},
    {"maxf", "arith.maximumf"},
    {"minf", "arith.minimumf"},
    {"arith.maxf", "arith.maximumf"},
    {"arith.minf", "arith.minimumf"},
    {"math.abs", "math.absf"},
    {"ceilf", "math.ceil"},
    {"floorf", "math.floor"},
    {"extract_element", "tensor.extract"},
    {"tensor_cast", "tensor.cast"},
    {"memref_cast", "memref.cast"},
    {"tensor_from_elements", "tensor.from_elements"},
    {"splat", "tensor.splat"},
    {"spirv.constant", "spirv.Constant"},
};

/* The standard dialect, whose ops needed no prefix, was split into these. */
static const char *const heirs_of_standard[] = {"func", "arith", "math", "cf", "memref", "builtin"};

static const OperationDefinition *find_current(Context *context, Text name) {
    for (size_t index = 0; index < COUNT_OF(renamed_dialects); index++) {
        const NameChange *renaming = &renamed_dialects[index];
        if (!text_starts_with(name, renaming->old)) continue;
        name = text_drop(name, strlen(renaming->old));
        name = text_from(arena_format(&context->arena, "%s%.*s", renaming->current, TEXT_ARGUMENTS(name)));
        break;
    }
    for (size_t index = 0; index < COUNT_OF(renamed_operations); index++)
        if (text_is(name, renamed_operations[index].old)) name = text_from(renamed_operations[index].current);
    if (memchr(name.data, '.', name.length)) return registry_find_operation(context->registry, name);
    for (size_t index = 0; index < COUNT_OF(heirs_of_standard); index++) {
        const char *prefixed = arena_format(&context->arena, "%s.%.*s", heirs_of_standard[index], TEXT_ARGUMENTS(name));
        const OperationDefinition *definition = registry_find_operation(context->registry, text_from(prefixed));
        if (definition) return definition;
    }
    return NULL;
}

/* `constant` made references to functions too. */
static void parse_standard_constant(Parser *parser, OperationState *state) {
    Parser ahead = *parser;
    if (peek(&ahead, '{')) parse_dictionary(&ahead);
    if (peek(&ahead, TOKEN_SYMBOL))
        state->definition = registry_find_operation(parser->context->registry, TEXT("func.constant"));
    else
        context_note_older_spelling(parser->context);
    state->code = state->definition->code;
    (state->definition->parse ? state->definition->parse : format_parse)(parser, state);
}

static const struct {
    const char *name;
    void (*parse)(Parser *parser, OperationState *state);
} old_syntaxes[] = {
    {"constant", parse_standard_constant},
    {"std.constant", parse_standard_constant},
    {"loop.parallel", parse_old_parallel},
};

bool find_old_spelling(Context *context, Text name, OldSpelling *found) {
    const OperationDefinition *definition = find_current(context, name);
    if (!definition) return false;
    *found = (OldSpelling){.code = definition->code};
    for (size_t index = 0; index < COUNT_OF(old_syntaxes); index++)
        if (text_is(name, old_syntaxes[index].name)) found->parse = old_syntaxes[index].parse;
    return true;
}

/* Properties that generic form once gave under other names. */
static const NameChange renamed_properties[] = {{"operand_segment_sizes", SEGMENT_SIZES_NAME},
                                                {"type", "function_type"}};

/* Segment sizes were a dense vector before there were dense arrays. */
static const Attribute *as_dense_array(Context *context, const Attribute *value) {
    if (value->kind != ATTRIBUTE_DENSE || !type_is_signless(value->type->element) ||
        value->type->element->width != 32 || type_element_count(value->type) > MAX_GROUPS)
        return value;
    int64_t sizes[MAX_GROUPS];
    size_t count = (size_t)type_element_count(value->type);
    for (size_t index = 0; index < count; index++) sizes[index] = attribute_lane_int64(value, index);
    return attribute_dense_array(context, value->type->element, sizes, count);
}

static void upgrade_properties(Context *context, Operation *op) {
    for (size_t index = 0; index < COUNT_OF(renamed_properties); index++) {
        const NameChange *renaming = &renamed_properties[index];
        const Attribute *value = dictionary_find(op->attributes, text_from(renaming->old));
        int property = definition_find_property(op->definition, text_from(renaming->current));
        if (!value || property < 0 || property_of(op, (size_t)property)) continue;
        properties_of(op)[property] = as_dense_array(context, value);
        /* Upstream still reads a dense array under the old name. */
        if (value->kind != ATTRIBUTE_DENSE_ARRAY) context_note_older_spelling(context);
        operation_set_attribute(context, op, renaming->old, NULL);
    }
}

/* The shape ops of 2020 kept extents as i64, and took a position as i32. */
static void upgrade_shape_constant(Context *context, Operation *op) {
    const Attribute *value = property_of(op, 0);
    NumberList extents;
    if (extents_of_constant(context, value, &extents) && type_is_signless(value->type->element) &&
        value->type->element->width == 64) {
        properties_of(op)[0] = extents_attribute(context, extents);
        context_note_older_spelling(context);
    }
}

static void upgrade_split_position(Context *context, Operation *op) {
    if (op->operand_count != 2 || !type_is_signless(operand_type(op, 1)) || operand_type(op, 1)->width != 32) return;
    context_note_older_spelling(context);
    Builder builder = {context, op->block, op, op->location};
    operation_set_operand(op, 1,
                          build_value(&builder, ARITH_INDEX_CAST, type_index(context), VALUES(operand_of(op, 1))));
}

void upgrade_operation(Context *context, Operation *op) {
    if (op->attributes) upgrade_properties(context, op);
    if (op->code == SHAPE_CONST_SHAPE) upgrade_shape_constant(context, op);
    if (op->code == SHAPE_SPLIT_AT) upgrade_split_position(context, op);
    if (op->code == SCF_PARALLEL) upgrade_parallel(context, op);
}
