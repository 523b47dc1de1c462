#include "core/ir/verify/signature.h"

#include "core/ir/attributes.h"
#include "core/ir/constraints.h"
#include "core/ir/schema.h"
#include "core/ir/syntax/printer.h"
#include "core/ir/verify/verifier.h"

static const char *const kind_names[] = {[PART_OPERAND] = "operand", [PART_RESULT] = "result"};

static uint32_t value_count(const Operation *op, PartKind kind) {
    return kind == PART_OPERAND ? op->operand_count : op->result_count;
}
static const Type *value_type(const Operation *op, PartKind kind, uint32_t index) {
    return kind == PART_OPERAND ? operand_type(op, index) : result_type(op, index);
}

/* Counts. */

static void check_count(Context *context, const Operation *op, const char *what, uint32_t found, uint32_t wanted) {
    if (LIKELY(found == wanted)) return;
    bool is_operand = strcmp(what, "operand") == 0;
    if (wanted == 0 && strcmp(what, "successor") == 0)
        operation_error(context, op, "requires 0 successors but found %u", found);
    if (wanted == 0) operation_error(context, op, "requires zero %ss", what);
    if (wanted == 1) operation_error(context, op, "requires %s %s", is_operand ? "a single" : "one", what);
    operation_error(context, op, "expected %u %ss, but found %u", wanted, what, found);
}

static ALWAYS_INLINE void check_value_count(Context *context, const Schema *schema, const Operation *op,
                                            PartKind kind) {
    uint32_t fixed = schema->group_count[kind] - schema->varying_count[kind], found = value_count(op, kind);
    if (schema->varying_count[kind] == 0) check_count(context, op, kind_names[kind], found, fixed);
    if (found < fixed)
        operation_error(context, op, "expected %u or more %ss, but found %u", fixed, kind_names[kind], found);
}

static void check_segment_sizes(Context *context, const Schema *schema, const Operation *op) {
    const Attribute *sizes = property_of(op, (size_t)schema->segment_property);
    if (!sizes || !i32_array_property.accepts(sizes))
        operation_error(context, op, "requires dense i32 array attribute '" SEGMENT_SIZES_NAME "'");
    if (sizes->count != schema->group_count[PART_OPERAND])
        operation_error(context, op,
                        "'" SEGMENT_SIZES_NAME
                        "' attribute for specifying operand segments must have %d elements, but got %zu",
                        schema->group_count[PART_OPERAND], sizes->count);
    int64_t total = 0;
    for (size_t index = 0; index < sizes->count; index++) {
        int64_t size = attribute_lane_int64(sizes, index);
        if (size < 0) operation_error(context, op, "'" SEGMENT_SIZES_NAME "' attribute cannot have negative elements");
        total += size;
    }
    if (total != op->operand_count)
        operation_error(
            context, op,
            "operand count (%u) does not match with the total size (%lld) specified in attribute '" SEGMENT_SIZES_NAME
            "'",
            op->operand_count, (long long)total);
}

/* Constraints. */

static bool property_is_accepted(const AttributeConstraint *constraint, const Attribute *value) {
    if (!constraint) return true;
    if (!constraint->keywords) return !constraint->accepts || constraint->accepts(value);
    if (value->kind != ATTRIBUTE_INTEGER || !type_is_signless(value->type) ||
        value->type->width != keyword_width(constraint))
        return false;
    for (int64_t index = 0; constraint->keywords[index]; index++)
        if (index == attribute_int64(value)) return *constraint->keywords[index] != '\0';
    return false;
}

static void check_properties(Context *context, const Schema *schema, const Operation *op) {
    for (size_t index = 0; index < op->property_count; index++) {
        const PropertyDefinition *property = &op->definition->properties[index];
        const Attribute *value = property_of(op, index);
        if (value && value == schema->defaults[index]) continue;
        if (!value && !property->optional && !property->default_value)
            operation_error(context, op, "requires attribute '%s'", property->name);
        if (value && !property_is_accepted(property->constraint, value))
            operation_error(context, op, "attribute '%s' failed to satisfy constraint: %s", property->name,
                            property->constraint->description ? property->constraint->description
                                                              : "one of its keywords");
    }
}

static ALWAYS_INLINE void check_groups(Context *context, const Schema *schema, const Operation *op, PartKind kind) {
    for (Part part = {kind, 0}; part.index < schema->group_count[kind]; part.index++) {
        const ValueDefinition *group = schema_group(schema, part);
        Range range = group_range(schema, op, part);
        if (group->arity == ARITY_ONE ? range.count != 1 : group->arity == ARITY_OPTIONAL && range.count > 1)
            operation_error(context, op, "%s group starting at #%u requires %s element, but found %u", kind_names[kind],
                            range.start, group->arity == ARITY_ONE ? "1" : "0 or 1", range.count);
        for (uint32_t index = range.start; group->constraint && index < range.start + range.count; index++)
            if (!group->constraint->accepts(value_type(op, kind, index)))
                operation_error(context, op, "%s #%u must be %s%s, but got '%s'", kind_names[kind], index,
                                group->arity == ARITY_VARIADIC ? "variadic of " : "", group->constraint->description,
                                type_string(context, value_type(op, kind, index)));
    }
}

static const Type *source_type(Context *context, const Schema *schema, const Operation *op, Part source) {
    if (source.kind == PART_PROPERTY) {
        const Attribute *property = property_of(op, source.index);
        return !property ? NULL : property->type ? property->type : type_get(context, &(Type){.kind = TYPE_NONE});
    }
    Range range = group_range(schema, op, source);
    return range.count ? value_type(op, source.kind, range.start) : NULL;
}

static void check_derived_types(Context *context, const Schema *schema, const Operation *op, PartKind kind) {
    for (Part part = {kind, 0}; part.index < schema->group_count[kind]; part.index++) {
        Part source = schema->type_source[kind][part.index];
        const Type *wanted = source.kind == PART_NONE ? NULL : source_type(context, schema, op, source);
        if (!wanted) continue;
        const ValueDefinition *group = schema_group(schema, part);
        if (group->derive) wanted = group->derive(context, wanted);
        Range range = group_range(schema, op, part);
        for (uint32_t index = range.start; index < range.start + range.count; index++) {
            if (value_type(op, kind, index) == wanted) continue;
            if (group->rule) operation_error(context, op, "failed to verify that %s", group->rule);
            operation_error(context, op, "failed to verify that all of {%s, %s} have same type", group->type_from,
                            group->name);
        }
    }
}

/* Traits. Operands and results are numbered as one list. */

static const Type *any_value_type(const Operation *op, uint32_t index) {
    return index < op->operand_count ? operand_type(op, index) : result_type(op, index - op->operand_count);
}

static bool scale_alike(const Type *left, const Type *right) {
    if (!left->scalable || !right->scalable) return left->scalable == right->scalable;
    return memcmp(left->scalable, right->scalable, left->rank) == 0;
}

static void check_same_types(Context *context, const Operation *op) {
    uint32_t count = op->operand_count + op->result_count;
    for (uint32_t index = 1; index < count; index++) {
        const Type *first = any_value_type(op, 0), *type = any_value_type(op, index);
        if (LIKELY(type == first)) continue;
        if (has_trait(op, TRAIT_SAME_OPERAND_TYPES) && index < op->operand_count)
            operation_error(context, op, "requires all operands to have the same type");
        bool is_compatible = type_shapes_are_compatible(type, first);
        if (has_trait(op, TRAIT_SAME_OPERAND_AND_RESULT_TYPE)) {
            if (!is_compatible || type_lane(type) != type_lane(first))
                operation_error(context, op, "requires the same type for all operands and results");
            if (type->encoding != first->encoding)
                operation_error(context, op, "requires the same encoding for all operands and results");
        }
        if (has_trait(op, TRAIT_SAME_OPERAND_AND_RESULT_SHAPE) && !(is_compatible && scale_alike(type, first)))
            operation_error(context, op, "requires the same shape for all operands and results");
    }
}

static bool has_lanes(const Type *type) { return type->kind == TYPE_VECTOR || type->kind == TYPE_TENSOR; }

static void check_elementwise(Context *context, const Operation *op) {
    uint32_t count = op->operand_count + op->result_count, with_lanes[2] = {0};
    for (uint32_t index = 0; index < count; index++)
        with_lanes[index >= op->operand_count] += has_lanes(any_value_type(op, index));
    if (with_lanes[PART_OPERAND] + with_lanes[PART_RESULT] == 0) return;
    if (!with_lanes[PART_OPERAND])
        operation_error(context, op, "if a result is non-scalar, then at least one operand must be non-scalar");
    if (!with_lanes[PART_RESULT])
        operation_error(context, op, "if an operand is non-scalar, then there must be at least one non-scalar result");
    if (with_lanes[PART_RESULT] != op->result_count)
        operation_error(context, op, "if an operand is non-scalar, then all results must be non-scalar");
    for (uint32_t index = 0; index < count; index++) {
        const Type *type = any_value_type(op, index), *first = result_type(op, 0);
        if (has_lanes(type) && (type->kind != first->kind || type->is_unranked != first->is_unranked ||
                                !type_shapes_are_compatible(type, first) || !scale_alike(type, first)))
            operation_error(context, op, "all non-scalar operands/results must have the same shape and base type");
    }
}

static void check_parent(Context *context, const Operation *op) {
    const Operation *parent = operation_parent(op);
    const Opcode *allowed = op->definition->parents;
    for (const Opcode *code = allowed; *code; code++)
        if (parent && parent->code == *code) return;
    /* A row lists only the parents that we know: tensor.yield also ends a tensor.pad. */
    if (parent && parent->code == OPCODE_UNREGISTERED &&
        text_equal(dialect_of_name(text_from(operation_name(parent))), dialect_of_name(text_from(operation_name(op)))))
        return;
    const char *names = "";
    for (const Opcode *code = allowed; *code; code++) {
        const Dialect *dialect = context->registry->dialects[*code / OPCODES_PER_DIALECT];
        if (dialect)
            names = arena_format(&context->arena, "%s%s%s", names, *names ? ", " : "",
                                 dialect->operations[*code % OPCODES_PER_DIALECT - 1].name);
    }
    operation_error(context, op, "expects parent op %s'%s'", allowed[1] ? "to be one of " : "", names);
}

static void check_single_blocks(Context *context, const Operation *op) {
    for (size_t index = 0; index < op->region_count; index++) {
        const Block *block = body_of(op, index);
        if (block && block->next) operation_error(context, op, "expects region #%zu to have 0 or 1 blocks", index);
        if (block && !block->first && !has_trait(op, TRAIT_NO_TERMINATOR))
            operation_error(context, op, "expects a non-empty block");
    }
}

static void check_symbol(Context *context, const Operation *op) {
    if (!operation_attribute(op, "sym_name")) return; /* a module needs none */
    const Attribute *visibility = operation_attribute(op, "sym_visibility");
    if (visibility && !(visibility->kind == ATTRIBUTE_STRING &&
                        (text_is(visibility->text, "public") || text_is(visibility->text, "private") ||
                         text_is(visibility->text, "nested"))))
        operation_error(context, op,
                        "visibility expected to be one of [\"public\", \"private\", \"nested\"], but got %s",
                        attribute_string(context, visibility));
    const Operation *parent = operation_parent(op);
    if (parent && !has_trait(parent, TRAIT_SYMBOL_TABLE | TRAIT_UNREGISTERED))
        operation_error(context, op, "symbol's parent must have the SymbolTable trait");
}

static void check_row(Context *context, const Schema *schema, const Operation *op) {
    const OperationDefinition *definition = op->definition;
    if (definition->regions != ANY_NUMBER)
        check_count(context, op, "region", op->region_count, (uint32_t)definition->regions);
    check_value_count(context, schema, op, PART_RESULT);
    if (definition->successors != ANY_NUMBER)
        check_count(context, op, "successor", op->successor_count, (uint32_t)definition->successors);
    check_value_count(context, schema, op, PART_OPERAND);
    if (schema->segment_property >= 0) check_segment_sizes(context, schema, op);
    if (definition->parents) check_parent(context, op);
    if (has_trait(op, TRAIT_SINGLE_BLOCK)) check_single_blocks(context, op);

    check_properties(context, schema, op);
    check_groups(context, schema, op, PART_OPERAND);
    check_groups(context, schema, op, PART_RESULT);
    if (schema->derives_types) {
        check_derived_types(context, schema, op, PART_OPERAND);
        check_derived_types(context, schema, op, PART_RESULT);
    }
    if (definition->verify_types) definition->verify_types(context, op);

    if (has_trait(op, TRAIT_TERMINATOR) && op->next)
        operation_error(context, op, "must be the last operation in the parent block");
    if (has_trait(op,
                  TRAIT_SAME_OPERAND_AND_RESULT_TYPE | TRAIT_SAME_OPERAND_TYPES | TRAIT_SAME_OPERAND_AND_RESULT_SHAPE))
        check_same_types(context, op);
    if (has_trait(op, TRAIT_ELEMENTWISE)) check_elementwise(context, op);
    if (has_trait(op, TRAIT_SYMBOL)) check_symbol(context, op);
}

void signature_check(Context *context, Schema *schema, const Operation *op) {
    check_row(context, schema, op);
    if (!signature_is_decided_by_parts(schema, op) || op->definition->parents ||
        has_trait(op, TRAIT_TERMINATOR | TRAIT_SYMBOL) || op->result_count == 0 ||
        op->operand_count + op->result_count + op->property_count > MAX_REMEMBERED_PARTS)
        return;
    const void **part = schema->last_accepted;
    for (uint32_t index = 0; index < op->result_count; index++) *part++ = result_type(op, index);
    for (uint32_t index = 0; index < op->operand_count; index++) *part++ = operand_type(op, index);
    for (uint32_t index = 0; index < op->property_count; index++) *part++ = property_of(op, index);
}
