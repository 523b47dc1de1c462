/* Holds one op to its row. Private to the verifier. */
#pragma once

#include "core/ir/schema.h"

void signature_check(Context *context, Schema *schema, const Operation *op);

/* For most rows the verdict depends on the op's types and properties alone, and those are usually the same as the last
 * time. */
static inline bool signature_is_decided_by_parts(const Schema *schema, const Operation *op) {
    return !op->region_count && !op->successor_count && op->operand_count == schema->group_count[PART_OPERAND] &&
           op->result_count == schema->group_count[PART_RESULT];
}

static inline bool signature_is_as_last_accepted(const Schema *schema, const Operation *op) {
    const void *const *part = schema->last_accepted;
    for (const Value *result = op->results, *end = result + op->result_count; result < end; result++)
        if (*part++ != result->type) return false;
    for (const Use *use = op->operands, *end = use + op->operand_count; use < end; use++)
        if (*part++ != use->value->type) return false;
    for (const Attribute **property = properties_of(op), **end = property + op->property_count; property < end;
         property++)
        if (*part++ != *property) return false;
    return true;
}

static inline void verify_signature(Context *context, const Operation *op) {
    Schema *schema = schema_of(context, op->code);
    if (!schema->last_accepted[0] || !signature_is_decided_by_parts(schema, op) ||
        !signature_is_as_last_accepted(schema, op))
        signature_check(context, schema, op);
}
