/* A row digested for one context: names resolved to indices, defaults made. Built on first use, so that a fresh
 * context costs nothing however many ops the build knows. */
#pragma once

#include "core/ir/operation.h"

enum { MAX_GROUPS = 8 }; /* of operands, and of results */

enum { MAX_REMEMBERED_PARTS = 8 };

typedef enum PartKind { PART_OPERAND, PART_RESULT, PART_PROPERTY, PART_NONE } PartKind;

/* A named part of an op. */
typedef struct Part {
    uint8_t kind, index;
} Part;

typedef struct Schema {
    const OperationDefinition *definition;
    Text name;
    uint8_t group_count[2], varying_count[2], last_varying[2]; /* by PART_OPERAND and PART_RESULT */
    uint8_t property_count;
    bool derives_types;      /* some group has a type_from */
    int8_t segment_property; /* or -1 */
    Part type_source[2][MAX_GROUPS];
    const Attribute *defaults[MAX_PROPERTIES];
    const void *last_accepted[MAX_REMEMBERED_PARTS]; /* the verifier's; see signature.h */
    const struct OperationFormat *format;            /* compiled on first use */
} Schema;

Schema *schema_build(Context *context, Opcode code);

/* Of a registered op. */
static inline Schema *schema_of(Context *context, Opcode code) {
    Schema **rows = context->schemas[code / OPCODES_PER_DIALECT];
    return LIKELY(rows && rows[code % OPCODES_PER_DIALECT]) ? rows[code % OPCODES_PER_DIALECT]
                                                            : schema_build(context, code);
}

static inline const ValueDefinition *schema_group(const Schema *schema, Part part) {
    return &(part.kind == PART_OPERAND ? schema->definition->operands : schema->definition->results)[part.index];
}

/* Where a group of operands or results lies. */
static inline Range group_range(const Schema *schema, const Operation *op, Part part) {
    if (schema->varying_count[part.kind] == 0) return (Range){part.index, 1};
    if (part.kind == PART_OPERAND && schema->segment_property >= 0) return operand_group(op, part.index);
    if (schema->varying_count[part.kind] > 1)
        return (part.kind == PART_OPERAND ? operand_group : result_group)(op, part.index);
    uint32_t total = part.kind == PART_OPERAND ? op->operand_count : op->result_count,
             fixed = schema->group_count[part.kind] - 1U;
    uint32_t share = total > fixed ? total - fixed : 0, varying = schema->last_varying[part.kind];
    return (Range){part.index > varying ? part.index - 1 + share : part.index, part.index == varying ? share : 1};
}

/* PART_NONE if the row has no such name. */
Part definition_find_part(const OperationDefinition *definition, Text name);
/* The index of a property, or -1. */
int definition_find_property(const OperationDefinition *definition, Text name);

/* Each gives NULL for what this build does not know. */
const Dialect *registry_find_dialect(const Registry *registry, Text name);
const OperationDefinition *registry_find_operation(const Registry *registry, Text name);
/* What precedes the first dot. */
static inline Text dialect_of_name(Text name) { return text_split(&name, '.'); }
