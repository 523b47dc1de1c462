/* Reads an op by its format, then infers the types that the format leaves out. */
#include "core/ir/attributes.h"
#include "core/ir/builder.h"
#include "core/ir/constraints.h"
#include "core/ir/syntax/format.h"
#include "core/ir/syntax/printer.h"

/* What was read, in the order of the text, with each group's place in it. */
typedef struct Reading {
    Parser *parser;
    OperationState *state;
    const Schema *schema;
    ReferenceList references;
    TypeList types;
    Range reference_ranges[MAX_GROUPS + 1], type_ranges[2][MAX_GROUPS + 1];
    uint16_t typed_groups[2]; /* a bit for each group whose types the format gives, even if as none */
    bool reads_every_operand;
} Reading;

static Arity arity_of(const Reading *reading, Part part) {
    return part.index == EVERY_GROUP ? ARITY_VARIADIC : schema_group(reading->schema, part)->arity;
}

static bool is_typed(const Reading *reading, Part part) { return reading->typed_groups[part.kind] >> part.index & 1; }

static void set_types(Reading *reading, Part part, uint32_t start) {
    reading->type_ranges[part.kind][part.index] = (Range){start, reading->types.count - start};
    reading->typed_groups[part.kind] |= 1U << part.index;
}

static void read_operands(Reading *reading, Part part) {
    Parser *parser = reading->parser;
    Arity arity = arity_of(reading, part);
    uint32_t start = reading->references.count;
    if (arity == ARITY_VARIADIC)
        parse_references(parser, &reading->references);
    else if (arity == ARITY_ONE || peek(parser, TOKEN_VALUE))
        list_push(&parser->context->arena, &reading->references, parse_reference(parser));
    reading->reference_ranges[part.index] = (Range){start, reading->references.count - start};
    reading->reads_every_operand = part.index == EVERY_GROUP;
}

static const Type *read_one_type(Parser *parser, const TypeConstraint *constraint) {
    return constraint && constraint->written.accepts ? parse_type_of_kind(parser, constraint->written)
                                                     : parse_type(parser);
}

static void read_types(Reading *reading, Part part) {
    Parser *parser = reading->parser;
    Arity arity = arity_of(reading, part);
    uint32_t start = reading->types.count;
    if (arity == ARITY_VARIADIC)
        parse_types(parser, &reading->types);
    else if (arity == ARITY_ONE || peek_type(parser))
        list_push(&parser->context->arena, &reading->types,
                  read_one_type(parser, schema_group(reading->schema, part)->constraint));
    set_types(reading, part, start);
}

static void add_types(Reading *reading, Part part, TypeList types) {
    uint32_t start = reading->types.count;
    for (uint32_t index = 0; index < types.count; index++)
        list_push(&reading->parser->context->arena, &reading->types, types.items[index]);
    set_types(reading, part, start);
}

static void read_functional_type(Reading *reading, const FormatElement *element) {
    const Type *type = parse_whole_function_type(reading->parser);
    add_types(reading, element->part, type->inputs);
    add_types(reading, element->second_part, type->results);
}

static const Attribute *read_property(Parser *parser, const PropertyDefinition *property) {
    const AttributeConstraint *constraint = property->constraint;
    if (!constraint) return parse_attribute(parser);
    if (constraint == &unit_property) return attribute_unit(parser->context);
    if (constraint->keywords)
        return attribute_integer(parser->context, type_integer(parser->context, keyword_width(constraint)),
                                 (int64_t)parse_choice(parser, constraint->keywords, property->name));
    Location location = parser_location(parser);
    const Attribute *value = constraint->parse ? constraint->parse(parser) : parse_attribute(parser);
    if (constraint->accepts && !constraint->accepts(value))
        parser_custom_error(parser, location, "invalid kind of attribute specified");
    return value;
}

static void read_region(Reading *reading) {
    Parser *parser = reading->parser;
    Region *region = parse_region(parser, reading->state, NO_ARGUMENTS);
    if (!region->first && (reading->schema->definition->traits & TRAIT_SINGLE_BLOCK))
        block_insert(block_create(parser->context, NO_TYPES, UNKNOWN_LOCATION), region, NULL);
}

/* Whether the optional group that begins with `element` is there. */
static bool begins_here(const Reading *reading, const FormatElement *element) {
    const Parser *parser = reading->parser;
    switch (element->kind) {
    case ELEMENT_WHITESPACE: return begins_here(reading, element + 1);
    case ELEMENT_LITERAL: return peek(parser, element->token) && text_equal(parser->token.text, element->text);
    case ELEMENT_OPERANDS: return peek(parser, TOKEN_VALUE);
    case ELEMENT_REGIONS: return peek(parser, '{');
    case ELEMENT_SUCCESSORS: return peek(parser, TOKEN_BLOCK);
    case ELEMENT_PROPERTY: break;
    default: return peek_type(parser);
    }
    const AttributeConstraint *constraint = reading->schema->definition->properties[element->part.index].constraint;
    if (constraint == &symbol_name_property) return peek(parser, TOKEN_SYMBOL);
    if (!constraint || !constraint->keywords) return peek_attribute(parser);
    for (const char *const *word = constraint->keywords; *word; word++)
        if (peek_word(parser, *word)) return true;
    return peek(parser, TOKEN_STRING);
}

static void skip_group(Reading *reading, const FormatElement *group) {
    for (const FormatElement *element = group + 1; element <= group + group->length; element++) {
        if (element->kind == ELEMENT_TYPES) set_types(reading, element->part, reading->types.count);
        if (element->kind == ELEMENT_REGIONS && element->part.index != EVERY_GROUP)
            list_push(&reading->parser->context->arena, &reading->state->regions, NULL);
    }
}

/* Returns the last element that it dealt with. */
static const FormatElement *read_element(Reading *reading, const FormatElement *element) {
    Parser *parser = reading->parser;
    OperationState *state = reading->state;
    bool is_list = element->part.index == EVERY_GROUP;
    switch (element->kind) {
    case ELEMENT_LITERAL:
        if (element->token == TOKEN_WORD)
            expect_word(parser, element->text.data);
        else
            expect(parser, element->token);
        break;
    case ELEMENT_WHITESPACE: break;
    case ELEMENT_OPERANDS: read_operands(reading, element->part); break;
    case ELEMENT_PROPERTY:
        state->properties[element->part.index] =
            read_property(parser, &state->definition->properties[element->part.index]);
        break;
    case ELEMENT_REGIONS:
        if (is_list && !peek(parser, '{')) break;
        do read_region(reading);
        while (is_list && accept_token(parser, ','));
        break;
    case ELEMENT_SUCCESSORS:
        if (is_list && !peek(parser, TOKEN_BLOCK)) break;
        do list_push(&parser->context->arena, &state->successors, parse_successor(parser));
        while (is_list && accept_token(parser, ','));
        break;
    case ELEMENT_TYPES: read_types(reading, element->part); break;
    case ELEMENT_FUNCTIONAL_TYPE: read_functional_type(reading, element); break;
    case ELEMENT_ATTRIBUTES: parse_optional_attributes(parser, state); break;
    case ELEMENT_ATTRIBUTES_WITH_KEYWORD: parse_optional_attributes_with_keyword(parser, state); break;
    case ELEMENT_OPTIONAL:
        if (begins_here(reading, element + 1)) break;
        skip_group(reading, element);
        return element + element->length;
    }
    return element;
}

/* Types. */

static TypeList given_types(const Reading *reading, Part part) {
    Range range = reading->type_ranges[part.kind][part.index];
    return (TypeList){range.count ? reading->types.items + range.start : NULL, range.count};
}

/* The type that the text or a property gives to a part, or NULL. */
static const Type *stated_type(const Reading *reading, Part part) {
    if (part.kind == PART_PROPERTY) {
        const Attribute *property = reading->state->properties[part.index];
        if (attribute_is(property, ATTRIBUTE_STRING) && !property->type)
            return type_get(reading->parser->context, &(Type){.kind = TYPE_NONE});
        return property ? property->type : NULL;
    }
    TypeList types = given_types(reading, part), every = given_types(reading, (Part){part.kind, EVERY_GROUP});
    if (types.count) return types.items[0];
    bool is_at_fixed_place = part.index == 0 || reading->schema->varying_count[part.kind] == 0;
    return is_at_fixed_place && part.index < every.count ? every.items[part.index] : NULL;
}

static const Type *type_shared_by_trait(const Reading *reading, PartKind kind) {
    Traits traits = reading->schema->definition->traits;
    if (traits & TRAIT_SAME_OPERAND_AND_RESULT_TYPE) return reading->types.count ? reading->types.items[0] : NULL;
    if (kind != PART_OPERAND || !(traits & TRAIT_SAME_OPERAND_TYPES)) return NULL;
    for (uint8_t group = 0; group < reading->schema->group_count[PART_OPERAND]; group++)
        if (is_typed(reading, (Part){PART_OPERAND, group})) return stated_type(reading, (Part){PART_OPERAND, group});
    return NULL;
}

/* A group that takes its type unchanged from `part` gives that type back. */
static const Type *type_from_dependent(const Reading *reading, Part part) {
    for (int kind = PART_OPERAND; kind <= PART_RESULT; kind++)
        for (uint8_t group = 0; group < reading->schema->group_count[kind]; group++) {
            Part other = {kind, group}, source = reading->schema->type_source[kind][group];
            if (source.kind == part.kind && source.index == part.index && is_typed(reading, other) &&
                !schema_group(reading->schema, other)->derive)
                return stated_type(reading, other);
        }
    return NULL;
}

static const Type *derive_type(const Reading *reading, const ValueDefinition *group, Part source_part,
                               const Type *source) {
    Context *context = reading->parser->context;
    const TypeConstraint *wanted =
        source_part.kind == PART_PROPERTY ? NULL : schema_group(reading->schema, source_part)->constraint;
    const Type *type = !wanted || wanted->accepts(source) ? group->derive(context, source) : NULL;
    if (!type)
        parser_custom_error(reading->parser, reading->state->location, "'%s' must be %s, but got '%s'",
                            group->type_from, wanted ? wanted->description : "of another type",
                            type_string(context, source));
    return type;
}

/* NULL if nothing gives it. `depth` ends a cycle of type_from. */
static const Type *infer_type(const Reading *reading, Part part, int depth) {
    const Type *type = depth ? stated_type(reading, part) : NULL;
    if (type || part.kind == PART_PROPERTY || depth > MAX_GROUPS) return type;
    if ((type = type_shared_by_trait(reading, part.kind))) return type;
    const ValueDefinition *group = schema_group(reading->schema, part);
    Part source_part = reading->schema->type_source[part.kind][part.index];
    const Type *source = source_part.kind == PART_NONE ? NULL : infer_type(reading, source_part, depth + 1);
    if (source) return group->derive ? derive_type(reading, group, source_part, source) : source;
    if (group->constraint && group->constraint->only_type)
        return group->constraint->only_type(reading->parser->context);
    return type_from_dependent(reading, part);
}

static const Type *require_type(const Reading *reading, Part part) {
    const Type *type = infer_type(reading, part, 0);
    if (!type)
        parser_error_at(reading->parser, reading->state->location, "cannot infer the type of '%s' of '%s'",
                        schema_group(reading->schema, part)->name, reading->schema->definition->name);
    return type;
}

static ReferenceList references_of(const Reading *reading, size_t group) {
    Range range = reading->reference_ranges[group];
    return (ReferenceList){range.count ? reading->references.items + range.start : NULL, range.count};
}

static void resolve_group(Reading *reading, ReferenceList references, Part part) {
    if (is_typed(reading, part))
        resolve_references(reading->parser, references, given_types(reading, part), &reading->state->operands);
    else if (references.count)
        resolve_references_as(reading->parser, references, require_type(reading, part), &reading->state->operands);
}

static void resolve_operands(Reading *reading) {
    Arena *arena = &reading->parser->context->arena;
    uint8_t group_count = reading->schema->group_count[PART_OPERAND];
    Part every = {PART_OPERAND, EVERY_GROUP};
    if (reading->reads_every_operand) {
        resolve_group(reading, references_of(reading, EVERY_GROUP),
                      is_typed(reading, every) ? every : (Part){PART_OPERAND, 0});
    } else if (is_typed(reading, every)) {
        ReferenceList in_order = {0};
        for (uint8_t group = 0; group < group_count; group++)
            for (uint32_t index = 0; index < reading->reference_ranges[group].count; index++)
                list_push(arena, &in_order, references_of(reading, group).items[index]);
        resolve_group(reading, in_order, every);
        list_release(arena, &in_order);
    } else {
        for (uint8_t group = 0; group < group_count; group++)
            resolve_group(reading, references_of(reading, group), (Part){PART_OPERAND, group});
    }
}

static void push_results(Reading *reading, TypeList types) {
    for (uint32_t index = 0; index < types.count; index++)
        list_push(&reading->parser->context->arena, &reading->state->results, types.items[index]);
}

static void resolve_results(Reading *reading) {
    const OperationDefinition *definition = reading->schema->definition;
    Part every = {PART_RESULT, EVERY_GROUP};
    if (is_typed(reading, every)) {
        push_results(reading, given_types(reading, every));
    } else if (definition->infer_results && !reading->typed_groups[PART_RESULT]) {
        definition->infer_results(reading->parser->context, reading->state);
    } else {
        for (Part part = {PART_RESULT, 0}; part.index < reading->schema->group_count[PART_RESULT]; part.index++)
            push_results(reading,
                         is_typed(reading, part) ? given_types(reading, part) : TYPES(require_type(reading, part)));
    }
}

static void record_segment_sizes(Reading *reading) {
    Context *context = reading->parser->context;
    int64_t sizes[MAX_GROUPS];
    size_t count = reading->schema->group_count[PART_OPERAND];
    for (size_t group = 0; group < count; group++) sizes[group] = reading->reference_ranges[group].count;
    reading->state->properties[reading->schema->segment_property] =
        attribute_dense_array(context, type_integer(context, 32), sizes, count);
}

void format_parse(Parser *parser, OperationState *state) {
    Context *context = parser->context;
    Schema *schema = schema_of(context, state->code);
    const OperationFormat *format = format_of(context, schema);
    Reading reading = {parser, state, schema};
    state->definition = schema->definition;
    for (const FormatElement *element = format->elements; element < format->end; element++)
        element = read_element(&reading, element);
    if (schema->segment_property >= 0 && !reading.reads_every_operand) record_segment_sizes(&reading);
    resolve_operands(&reading);
    resolve_results(&reading);
    list_release(&context->arena, &reading.references);
    list_release(&context->arena, &reading.types);
}
