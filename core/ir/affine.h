/* Affine expressions, maps and sets. Expressions are uniqued, and simplified as they are built. */
#pragma once

#include "core/ir/attributes.h"
#include "core/support/table.h"

typedef enum AffineKind {
    AFFINE_ADD,
    AFFINE_MULTIPLY,
    AFFINE_MODULO,
    AFFINE_FLOOR_DIVIDE,
    AFFINE_CEILING_DIVIDE,
    AFFINE_CONSTANT,
    AFFINE_DIMENSION,
    AFFINE_SYMBOL,
    AFFINE_AT_LEAST_ZERO, /* a set's constraints on `left` */
    AFFINE_EQUALS_ZERO,
} AffineKind;

typedef struct Affine {
    AffineKind kind;
    uint16_t depth;
    bool has_dimension;
    uint64_t size;    /* nodes, as it prints */
    int64_t value;    /* a constant, or the position of a dimension or symbol */
    uint64_t divisor; /* the largest number known to divide it */
    const struct Affine *left, *right;
} Affine;
typedef LIST_OF(const Affine *) AffineList;

const Affine *affine_leaf(Context *context, AffineKind kind, int64_t value);
static inline const Affine *affine_constant(Context *context, int64_t value) {
    return affine_leaf(context, AFFINE_CONSTANT, value);
}
const Affine *affine_binary(Context *context, AffineKind kind, const Affine *left, const Affine *right);
const Affine *affine_negate(Context *context, const Affine *expression);
const Affine *affine_constraint(Context *context, AffineKind kind, const Affine *expression);

/* `kind` is ATTRIBUTE_AFFINE_MAP or ATTRIBUTE_INTEGER_SET. */
const Attribute *attribute_affine(Context *context, AttributeKind kind, uint32_t dimension_count, uint32_t symbol_count,
                                  AffineList expressions);
/* A map's results, or a set's constraints. */
static inline AffineList affine_expressions(const Attribute *attribute) {
    return (AffineList){(const Affine **)attribute->text.data, attribute->text.length / sizeof(const Affine *)};
}
const Attribute *affine_identity(Context *context, uint32_t rank);
bool affine_is_identity(const Attribute *map);
bool affine_is_permutation(Context *context, const Attribute *map);

/* Syntax. */

/* Names that an expression may use. */
typedef struct AffineScope {
    Map names; /* from string attributes to expressions */
    uint32_t dimension_count, symbol_count;
} AffineScope;

/* Reads a new name for the next dimension or symbol. */
void parse_affine_name(Parser *parser, AffineScope *scope, AffineKind kind);
const Affine *parse_affine_expression(Parser *parser, const AffineScope *scope);
/* `(d0)[s0] -> (...)` or `(d0)[s0] : (...)`. */
const Attribute *parse_affine_body(Parser *parser);
void print_affine_expression(Printer *printer, const Affine *expression);
/* `(d0, d1)` or `[s0, s1]`. */
void print_affine_names(Printer *printer, AffineKind kind, uint32_t count);
void print_affine_body(Printer *printer, const Attribute *attribute);
