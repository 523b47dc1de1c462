#include "core/ir/schema.h"

static int find_group(const ValueDefinition *groups, Text name) {
    for (int index = 0; groups && groups[index].name; index++)
        if (text_is(name, groups[index].name)) return index;
    return -1;
}

int definition_find_property(const OperationDefinition *definition, Text name) {
    for (int index = 0; definition->properties && definition->properties[index].name; index++)
        if (text_is(name, definition->properties[index].name)) return index;
    return -1;
}

Part definition_find_part(const OperationDefinition *definition, Text name) {
    int found[] = {[PART_OPERAND] = find_group(definition->operands, name),
                   [PART_RESULT] = find_group(definition->results, name),
                   [PART_PROPERTY] = definition_find_property(definition, name)};
    for (size_t kind = 0; kind < COUNT_OF(found); kind++)
        if (found[kind] >= 0) return (Part){kind, found[kind]};
    return (Part){PART_NONE};
}

static _Noreturn void bad_row(Context *context, const OperationDefinition *definition, const char *fault) {
    context_fail(context, STATUS_INTERNAL, UNKNOWN_LOCATION, "the row of '%s' %s", definition->name, fault);
}

static void digest_groups(Context *context, Schema *schema, PartKind kind, const ValueDefinition *groups) {
    for (size_t index = 0; groups && groups[index].name; index++) {
        if (index == MAX_GROUPS) bad_row(context, schema->definition, "has too many groups");
        schema->group_count[kind]++;
        schema->varying_count[kind] += groups[index].arity != ARITY_ONE;
        if (groups[index].arity != ARITY_ONE) schema->last_varying[kind] = (uint8_t)index;
        const char *source = groups[index].type_from;
        Part part = source ? definition_find_part(schema->definition, text_from(source)) : (Part){PART_NONE};
        schema->derives_types |= source != NULL;
        if (source && part.kind == PART_NONE) bad_row(context, schema->definition, "takes a type from an unknown name");
        schema->type_source[kind][index] = part;
    }
}

Schema *schema_build(Context *context, Opcode code) {
    size_t dialect_index = code / OPCODES_PER_DIALECT, row = code % OPCODES_PER_DIALECT;
    const Dialect *dialect = context->registry->dialects[dialect_index];
    if (!dialect || row == 0 || row > dialect->operation_count)
        context_fail(context, STATUS_INTERNAL, UNKNOWN_LOCATION, "no op has the code %d", code);
    const OperationDefinition *definition = &dialect->operations[row - 1];

    Schema *schema = ARENA_NEW(&context->arena, Schema);
    schema->definition = definition;
    schema->name = text_from(definition->name);
    schema->segment_property = (int8_t)definition_find_property(definition, TEXT(SEGMENT_SIZES_NAME));
    digest_groups(context, schema, PART_OPERAND, definition->operands);
    digest_groups(context, schema, PART_RESULT, definition->results);
    for (const PropertyDefinition *property = definition->properties; property && property->name; property++) {
        if (schema->property_count == MAX_PROPERTIES) bad_row(context, definition, "has too many properties");
        schema->defaults[schema->property_count++] = property->default_value ? property->default_value(context) : NULL;
    }

    if (!context->schemas[dialect_index])
        context->schemas[dialect_index] = ARENA_ARRAY(&context->arena, Schema *, dialect->operation_count + 1);
    context->dialects_used |= 1U << dialect_index;
    return context->schemas[dialect_index][row] = schema;
}

const Dialect *registry_find_dialect(const Registry *registry, Text name) {
    for (size_t index = 0; index < registry->dialect_count; index++)
        if (registry->dialects[index] && text_is(name, registry->dialects[index]->name))
            return registry->dialects[index];
    return NULL;
}

const OperationDefinition *registry_find_operation(const Registry *registry, Text name) {
    const Dialect *dialect = registry_find_dialect(registry, dialect_of_name(name));
    if (!dialect || memchr(name.data, '\0', name.length)) return NULL;
    for (size_t row = 0; row < dialect->operation_count; row++) {
        const char *candidate = dialect->operations[row].name;
        if (strncmp(candidate, name.data, name.length) == 0 && candidate[name.length] == '\0')
            return &dialect->operations[row];
    }
    return NULL;
}
